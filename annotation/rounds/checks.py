"""Gold items, mixed into a round unannounced. A person's progress counts them in, so that it gives none away."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.crypto import salted_hmac

from annotation.models import Assignment, CriterionVersion, Item, Round, RoundItem, Seat, Sighting
from annotation.rubrics.queries import current_criteria
from annotation.rulings.queries import standing_rulings


def criteria_in(round: Round, criteria: Sequence[CriterionVersion], only: int | None = None) -> list[CriterionVersion]:
    """Those of a rubric's criteria that the round asks for or, given a criterion's id, that one alone."""
    wanted = [only] if only else round.criteria
    return [version for version in criteria if not wanted or version.criterion_id in wanted]


def gold_for_checks(round: Round, criteria: Sequence[CriterionVersion]) -> QuerySet[Item]:
    gold = standing_rulings(criteria).filter(gold=True).values("item")
    examples = {key for version in criteria for key in version.example_items}
    waiting = Q(free__gt=0) & ~Q(round__state=Round.State.CLOSED)
    in_round = Exists(RoundItem.objects.filter(Q(round=round) | waiting, item=OuterRef("pk")))
    return Item.objects.filter(~in_round, pk__in=gold, has_text=True).exclude(key__in=examples)


def plan_checks(seat: Seat) -> int:
    """As many as there are gold items that this person has never met."""
    return _unspent(seat).count() if seat.round.check_every else 0


def checks_among(seat: Seat, answers: int) -> int:
    """How many checks come before the last of so many answers: one in each run of `check_every`, at a secret place."""
    if not seat.checks_planned:
        return 0
    runs, rest = divmod(answers, seat.round.check_every)
    place = int(salted_hmac("hidden checks", f"{seat.pk} {runs}").hexdigest(), 16) % seat.round.check_every
    return min(seat.checks_planned, runs + (place < rest))


def due_check(seat: Seat) -> Item | None:
    """The gold item to give next, if it is time for one."""
    if seat.checks_done >= checks_among(seat, seat.done + 1):
        return None
    return _unspent(seat).order_by("?").first()


def _unspent(seat: Seat) -> QuerySet[Item]:
    """An item that came a second time would give itself away."""
    criteria = criteria_in(seat.round, current_criteria(seat.round.project))
    had = Assignment.objects.filter(item=OuterRef("pk"), seat__rater=seat.rater_id)
    seen = Sighting.objects.filter(item=OuterRef("pk"), user=seat.rater.user_id)
    return gold_for_checks(seat.round, criteria).filter(~Exists(had), ~Exists(seen))
