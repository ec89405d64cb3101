from django.db import transaction

from annotation.errors import Refusal
from annotation.labels.exported import has_seen_judges
from annotation.models import CriterionVersion, Item, Ruling, User
from annotation.projects.writing import lock, log
from annotation.text import storable


class Overtaken(Refusal):
    """The last ruling is not the one that the lead had in view."""

    def __init__(self, last: Ruling) -> None:
        self.last = last
        self.what = f"{last.by} reopened this" if last.reopens else f"{last.by} ruled “{last.answer}”"
        super().__init__(f"{self.what} while you were reading. Do it again to overrule that.")


@transaction.atomic
def record_ruling(
    *,
    item: Item,
    version: CriterionVersion,
    level: int | None,
    actor: User,
    cause: str = "",
    reason: str = "",
    gold: bool = False,
    replaces: int | None = None,
) -> Ruling:
    """Add a ruling. `replaces` is the last one that the lead had in view, so that none is overruled unawares."""
    lock(item.project)
    if version.is_note or (level is not None and not version.allows(level)):
        raise Refusal(f"That is not a level of {version.name}.")
    if gold and level is None:
        raise Refusal("An item with no single answer cannot be a gold answer.")
    new = Ruling(item=item, version=version, level=level, cause=cause, reason=storable(reason), gold=gold, author=actor)
    return _add(new, replaces)


@transaction.atomic
def reopen_ruling(*, item: Item, version: CriterionVersion, actor: User, replaces: int | None) -> None:
    """Put the disagreement back in the queue. The ruling stays on record."""
    lock(item.project)
    if last_ruling(item.pk, version):
        _add(Ruling(item=item, version=version, author=actor, reopens=True, stands=False), replaces)


@transaction.atomic
def set_gold(*, ruling: Ruling, gold: bool, actor: User) -> None:
    project = ruling.item.project
    lock(project)
    if not Ruling.objects.filter(pk=ruling.pk, stands=True, level__isnull=False).update(gold=gold):
        raise Refusal("Only a level that was ruled, and still stands, can be a gold answer.")
    what = f"the ruling on {ruling.version.name} for {ruling.item.key}"
    log(project, actor, "gold", f"Promoted {what} to the gold set." if gold else f"Took {what} out of the gold set.")


def rule_by_policy(*, item: int, version: CriterionVersion, level: int | None, reason: str) -> None:
    """Record a round's majority or, with None, that it has gone. What a lead has decided is never touched."""
    last = last_ruling(item, version)
    if (last and (last.author_id or last.imported or last.gold)) or level == (last.level if last else None):
        return
    new = Ruling(item_id=item, version=version, level=level, reason=reason)
    new.reopens, new.stands = level is None, level is not None
    _replace(last, new)


def last_ruling(item: int, version: CriterionVersion) -> Ruling | None:
    return Ruling.objects.filter(item=item, version__pool=version.pool).order_by("pk").last()


def _add(new: Ruling, replaces: int | None) -> Ruling:
    last = last_ruling(new.item_id, new.version)
    said = ("author_id", "level", "cause", "reason", "gold", "reopens")
    if last and all(getattr(last, name) == getattr(new, name) for name in said):
        return last
    if last and last.pk != replaces:
        raise Overtaken(last)
    new.judge_in_view = new.author is not None and has_seen_judges(new.author, new.item)
    # Not the level: a lead who also labels would read it there, and no longer be blind.
    did = "Reopened the ruling" if new.reopens else "Changed the ruling" if last and not last.reopens else "Ruled"
    log(new.item.project, new.author, "ruling", f"{did} on {new.version.name} for {new.item.key}.")
    return _replace(last, new)


def _replace(last: Ruling | None, new: Ruling) -> Ruling:
    if last:
        Ruling.objects.filter(pk=last.pk).update(stands=False)
    new.save()
    return new
