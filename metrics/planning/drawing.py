"""The draw for a planned round. Only items that nobody has labelled add to the evidence."""

from django.db.models import Exists, OuterRef, QuerySet

from annotation.errors import Refusal, counted
from annotation.items.search import ItemFilter
from annotation.models import Annotation, CriterionVersion, Item, Project, Rater
from annotation.rounds.drawing import Draw, draw_at_random, undrawn_items


def unlabelled_items(project: Project, version: CriterionVersion, *, on_test: bool) -> QuerySet[Item]:
    labels = Annotation.objects.filter(
        item=OuterRef("pk"), version__pool=version.pool, counts=True, rater__kind=Rater.Kind.HUMAN
    )
    return _undrawn(project, on_test).exclude(Exists(labels))


def draw_unlabelled(project: Project, version: CriterionVersion, size: int, *, on_test: bool) -> Draw:
    """At random. The record also says how many items were passed over for being `labelled` already."""
    free = set(unlabelled_items(project, version, on_test=on_test).values_list("pk", flat=True))
    if not 1 <= size <= len(free):
        which = "test items" if on_test else "items"
        raise Refusal(f"Cannot draw {counted(size, 'item')}: {len(free):,} {which} are unlabelled and in no round.")
    where = ItemFilter(split=Item.Split.TEST.value) if on_test else None
    shuffled = draw_at_random(project, _undrawn(project, on_test).count(), where=where)
    record = shuffled.record | {"population": len(free), "labelled": len(shuffled.items) - len(free)}
    return Draw([item for item in shuffled.items if item in free][:size], record)


def _undrawn(project: Project, on_test: bool) -> QuerySet[Item]:
    return undrawn_items(project).filter(split=Item.Split.TEST) if on_test else undrawn_items(project)
