"""How often each person gave the gold answer. Marks are worked out anew, so they follow a corrected gold answer."""

from collections import defaultdict
from dataclasses import dataclass

from annotation.models import Annotation, Assignment, Round, Seat, Standing
from annotation.rulings.queries import gold_answers

FEWEST_CHECKS = 3


@dataclass
class Mark:
    right: int = 0
    asked: int = 0  # answers: an item has one for each criterion with a gold answer
    items: int = 0

    @property
    def percent(self) -> int:
        return 100 * self.right // self.asked

    def reaches(self, pass_mark: int) -> bool:
        return self.asked > 0 and self.percent >= pass_mark

    def calls_for_briefing(self, round: Round) -> bool:
        """One or two checks say too little."""
        return bool(round.check_every) and self.items >= FEWEST_CHECKS and not self.reaches(round.pass_mark)


def marks(round: Round) -> dict[int, Mark]:
    """By rater id: on a calibration round's pre-graded items, or on hidden checks since the last briefing."""
    standing = Standing.CALIBRATION if round.is_calibration else Standing.CHECK
    asked = Assignment.objects.filter(seat__round=round, standing=standing)
    items = set(asked.values_list("item", flat=True)) if round.is_calibration or round.check_every else set()
    gold, briefed = gold_answers(items), dict(round.seats.values_list("rater", "briefed_at"))
    labels = Annotation.objects.filter(item__in=items, batch=round.batch_id, standing=standing, replaced=False)
    found: dict[int, Mark] = defaultdict(Mark)
    counted = set()
    for rater, item, pool, level, at in labels.values_list("rater", "item", "version__pool", "level", "created_at"):
        if (item, pool) in gold and at >= (briefed[rater] or at):
            found[rater].asked += 1
            found[rater].right += level == gold[item, pool].level
            found[rater].items += (rater, item) not in counted
            counted.add((rater, item))
    return found


def below_the_mark(round: Round) -> dict[int, Mark]:
    """Who needs a briefing."""
    if not round.check_every:
        return {}
    return {rater: mark for rater, mark in marks(round).items() if mark.calls_for_briefing(round)}


def has_qualified(seat: Seat) -> bool:
    """In the calibration round that this one requires, or a later one.

    Only after the reveal: until then answers can be changed, and being let in would tell which are right.
    """
    round = seat.round
    sat = Seat.objects.filter(
        round__purpose=Round.Purpose.CALIBRATION,
        round__repeats=None,
        round__revealed_at__isnull=False,
        rater=seat.rater_id,
        round__gte=round.requires_id,
    ).select_related("round")
    return any(x.finished and marks(x.round)[seat.rater_id].reaches(round.pass_mark) for x in sat)
