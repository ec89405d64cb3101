"""A person's own work. Nothing here reads anyone else's."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import QuerySet

from annotation.errors import counted
from annotation.models import Annotation, Assignment, Project, Round, Seat, User
from annotation.rounds.checks import checks_among
from annotation.rounds.reserving import HOLD, held_by_others


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    may_fall: bool  # as others take their share


def own_assignments(project: Project | int, user: User | int) -> QuerySet[Assignment]:
    return Assignment.objects.filter(seat__rater__user=user, seat__rater__project=project)


def own_seats(project: Project, user: User) -> list[Seat]:
    seats = Seat.objects.filter(rater__user=user, rater__project=project)
    return list(seats.select_related("round__batch", "round__requires__batch").order_by("-round"))


def own_labels(assignment: Assignment) -> dict[int, Annotation]:
    """By criterion version id."""
    seat = assignment.seat
    labels = Annotation.objects.filter(item=assignment.item_id, rater=seat.rater_id, batch=seat.round.batch_id)
    return {label.version_id: label for label in labels.filter(replaced=False)}


def own_progress(seat: Seat) -> Progress:
    round = seat.round
    left = 0 if round.is_closed or not seat.active else round.needed - round.done
    answers = min(round.screens, seat.done + left)
    checks = max(seat.checks_done, checks_among(seat, answers)) if left else seat.checks_done
    shared = not round.is_calibration and (round.people > round.overlap or round.share < 100)
    return Progress(seat.done + seat.checks_done, answers + checks, may_fall=shared and left > 0)


def why_waiting(seat: Seat, user: User) -> Iterator[str]:
    """Why a round that is not over has nothing for this person now."""
    round = seat.round
    if round.is_closed or not seat.active:
        return
    if round.is_calibration and seat.finished:
        if not round.revealed_at:
            yield f"You will see how your answers in {round.name} compare once the lead reveals them."
    elif seat.finished or round.complete:
        return
    elif round.state == Round.State.PAUSED:
        yield f"The lead has paused {round.name}."
    elif round.requires and not seat.admitted:
        need = f"{round.name} opens to you when you have matched {round.pass_mark}% of the gold answers"
        yield f"{need} in {round.requires.name} or a later calibration round, and the lead has revealed it."
    elif held := held_by_others(seat, user):
        minutes = counted(HOLD.seconds // 60, "minute")
        items = f"{counted(held, 'item')} {'is' if held == 1 else 'are'}"
        yield f"{items} held by someone else, and will come to you if left for {minutes}."
