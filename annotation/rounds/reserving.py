"""Which item a person gets next. The caller holds the project's lock, so an overlap is never exceeded."""

import random
from datetime import timedelta

from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from annotation.models import Assignment, Project, Rater, RoundItem, Seat, Sighting, User

HOLD = timedelta(minutes=30)
State = Assignment.State


def reserve_next(project: Project, user: User) -> Assignment | None:
    """From the oldest open round that has one, the item that this person holds or else a new one."""
    unfinished = project.rounds.filter(closed_at=None, done__lt=F("size") * F("overlap"))
    for round in unfinished.select_related("batch").order_by("pk"):
        seat = round.seats.filter(rater__user=user).first() or round.seats.create(rater=_rater(project, user))
        if assignment := _still_held(seat, user) or reserve_in(seat, user):
            return assignment
    return None


def reserve_in(seat: Seat, user: User) -> Assignment | None:
    """A new item for someone who holds none in this round."""
    wanted = _open_to(seat, user)
    free = wanted.filter(free__gt=0).order_by("pk").select_related("item")
    # An item that this person has passed comes free again when someone else skips it.
    entry = free.filter(pk__gt=seat.reached).first() or free.first() or _take_back_lapsed(seat, wanted)
    if entry is None:
        return None
    RoundItem.objects.filter(pk=entry.pk).update(free=F("free") - 1)
    if entry.pk > seat.reached:
        seat.reached = entry.pk
        seat.save(update_fields=["reached"])
    return seat.assignments.create(entry=entry, swapped=random.random() < 0.5, held_until=timezone.now() + HOLD)


def release(assignment: Assignment, *, skipped: bool) -> None:
    """Put a held item back for someone else."""
    RoundItem.objects.filter(pk=assignment.entry_id).update(free=F("free") + 1)
    if skipped:
        assignment.state = State.SKIPPED
        assignment.save(update_fields=["state"])
    else:
        assignment.delete()


def has_seen_labels(user: User, assignment: Assignment) -> bool:
    return Sighting.objects.filter(user=user, item=assignment.entry.item_id).exists()


def held_by_others(project: Project, user: User) -> int:
    """How many items this person could still get, if the people who hold them do not answer."""
    seats = Seat.objects.filter(round__project=project, round__closed_at=None, rater__user=user)
    return sum(_open_to(seat, user).filter(pk__in=_holds(seat).values("entry")).count() for seat in seats)


def _rater(project: Project, user: User) -> Rater:
    if rater := project.raters.filter(user=user).first():
        return rater
    name = user.username
    while project.raters.filter(name__iexact=name).exists():  # An imported namesake may be someone else.
        name += " (account)"
    return project.raters.create(name=name, kind=Rater.Kind.HUMAN, user=user)


def _open_to(seat: Seat, user: User) -> QuerySet[RoundItem]:
    """The round's items that this person has neither taken nor skipped, and has seen no label on."""
    taken = Assignment.objects.filter(entry=OuterRef("pk"), seat=seat)
    seen = Sighting.objects.filter(user=user, item=OuterRef("item"))
    return RoundItem.objects.filter(~Exists(taken), ~Exists(seen), round=seat.round_id)


def _holds(seat: Seat) -> QuerySet[Assignment]:
    return Assignment.objects.filter(seat__round=seat.round_id, state=State.HELD)


def _still_held(seat: Seat, user: User) -> Assignment | None:
    held = seat.assignments.filter(state=State.HELD).select_related("entry__item").first()
    if held and has_seen_labels(user, held):
        release(held, skipped=False)
        return None
    if held:
        held.held_until = timezone.now() + HOLD
        held.save(update_fields=["held_until"])
    return held


def _take_back_lapsed(seat: Seat, wanted: QuerySet[RoundItem]) -> RoundItem | None:
    """A hold that has run out is taken away only when someone has nothing else to do."""
    for lapsed in _holds(seat).filter(held_until__lt=timezone.now()).order_by("held_until"):
        if entry := wanted.filter(pk=lapsed.entry_id).first():
            release(lapsed, skipped=False)
            return entry
    return None
