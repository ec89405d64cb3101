"""Labelling items again, for a criterion that was added or that changed its meaning after they were labelled."""

import random
from dataclasses import replace

from django.db import transaction
from django.db.models import Count, Max, Q

from annotation.errors import Refusal
from annotation.models import Annotation, CriterionVersion, Project, Rater, Round, RoundItem, User
from annotation.projects.access import labellers
from annotation.projects.writing import lock
from annotation.rounds.drawing import Draw
from annotation.rounds.opening import DEFAULT_OVERLAP, Terms, open_round, unused_name
from annotation.rubrics.queries import scored_criteria


def outdated_criteria(project: Project) -> dict[CriterionVersion, dict[int, int]]:
    """Each with its items that are due, and how many people each of those needs."""
    firsts = CriterionVersion.objects.filter(criterion__project=project, since__gt=1).in_bulk()
    due = {x: _due(project, x, firsts[x.pool]) for x in scored_criteria(project) if x.pool in firsts}
    return {version: items for version, items in due.items() if items}


@transaction.atomic
def open_relabelling(*, project: Project, actor: User | None) -> Round:
    """For the people of the latest gold-set round, and with its pass mark."""
    lock(project)
    outdated, overlaps = outdated_criteria(project), dict[int, int]()
    if not outdated:
        raise Refusal("No item is waiting to be labelled again.")
    for item, people in (entry for items in outdated.values() for entry in items.items()):
        overlaps[item] = max(people, overlaps.get(item, 0))
    terms = Terms(overlap=max(overlaps.values()), criteria=[version.key for version in outdated])
    if last := project.rounds.filter(purpose=Round.Purpose.GOLD, done__gt=0).order_by("pk").last():
        seated = last.seats.filter(active=True).values("rater__user")
        team = [] if last.for_all else list(labellers(project).filter(pk__in=seated))
        terms = replace(terms, people=team, overlap=min(terms.overlap, len(team) or terms.overlap))
        terms = replace(terms, requires=last.requires, pass_mark=last.pass_mark, needs_rationale=last.needs_rationale)
    record = {"method": "relabel", "pools": [version.pool for version in outdated]}
    draw = Draw(random.sample(list(overlaps), len(overlaps)), record, overlaps)
    name = unused_name(project, f"Relabelling for rubric version {project.rubric}", numbered=False)
    return open_round(project=project, name=name, draw=draw, terms=terms, actor=actor)


def _due(project: Project, version: CriterionVersion, first: CriterionVersion) -> dict[int, int]:
    """An item is due while fewer people have labelled it under this meaning than have labelled it at all.

    Calibration items and worked examples are left out, because their answers are known.
    """
    now, earlier = Q(version__pool=version.pool), Q(version__criterion=version.criterion_id)
    if not version.criterion.versions.filter(since__lt=first.since).exists():
        earlier = Q(created_at__lt=first.created_at)
    entries = RoundItem.objects.filter(round__project=project)
    relabelling = [x.pk for x in project.rounds.filter(draw__method="relabel") if version.pool in x.draw["pools"]]
    dealt_with = Q(round__in=relabelling) & (Q(free=0) | ~Q(round__state=Round.State.CLOSED))
    labels = (
        Annotation.objects.filter(now | earlier, counts=True, rater__in=project.raters.filter(kind=Rater.Kind.HUMAN))
        .filter(item__has_text=True)
        .exclude(item__in=entries.filter(dealt_with | Q(round__revealed_at__isnull=False)).values("item"))
        .exclude(item__key__in=version.example_items)
    )
    rows = labels.values_list("item").annotate(Count("rater", distinct=True), new=Count("rater", filter=now))
    most = project.rounds.filter(purpose=Round.Purpose.GOLD).aggregate(most=Max("overlap"))["most"] or DEFAULT_OVERLAP
    return {item: min(ever, most) for item, ever, new in rows if new < min(ever, most)}
