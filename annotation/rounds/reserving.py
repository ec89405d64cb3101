"""Which item a person gets next. The caller holds the project's lock, so an overlap is never exceeded."""

import random
from datetime import timedelta
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotation.models import Assignment, Item, Project, Round, RoundItem, Seat, Sighting, Standing, User
from annotation.prepared import add_to, insert, prepared, save_fields
from annotation.projects.access import labellers
from annotation.rounds.checks import due_check
from annotation.rounds.marks import has_qualified
from annotation.rounds.models import MAY_HAND_OUT
from annotation.rounds.seats import take_seat

HOLD = timedelta(minutes=30)
# An item is picked at random from the next so many. So each person has an order of their own,
# and yet a round that is stopped half way has mostly items with all their labels.
WINDOW = 50
State = Assignment.State


def reserve_next(project: Project, user: User) -> Assignment | None:
    """The item that this person holds or else a new one: from calibration rounds first, then from the oldest."""
    if at_daily_cap(project, user):
        return None
    for seat in open_seats(project, user):
        may_label = seat.active and not seat.finished and _admit(seat)
        if may_label and (assignment := _still_held(seat, user) or _reserve_in(seat, user)):
            return assignment
    return None


def open_seats(project: Project, user: User) -> list[Seat]:
    """This person's seats in the rounds under way. They take one in each that is open to them."""
    seats, found = {seat.round_id: seat for seat in _seats_in_open_rounds(project.pk, user.pk)}, []
    for round in sorted(_under_way(project.pk), key=lambda round: (not round.is_calibration, round.pk)):
        round.project = project
        if seat := seats.get(round.pk):
            seat.round = round
            found.append(seat)
        elif round.for_all and (not round.is_calibration or _is_annotator(project, user)):
            found.append(take_seat(round, user))
    return found


@prepared
def _under_way(project: int) -> QuerySet[Round]:
    return Round.objects.filter(MAY_HAND_OUT, project=project, state=Round.State.OPEN).select_related("batch")


@prepared
def _seats_in_open_rounds(project: int, user: int) -> QuerySet[Seat]:
    return Seat.objects.filter(round__project=project, round__state=Round.State.OPEN, rater__user=user)


def at_daily_cap(project: Project, user: User) -> bool:
    if not project.daily_cap:
        return False
    midnight = timezone.localtime(timezone=ZoneInfo(project.time_zone)).replace(
        hour=0, minute=0, second=0, microsecond=0
    )
    today = Assignment.objects.filter(seat__rater__user=user, seat__rater__project=project, done_at__gte=midnight)
    return today.count() >= project.daily_cap


def release(assignment: Assignment, *, skipped: bool) -> None:
    """Put a held item back for someone else."""
    add_to(RoundItem, assignment.entry_id or 0, "free", 1)
    if skipped:
        assignment.state, assignment.draft = State.SKIPPED, None
        assignment.save(update_fields=["state", "draft"])
    else:
        assignment.delete()


def has_seen_labels(user: User, assignment: Assignment) -> bool:
    return bool(_sightings(user.pk, assignment.item_id))


@prepared
def _sightings(user: int, item: int) -> QuerySet[Sighting, Any]:
    return Sighting.objects.filter(user=user, item=item).values_list("pk")


def held_by_others(seat: Seat, user: User) -> int:
    """How many items this person could still get, if the people who hold them do not answer."""
    return _open_to(seat, user.pk).filter(pk__in=_holds(seat).values("entry")).count()


def still_open_to(seat: Seat, *, at_most: int) -> int:
    """How many more items this person could be given."""
    return _open_to(seat, seat.rater.user_id or 0).filter(free__gt=0)[:at_most].count()


def _is_annotator(project: Project, user: User) -> bool:
    """A lead who pre-grades a calibration round takes part in it only if they say so."""
    return labellers(project, with_leads=False).filter(pk=user.pk).exists()


def _admit(seat: Seat) -> bool:
    if not seat.admitted and has_qualified(seat):
        seat.admitted = True
        seat.save(update_fields=["admitted"])
    return seat.admitted


