"""What a lead does with a round that has been opened."""

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from annotation.errors import Refusal
from annotation.models import Assignment, Item, Project, Round, Seat, User
from annotation.projects.access import labellers
from annotation.projects.writing import lock, log
from annotation.rounds.opening import MAX_OVERLAP
from annotation.rounds.reserving import release
from annotation.rounds.seats import set_active, take_seat
from annotation.rubrics.actions import check_round_fits


@transaction.atomic
def set_state(*, round: Round, state: str, actor: User | None) -> None:
    """A paused round hands out no items. A closed one takes no answers either, and its labels keep counting."""
    _lock(round)
    if round.is_closed and state != round.state:
        check_round_fits(round, advice="Open a new round instead.")
    if state != round.state:
        round.state = state
        round.save(update_fields=["state"])
        log(round.project, actor, "round", f"The round {round.name} is now {state}.")


@transaction.atomic
def raise_overlap(*, round: Round, overlap: int, actor: User) -> None:
    _lock(round)
    if round.overlap < overlap <= MAX_OVERLAP and not round.is_calibration:
        check_round_fits(round, advice="Open a new round instead.")
        more = overlap - round.overlap
        round.needed += more * round.entries.filter(shared=True).update(free=F("free") + more)
        round.overlap = overlap
        round.save(update_fields=["overlap", "needed"])
        log(round.project, actor, "round", f"Raised the overlap of {round.name} to {overlap}.")


@transaction.atomic
def add_person(*, round: Round, user: User, actor: User) -> None:
    _lock(round)
    if user not in labellers(round.project):
        raise Refusal(f"{user} is neither an annotator nor a lead of this project.")
    take_seat(round, user)
    log(round.project, actor, "round", f"Added {user} to the round {round.name}.")


@transaction.atomic
def reassign(*, seat: Seat, to: User | None, actor: User) -> None:
    """Take someone off a round. Their labels stay, and what they would have got goes to `to` and the others."""
    if to and to.pk == seat.rater.user_id:
        raise Refusal("Choose someone else to take over.")
    _lock(seat.round)
    seat.refresh_from_db(fields=["active", "done", "checks_done", "reached", "admitted"])
    _release_hold(seat)
    set_active(seat, False)
    log(seat.round.project, actor, "round", f"Took {seat.rater.name} off the round {seat.round.name}.")
    if to:
        add_person(round=seat.round, user=to, actor=actor)


def leave_rounds(project: Project, user: User) -> None:
    """For someone who can no longer label, so that no round waits for them."""
    seats = Seat.objects.filter(rater__project=project, rater__user=user).exclude(round__state=Round.State.CLOSED)
    for seat in seats.select_related("round"):
        _release_hold(seat)
        set_active(seat, seat.active and (seat.finished or seat.round.complete))


@transaction.atomic
def release_hold(*, seat: Seat, actor: User) -> None:
    _lock(seat.round)
    if _release_hold(seat):
        log(seat.round.project, actor, "round", f"Released the item that {seat.rater.name} held in {seat.round.name}.")


@transaction.atomic
def admit(*, seat: Seat, actor: User) -> None:
    _lock(seat.round)
    Seat.objects.filter(pk=seat.pk).update(admitted=True)
    log(seat.round.project, actor, "round", f"Let {seat.rater.name} into {seat.round.name} without the pass mark.")


@transaction.atomic
def mark_briefed(*, seat: Seat, actor: User) -> None:
    """Their mark on hidden checks starts afresh."""
    _lock(seat.round)
    Seat.objects.filter(pk=seat.pk).update(briefed_at=timezone.now())
    log(seat.round.project, actor, "round", f"Briefed {seat.rater.name} again, in {seat.round.name}.")


def resolve_flags(*, item: Item, up_to: int, actor: User) -> None:
    """`up_to` is the last flag that the lead had in view."""
    item.flags.filter(resolved_by=None, pk__lte=up_to).update(resolved_by=actor)


def _lock(round: Round) -> None:
    lock(round.project)
    round.refresh_from_db()


def _release_hold(seat: Seat) -> bool:
    held = seat.assignments.filter(state=Assignment.State.HELD).first()
    if held:
        release(held, skipped=False)
    return bool(held)
