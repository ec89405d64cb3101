"""Where each person stands in a round."""

from dataclasses import dataclass
from datetime import datetime
from math import ceil
from typing import Any

from django.db.models import Avg, Count, Max, Q

from annotation.models import Assignment, Round, Seat
from annotation.rounds.marks import Mark, has_qualified, marks
from annotation.rounds.reserving import still_open_to

State = Assignment.State
FAR = 1000


@dataclass(frozen=True)
class Person:
    seat: Seat
    left: int  # their share of the answers that are still needed
    mark: Mark | None
    locked_out: bool  # by the pass mark
    pace: float | None = None  # mean active seconds an answer
    last_answer: datetime | None = None
    held: int = 0
    skipped: int = 0

    @property
    def needs_briefing(self) -> bool:
        return self.mark is not None and self.mark.calls_for_briefing(self.seat.round)

    @property
    def minutes_left(self) -> int | None:
        return None if self.pace is None else ceil(self.left * self.pace / 60)


def people_in(round: Round) -> list[Person]:
    seats = list(round.seats.select_related("rater").order_by("-active", "rater__name"))
    work = (
        Assignment.objects.filter(seat__in=seats)
        .values("seat")
        .annotate(
            pace=Avg("seconds", filter=Q(seconds__gt=0)),
            last_answer=Max("done_at"),
            held=Count("pk", filter=Q(state=State.HELD)),
            skipped=Count("pk", filter=Q(state=State.SKIPPED)),
        )
    )
    figures = {row.pop("seat"): row for row in map(dict[str, Any], work)}
    locked_out = {seat.pk for seat in seats if not (seat.admitted or has_qualified(seat))}
    working = [seat for seat in seats if seat.active and seat.pk not in locked_out]
    shares = _shares(round, {seat.pk: _room(seat) + figures.get(seat.pk, {}).get("held", 0) for seat in working})
    scored = marks(round)
    return [
        Person(
            seat,
            left=shares.get(seat.pk, 0),
            mark=scored.get(seat.rater_id),
            locked_out=seat.pk in locked_out,
            **figures.get(seat.pk, {}),
        )
        for seat in seats
    ]


def _room(seat: Seat) -> int:
    """Counted only near the end, which is when it matters."""
    room = still_open_to(seat, at_most=FAR)
    return room if room < FAR else seat.round.screens - seat.done


def _shares(round: Round, room: dict[int, int]) -> dict[int, int]:
    """What is left, split evenly as far as each person has room."""
    left, shares = 0 if round.is_closed else round.needed - round.done, {}
    for index, seat in enumerate(sorted(room, key=room.__getitem__)):
        shares[seat] = min(room[seat], ceil(left / (len(room) - index)))
        left -= shares[seat]
    return shares
