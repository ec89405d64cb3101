"""A draw that adds to the evidence on a criterion: of items that nobody has labelled on it."""

from django.db.models import Exists, OuterRef, QuerySet

from annotation.errors import Refusal, counted
from annotation.items.search import ItemFilter
from annotation.models import Annotation, CriterionVersion, Item, Project, Rater
from annotation.rounds.drawing import Draw, draw_at_random, undrawn_items


def unlabelled_items(project: Project, version: CriterionVersion, *, split: str = "") -> QuerySet[Item]:
    labels = Annotation.objects.filter(
        item=OuterRef("pk"), version__pool=version.pool, counts=True, rater__kind=Rater.Kind.HUMAN
    )
    return _undrawn(project, split).exclude(Exists(labels))


def draw_unlabelled(project: Project, version: CriterionVersion, size: int, *, split: str = "") -> Draw:
    """At random. The record also says how many items were passed over for being `labelled` already."""
    free = set(unlabelled_items(project, version, split=split).values_list("pk", flat=True))
    if not 1 <= size <= len(free):
        which = f"{split} items".strip()
        raise Refusal(f"Cannot draw {counted(size, 'item')}: {len(free):,} {which} are unlabelled and in no round.")
    shuffled = draw_at_random(project, _undrawn(project, split).count(), where=ItemFilter(split=split))
    record = shuffled.record | {"population": len(free), "labelled": len(shuffled.items) - len(free)}
    return Draw([item for item in shuffled.items if item in free][:size], record)


def _undrawn(project: Project, split: str) -> QuerySet[Item]:
    return undrawn_items(project).filter(split=split) if split else undrawn_items(project)
