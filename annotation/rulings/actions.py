from django.db import transaction

from annotation.errors import Refusal
from annotation.models import CriterionVersion, Item, Ruling, User
from annotation.projects.writing import lock
from annotation.text import storable


@transaction.atomic
def record_ruling(
    *,
    item: Item,
    version: CriterionVersion,
    level: int | None,
    actor: User,
    cause: str = "",
    reason: str = "",
    replaces: int | None = None,
) -> Ruling:
    """Add a ruling. `replaces` is the ruling that the lead had in view, so that none is overruled unawares."""
    lock(item.project)
    if level is not None and not 0 <= level < len(version.levels):
        raise Refusal(f"That is not a level of {version.name}.")
    reason = storable(reason)
    latest = item.rulings.filter(version=version).order_by("pk").last()
    if latest and (latest.author, latest.level, latest.cause, latest.reason) == (actor, level, cause, reason):
        return latest
    if latest and latest.pk != replaces:
        raise Refusal(f"{latest.author} ruled “{latest.answer}” while you were reading. Save again to overrule that.")
    return item.rulings.create(
        version=version,
        level=level,
        cause=cause,
        reason=reason,
        author=actor,
        judge_in_view=item.sightings.filter(user=actor, of_judges=True).exists(),
    )
