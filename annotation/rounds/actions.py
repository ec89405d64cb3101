"""What a lead does with rounds."""

import random
import secrets

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.bulk import insert_rows
from annotation.errors import Refusal, counted, quoted
from annotation.items.queries import check_ready_to_rate, items_with_text
from annotation.models import Batch, Item, Project, Round, RoundItem, User
from annotation.projects.writing import lock, log
from annotation.rubrics.queries import current_criteria
from annotation.text import storable

MAX_OVERLAP = 100


def undrawn_items(project: Project) -> QuerySet[Item]:
    """An item is in one round at most, so that nobody labels it twice."""
    return items_with_text(project).exclude(pk__in=RoundItem.objects.filter(round__project=project).values("item"))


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