@prepared
def _held_at(seat: int) -> QuerySet[Assignment]:
    return Assignment.objects.filter(seat=seat, state=State.HELD).select_related("item")


def _still_held(seat: Seat, user: User) -> Assignment | None:
    if held := next(iter(_held_at(seat.pk)), None):
        held.seat = seat
    if held and seat.round.standing == Standing.BLIND and has_seen_labels(user, held):
        release(held, skipped=False)
        return None
    if held:
        held.held_until = timezone.now() + HOLD
        held.save(update_fields=["held_until"])
    return held


def _reserve_in(seat: Seat, user: User) -> Assignment | None:
    entry = _choose(seat, user)
    if entry is None:
        return None
    new = Assignment(seat=seat, criterion_id=entry.criterion_id, rubric=seat.round.project.rubric)
    if gold := due_check(seat):
        new.item, new.standing = gold, Standing.CHECK
    else:
        add_to(RoundItem, entry.pk, "free", -1)
        new.entry, [new.item], new.standing = entry, _item(entry.item_id), seat.round.standing
        if entry.tie_break and not _has_tie_breaker(entry):
            new.standing = Standing.TIE_BREAK
    new.swapped, new.held_until = random.random() < 0.5, timezone.now() + HOLD
    insert(new)
    return new


@prepared
def _item(pk: int) -> QuerySet[Item]:
    return Item.objects.filter(pk=pk)


def _has_tie_breaker(entry: RoundItem) -> bool:
    return entry.assignments.filter(standing=Standing.TIE_BREAK).exclude(state=State.SKIPPED).exists()


def _choose(seat: Seat, user: User) -> RoundItem | None:
    def free_from(start: int) -> list[Any]:
        return FREE_ENTRIES[seat.round.standing == Standing.BLIND](seat.round_id, seat.pk, user.pk, start)

    # An item that this person has passed comes free again when someone skips it, or disagrees on it.
    window = free_from(seat.reached) or free_from(0)
    if not window:
        return _take_back_lapsed(seat, _open_to(seat, user.pk))
    seat.reached = window[0][0]
    save_fields(seat, "reached")
    pk, criterion, item, tie_break = random.choice([row for row in window if row[1] == window[0][1]])
    return RoundItem(pk=pk, criterion_id=criterion, item_id=item, tie_break=tie_break)


def _open_to(seat: Seat, user: int) -> QuerySet[RoundItem]:
    return _entries(seat.round.standing == Standing.BLIND, seat.round_id, seat.pk, user, 0)


def _entries(blind: bool, round: int, seat: int, user: int, start: int) -> QuerySet[RoundItem]:
    """Those that this person has neither taken nor skipped and, in a gold-set round, has seen no label on."""
    # PostgreSQL would not carry the bound on the entries over to their assignments by itself.
    taken = Assignment.objects.filter(entry=OuterRef("pk"), seat=seat, entry__gte=start)
    entries = RoundItem.objects.filter(~Exists(taken), round=round, pk__gte=start)
    return entries.filter(~Exists(Sighting.objects.filter(user=user, item=OuterRef("item")))) if blind else entries


def _window(blind: bool, round: int, seat: int, user: int, start: int) -> QuerySet[RoundItem, Any]:
    free = _entries(blind, round, seat, user, start).filter(free__gt=0).order_by("pk")
    return free.values_list("pk", "criterion_id", "item_id", "tie_break")[:WINDOW]


FREE_ENTRIES = {blind: prepared(partial(_window, blind)) for blind in (False, True)}


def _holds(seat: Seat) -> QuerySet[Assignment]:
    return Assignment.objects.filter(seat__round=seat.round_id, state=State.HELD, entry__isnull=False)


def _take_back_lapsed(seat: Seat, wanted: QuerySet[RoundItem]) -> RoundItem | None:
    """A hold that has run out is taken away only when someone has nothing else to do."""
    for lapsed in _holds(seat).filter(held_until__lt=timezone.now()).order_by("held_until"):
        if entry := wanted.filter(assignments=lapsed).first():
            release(lapsed, skipped=False)
            return entry
    return None
