"""Where each person stands in a round."""

from dataclasses import dataclass
from datetime import datetime
from math import ceil
from typing import Any

from django.db.models import Avg, Count, Max, Q

from annotation.models import Assignment, Round, Seat
from annotation.rounds.marks import Mark, below_the_mark, has_qualified, marks

State = Assignment.State


@dataclass(frozen=True)
class Person:
    seat: Seat
    left: int  # their share of the answers that are still needed
    mark: Mark | None
    needs_briefing: bool
    locked_out: bool  # by the pass mark
    pace: float | None = None  # mean active seconds an answer
    last_answer: datetime | None = None
    held: int = 0
    skipped: int = 0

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
    shares = _shares(round, [seat for seat in seats if seat.active and seat.pk not in locked_out])
    scored, below = marks(round), below_the_mark(round)
    return [
        Person(
            seat,
            left=shares.get(seat.pk, 0),
            mark=scored.get(seat.rater_id),
            needs_briefing=seat.rater_id in below,
            locked_out=seat.pk in locked_out,
            **figures.get(seat.pk, {}),
        )
        for seat in seats
    ]


def _shares(round: Round, seats: list[Seat]) -> dict[int, int]:
    """What is left, split evenly, except that nobody can answer an item twice."""
    left, shares = 0 if round.is_closed else round.needed - round.done, {}
    for index, seat in enumerate(sorted(seats, key=lambda seat: -seat.done)):
        shares[seat.pk] = min(round.screens - seat.done, ceil(left / (len(seats) - index)))
        left -= shares[seat.pk]
    return shares
