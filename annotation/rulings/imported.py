"""Final answers that come from a file."""

from collections.abc import Sequence
from typing import NamedTuple

from annotation.models import CriterionVersion, Ruling


class ImportedRuling(NamedTuple):
    item: int
    version: CriterionVersion
    level: int | None  # None: no single answer
    reason: str
    cause: str = ""
    judge_in_view: bool = False
    gold: bool = False


def import_rulings(given: Sequence[ImportedRuling], *, judge_in_view: bool) -> tuple[int, list[ImportedRuling]]:
    """Return how many were new, and those that overrule a ruling. The caller holds the project's lock."""
    earlier = Ruling.objects.filter(item__in={x.item for x in given}).select_related("version").order_by("pk")
    last = {(ruling.item_id, ruling.version.pool): ruling for ruling in earlier}
    pairs = [(x, last.get((x.item, x.version.pool))) for x in given]
    new = [(x, old) for x, old in pairs if old is None or old.reopens or old.level != x.level]
    promoted = [
        old.pk for x, old in pairs if old and x.gold and not old.gold and x.level is not None and old.level == x.level
    ]
    Ruling.objects.filter(pk__in=promoted).update(gold=True)
    Ruling.objects.filter(pk__in=[old.pk for _, old in new if old]).update(stands=False)
    Ruling.objects.bulk_create(
        Ruling(
            item_id=x.item,
            version=x.version,
            level=x.level,
            reason=x.reason,
            imported=True,
            cause=x.cause,
            gold=x.gold and x.level is not None,
            judge_in_view=judge_in_view or x.judge_in_view,
        )
        for x, _ in new
    )
    return len(new) + len(promoted), [x for x, old in new if old]
