"""What a lead does with rounds."""

import random
import secrets

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from annotation.bulk import chunks, insert_rows
from annotation.errors import Refusal, counted, quoted
from annotation.items.queries import check_ready_to_rate, items_with_text
from annotation.models import Assignment, Batch, Item, Project, Round, RoundItem, User
from annotation.projects.writing import lock, log
from annotation.rubrics.queries import current_criteria
from annotation.text import storable

MAX_OVERLAP = 100


def undrawn_items(project: Project) -> QuerySet[Item]:
    """An item is in one round at most, so that nobody labels it twice. A closed round gives up what nobody answered."""
    taken = RoundItem.objects.filter(round__project=project).exclude(pk__in=_given_up(project))
    return items_with_text(project).exclude(pk__in=taken.values("item"))


def _given_up(project: Project) -> QuerySet[RoundItem]:
    closed = RoundItem.objects.filter(round__project=project, round__closed_at__isnull=False)
    return closed.exclude(assignments__state=Assignment.State.DONE)


def _leave_closed_rounds(project: Project, items: list[int]) -> None:
    for chunk in chunks(set(_given_up(project).values_list("item", flat=True)).intersection(items), 900):
        _given_up(project).filter(item__in=chunk).delete()
    for closed in project.rounds.exclude(closed_at=None):
        Round.objects.filter(pk=closed.pk).update(size=closed.entries.count())


@transaction.atomic
def open_round(
    *, project: Project, name: str, size: int, overlap: int, actor: User | None, seed: int | None = None
) -> Round:
    """Draw `size` items at random, each to be labelled blind by `overlap` people."""
    lock(project)
    name = storable(name.strip())
    if not 0 < len(name) <= 100:
        raise Refusal("A round needs a name of at most 100 characters.")
    if project.rounds.filter(batch__name=name).exists():
        raise Refusal(f"A round named {quoted(name)} already exists.")
    if not 1 <= overlap <= MAX_OVERLAP:
        raise Refusal(f"The overlap is the number of people who label each item: from 1 to {MAX_OVERLAP}.")
    check_ready_to_rate(project, current_criteria(project))
    population = list(undrawn_items(project).order_by("pk").values_list("pk", flat=True))
    if not 1 <= size <= len(population):
        raise Refusal(f"Cannot draw {counted(size, 'item')}: the project has {len(population):,} that are in no round.")
    seed = secrets.randbits(32) if seed is None else seed
    opened = project.rounds.create(
        batch=project.batches.create(kind=Batch.Kind.ROUND, name=name),
        overlap=overlap,
        size=size,
        draw={"method": "random", "population": len(population), "seed": seed},
    )
    drawn = random.Random(seed).sample(population, size)
    _leave_closed_rounds(project, drawn)
    insert_rows(RoundItem, ("round_id", "item_id", "free"), ((opened.pk, item, overlap) for item in drawn))
    log(project, actor, "round", f"Opened the round {name}: {counted(size, 'item')} at overlap {overlap}.")
    return opened


@transaction.atomic
def set_round_closed(*, round: Round, closed: bool, actor: User) -> None:
    """A closed round hands out no items and takes no answers. Its labels keep counting."""
    lock(round.project)
    round.closed_at = timezone.now() if closed else None
    round.save(update_fields=["closed_at"])
    log(round.project, actor, "round", f"{'Closed' if closed else 'Reopened'} the round {round.name}.")


@transaction.atomic
def raise_overlap(*, round: Round, overlap: int, actor: User) -> None:
    lock(round.project)
    round.refresh_from_db()
    if round.overlap < overlap <= MAX_OVERLAP:
        round.entries.update(free=F("free") + overlap - round.overlap)
        round.overlap = overlap
        round.save(update_fields=["overlap"])
        log(round.project, actor, "round", f"Raised the overlap of {round.name} to {overlap}.")
