"""What more labels could achieve on one criterion, and how many each aim takes."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np

from metrics.labels import Labels
from metrics.measured import Measured
from metrics.reports.build import classification_of, report_people, verdict_on
from metrics.stats import planning
from metrics.stats.alt_test import MIN_ITEMS, MIN_ITEMS_EXACT, AltTest
from metrics.stats.contests import Contests
from metrics.stats.data import ABSENT, Estimate
from metrics.stats.intervals import wilson
from metrics.stats.verdict import WITHIN_REACH, about, more_items

ERROR_RATE = 0.05


@dataclass(frozen=True)
class Aim:
    goal: str  # completes "…more items to"
    now: Estimate | None
    have: int
    more: int | None  # None where no number can be given, and `remark` says why
    remark: str = ""
    of_judge: bool = True

    @property
    def total(self) -> int:
        return self.have + (self.more or 0)


def verdict_aim(labels: Labels, measured: Measured, name: str, *, epsilon: float, power: float) -> Aim:
    key = "aim", measured.key, epsilon, power
    return labels.shelf.get(key, lambda: _verdict_aim(labels, measured, name, epsilon, power))


def _verdict_aim(labels: Labels, measured: Measured, name: str, epsilon: float, power: float) -> Aim:
    contests, goal = Contests(labels.ratings), f"prove {name}, with a chance of {power:.0%}"
    verdict, judge = verdict_on(labels, measured, lambda: contests, epsilon), measured.labels
    more = more_items(contests, judge, epsilon=epsilon, power=power)
    remark, have = "", int(np.count_nonzero((judge != ABSENT) & (labels.ratings.per_item >= 2)))
    if verdict.conclusion == "can_stand_in":
        goal, more, remark = f"prove {name}", 0, "It can stand in already."
    elif verdict.constant and verdict.constant.passed:
        more, remark = None, "A judge that always gave one level passes here, so more such items prove nothing."
    elif not verdict.outcome:
        remark = "This rests on very few items. Plan again after that round."
        if not more or more > WITHIN_REACH or len(AltTest([contests], [judge], least=MIN_ITEMS_EXACT).tested) < 2:
            goal, more = f"give {name} a first verdict", verdict.more_items
    elif more is None and planning.is_out_of_reach(AltTest([contests], [judge]), epsilon=epsilon):
        remark = "It clearly trails your people by more than ε, and more labels would not change that."
    elif more is None:
        goal, more = f"see whether {name} can be proven", have
        remark = "It trails by more than ε so far, which may be chance. Double the sample, and plan again."
    elif verdict.constant and verdict.constant.rivals(verdict.advantage):
        more, remark = None, "A judge that always gave one level does as well here, so a pass would be uninformative."
    elif verdict.outcome.passed or not more:  # It lacks groups, or was unlucky with as many items as the plan asks.
        more = max(more, verdict.more_items or MIN_ITEMS)
    return Aim(goal, None, have, about(more), remark)


def precision_aims(labels: Labels, judge: Measured | None, *, margin: float) -> Iterator[Aim]:
    within = f"to within ±{margin:g}"
    yield by_width(f"know your people’s alpha {within}", report_people(labels).alpha, margin, of_judge=False)
    if judge is None:
        return
    found = classification_of(labels, judge)
    have = found.accuracy.n
    yield by_width(
        f"know the judge’s {'weighted ' * labels.version.ordered}kappa {within}", found.kappa.fitting, margin
    )
    shares = {"accuracy": found.accuracy} | (
        {"TPR": found.passing.tpr, "TNR": found.passing.tnr} if found.passing else {}
    )
    for name, now in shares.items():
        goal = f"know the judge’s {name} {within}"
        if now.value is None or now.width is None:
            yield _without_pilot(goal, now, of_judge=True)
        else:
            low, high = wilson(now.value, now.n)
            grouping = (now.width / (high - low)) ** 2  # how much the items' groups widen the interval
            needed = ceil(planning.for_share(now.value, margin=margin) * grouping * have / now.n - 1e-6)
            yield Aim(goal, now, have, max(0, needed - have))
    if found.accuracy.value == 1:
        more = max(0, planning.for_flawless_run(ERROR_RATE) - have)
        yield Aim(
            f"show that it errs on under {ERROR_RATE:.0%} of items",
            None,
            have,
            more,
            "If it goes on without an error.",
        )


def by_width(goal: str, now: Estimate, margin: float, *, of_judge: bool = True) -> Aim:
    needed = planning.for_width(now, margin=margin)
    if needed is None:
        return _without_pilot(goal, now, of_judge=of_judge)
    return Aim(goal, now, now.n, max(0, needed - now.n), of_judge=of_judge)


def _without_pilot(goal: str, now: Estimate, *, of_judge: bool) -> Aim:
    remark = f"There is nothing to plan from yet ({now.reason}), so this is a pilot."
    return Aim(goal if of_judge else "get a first measure of agreement", now, now.n, MIN_ITEMS, remark, of_judge)
