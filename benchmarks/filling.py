"""Writes simulated labels straight into the tables, as giving a million through the pages would take hours."""

import json
import sys
from datetime import timedelta

import numpy as np
from django.db import connection, transaction
from django.utils import timezone

from anchorline.database import open_database
from benchmarks.shapes import Shape
from benchmarks.simulated import guessers

OVERLAP, RULED = 4, 100  # people an item, and one item in so many has a ruling
SECONDS_AN_ANSWER = 30


def insert_like(example, **columns):
    """A row for each entry of these columns, which is otherwise like the example."""
    from annotation.bulk import insert_rows

    fields = [x for x in example._meta.concrete_fields if not x.primary_key and x.attname not in columns]
    fixed = tuple(x.get_db_prep_save(x.pre_save(example, True), connection) for x in fields)
    rows = zip(*(np.asarray(values).tolist() for values in columns.values()), strict=True)
    insert_rows(type(example), [*columns, *(x.column for x in fields)], (row + fixed for row in rows))


def fill(shape):
    from annotation.labels.stamps import restamp
    from annotation.models import Annotation, Assignment, Project, Ruling, User
    from annotation.rounds.drawing import draw_at_random
    from annotation.rounds.opening import Terms, open_round
    from annotation.rubrics.queries import current_criteria

    project, rng, now = Project.objects.get(), np.random.default_rng(0), timezone.now()
    User.objects.update(is_superuser=True)
    for n in range(shape.people):
        project.memberships.create(user=User.objects.create(username=f"a{n}"), role="annotator")
    draw = draw_at_random(project, shape.items, seed=0)
    round = open_round(project=project, name="Gold", draw=draw, terms=Terms(overlap=OVERLAP), actor=None)
    entry, item = np.array(round.entries.order_by("pk").values_list("pk", "item")).T
    seat, rater = np.array(round.seats.order_by("pk").values_list("pk", "rater")).T
    who = rng.random((shape.items, shape.people)).argsort(axis=1)[:, :OVERLAP].ravel()
    ago = (timedelta(seconds=SECONDS_AN_ANSWER * n) for n in range(shape.items, 0, -1))
    at = np.array([connection.ops.adapt_datetimefield_value(now - each) for each in ago], dtype=object).repeat(OVERLAP)

    done = Assignment(standing="blind", state="done", swapped=False, rubric=1, seconds=20, held_until=now)
    insert_like(done, seat_id=seat[who], entry_id=entry.repeat(OVERLAP), item_id=item.repeat(OVERLAP), done_at=at)
    round.entries.update(free=0)
    project.rounds.update(done=round.needed)
    for pk, count in zip(seat, np.bincount(who), strict=True):
        round.seats.filter(pk=pk).update(done=count)

    # By item, then rater, then criterion: the order in which they would have come.
    versions, size = [version.pk for version in current_criteria(project)], shape.criteria
    levels = np.array([guessers(rng, raters=OVERLAP + 1, items=shape.items, levels=3, skill=0.8) for _ in versions]).T
    insert_like(
        Annotation(batch=round.batch, state="scored"),
        item_id=item.repeat(OVERLAP * size),
        rater_id=rater[who].repeat(size),
        version_id=versions * len(who),
        level=levels[:, :OVERLAP].ravel(),
        created_at=at.repeat(size),
    )
    judge, run = project.judge_versions.get().rater, project.batches.create(kind="run", name="j")
    said = Annotation(batch=run, rater=judge, state="scored", rationale="It follows the anchor for this level.")
    insert_like(said, item_id=item.repeat(size), version_id=versions * len(item), level=levels[:, OVERLAP].ravel())
    ruling = Ruling(version_id=versions[0], cause="rater_slip", imported=True)
    insert_like(ruling, item_id=item[::RULED], level=levels[::RULED, 0, 0])
    restamp(project.pk)


if __name__ == "__main__":
    open_database()
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":  # Checking each row's keys would take most of the time.
            cursor.execute("SET session_replication_role = replica")
        with transaction.atomic():
            fill(Shape(*json.loads(sys.argv[1])))
        if connection.vendor == "postgresql":  # as it would have done by itself, long before a round is finished
            cursor.execute("VACUUM ANALYZE")
