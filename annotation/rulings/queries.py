from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet

from annotation.models import CriterionVersion, Ruling
from annotation.rubrics.queries import pooled

Cell = tuple[int, int]  # an item's id, and a pool of criterion versions


def standing_rulings(versions: Iterable[CriterionVersion]) -> QuerySet[Ruling]:
    return Ruling.objects.filter(version__in=pooled(versions), stands=True)


def gold_answers(items: Any) -> dict[Cell, Ruling]:
    """Those on these items, which may be ids or a query."""
    rulings = Ruling.objects.filter(item__in=items, stands=True, gold=True).select_related("version")
    return {(ruling.item_id, ruling.version.pool): ruling for ruling in rulings}
