"""Whether a judge can stand in: the Alt-Test, and the checks that a pass has to survive."""

from dataclasses import dataclass, field
from math import ceil
from typing import Literal

import numpy as np

from metrics.stats.alt_test import MIN_ITEMS, MIN_ITEMS_EXACT, AltTest, Annotator, Balanced, Outcome, Scoreboard
from metrics.stats.contests import Contests
from metrics.stats.data import ABSENT, FAILED, NOTHING_SHARED, Estimate, Ints
from metrics.stats.intervals import MIN_GROUPS
from metrics.stats.planning import POWER, for_alt_test

Conclusion = Literal["can_stand_in", "not_proven", "not_enough_evidence", "uninformative"]

WITHIN_REACH = 500  # A judge that this many more items would probably prove lacks evidence, not merit.
SWEEP = tuple(step / 40 for step in range(13))


@dataclass(frozen=True)
class Constant:
    """The best of the judges that give every item one and the same level."""

    level: int
    advantage_probability: float
    passed: bool
    sweep: dict[float, Outcome]  # at each ε, the outcome for whichever level does best there

    def rivals(self, advantage: Estimate) -> bool:
        return self.advantage_probability > (advantage.value or 0) - 1e-9


@dataclass(frozen=True)
class Verdict:
    conclusion: Conclusion
    reason: str
    advantage: Estimate
    lacking: dict[int, int]  # for each person who was not tested, how many more items they need
    more_items: int | None = None  # about how many more would settle it in the judge's favour, if any number would
    outcome: Outcome | None = None
    annotators: dict[int, Annotator] = field(default_factory=dict)
    provisional: bool = False  # someone was tested on fewer than 30 items
    sweep: dict[float, Outcome] = field(default_factory=dict)
    without_failures: Outcome | None = None
    constant: Constant | None = None
    balanced: Balanced | None = None
    # These two are worked out only for a judge that passes.
    exact: Outcome | None = None
    clustered: Outcome | None = None

    @property
    def informative_at(self) -> float | None:
        """The largest ε of the sweep at which the judge passes and no constant judge does."""
        constant = self.constant.sweep if self.constant else {}
        return max((x for x, other in constant.items() if self.sweep[x].passed and not other.passed), default=None)

    @property
    def constant_level(self) -> int | None:
        """The level that makes a pass uninformative."""
        return self.constant.level if self.constant and self.conclusion == "uninformative" else None


def decide(contests: Contests, judge: Ints, *, epsilon: float, least: int = MIN_ITEMS) -> Verdict:
    """`judge` holds one label per item. A `least` below 30 also tests people with that few items, exactly."""
    test = AltTest([contests], [judge], least=least)
    active = np.flatnonzero(np.bincount(contests.ratings.rater)).tolist()
    lacking = {
        j: least - int(test.items_each[j]) for j in active if test.items_each[j] < least and j != contests.expert
    }
    if not test.tested:
        why, more = _why_untested(contests, judge, least), more_items(contests, judge, epsilon=epsilon)
        more = more if more and more <= WITHIN_REACH else _short_of_minimum(test)
        return Verdict("not_enough_evidence", f"{why.capitalize()}.", Estimate.undefined(why), lacking, about(more))

    outcome, annotators = test.outcome(epsilon), test.annotators(epsilon)
    exact, clustered = (test.outcome(epsilon, exact=True), test.clustered(epsilon)) if outcome.passed else (None, None)
    wins = f"{sum(person.rejected for person in annotators.values())} of {len(annotators)} people"
    conclusion: Conclusion = "not_proven"
    constant, more = best_constant(contests, judge, epsilon, least), None
    if len(annotators) < 2:
        conclusion, reason = "not_enough_evidence", f"Only one person has the {least} items that the test needs."
        more = _short_of_minimum(test)
    elif not outcome.passed:
        reason = f"It is shown to do as well as {wins}, and needs half. That does not prove it worse."
    elif constant.passed:
        conclusion, reason = "uninformative", "It passes, but so would a judge that gave every item the same level."
    elif exact and not exact.passed:
        reason = "It passes the paper's t-test, but not the exact test, which is safer when most items are ties."
    elif clustered and not clustered.passed and (groups := test.groups()) < MIN_GROUPS:
        conclusion, more = "not_enough_evidence", ceil(test.advantage().n * (MIN_GROUPS / groups - 1))
        reason = (
            f"It passes, but a typical person's items come from {groups} of the {MIN_GROUPS} groups that are needed."
        )
    elif clustered and not clustered.passed:
        reason = "It passes only if the items are taken as independent, but they come in groups."
    else:
        conclusion, reason = "can_stand_in", f"It is shown to do as well as {wins}."
    advantage = test.advantage()
    # More labels would carry a constant judge that is no worse over the line too.
    if conclusion == "not_proven" and not constant.passed and not constant.rivals(advantage):
        more = more_items(contests, judge, epsilon=epsilon)
        if more and more <= WITHIN_REACH:
            conclusion = "not_enough_evidence"
            reason = reason if outcome.passed else f"So far it is shown to do as well as {wins}, and needs half."
    return Verdict(
        conclusion,
        reason,
        advantage,
        lacking,
        about(more),
        outcome,
        annotators,
        provisional=bool((test.n < MIN_ITEMS).any()),
        sweep={each: test.outcome(each) for each in constant.sweep},
        without_failures=_without_failures(contests, judge, epsilon, least),
        exact=exact,
        clustered=clustered,
        constant=constant,
        balanced=test.balanced(epsilon),
    )


def more_items(contests: Contests, judge: Ints, *, epsilon: float, power: float = POWER) -> int | None:
    """How many more items give the judge this chance to pass, or None if no number would.

    Until two people have 30 items, those with 10 are the pilot. With less, it is the least that a test needs.
    """
    test = AltTest([contests], [judge])
    if len(test.tested) < 2:
        test = AltTest([contests], [judge], least=MIN_ITEMS_EXACT)
    if len(test.tested) < 2:
        return _short_of_minimum(test)
    needed = for_alt_test(test, epsilon=epsilon, power=power)
    return None if needed is None else max(needed - len(test.by_item()[0]), _short_of_minimum(test))


def _short_of_minimum(test: AltTest) -> int:
    """The items that two people must both add before both can be tested."""
    return max(0, MIN_ITEMS - int(np.sort(np.r_[0, 0, test.items_each])[-2]))


def about(count: int | None) -> int | None:
    """Rounded up to two figures, as a plan is no more exact than that."""
    if not count:
        return count
    step: int = 10 ** max(len(str(count)) - 2, 1 if count > MIN_ITEMS else 0)
    return ceil(count / step) * step


def _why_untested(contests: Contests, judge: Ints, least: int) -> str:
    raters = contests.ratings.per_item[judge != ABSENT]
    if not raters.any():
        return NOTHING_SHARED
    if raters.max() < 2:
        return "the test needs items that the judge and at least two people labelled"
    other = "another person" if contests.expert is None else "the expert"
    return f"nobody has yet labelled {least} items that the judge and {other} labelled too"


def best_constant(contests: Contests, judge: Ints, epsilon: float, least: int = MIN_ITEMS) -> Constant:
    """On the items that this judge tried."""
    scale = contests.ratings.scale
    used = np.bincount(contests.ratings.level, minlength=scale.size)
    # With no order, only a level that people use can match them, and the commoner the better.
    levels = list(range(scale.size)) if scale.ordered else np.argsort(-used, kind="stable")[:10].tolist()
    board = Scoreboard.of(contests, (np.where(judge == ABSENT, ABSENT, level) for level in levels), least=least)
    advantages, passes = board.advantage_probabilities(), board.winning_rates(epsilon) >= 0.5
    best = int((passes + advantages.round(9)).argmax())
    sweep = {each: Outcome.at(board.winning_rates(each).max()) for each in sorted({*SWEEP, epsilon})}
    return Constant(levels[best], float(advantages[best]), bool(passes[best]), sweep)


def _without_failures(contests: Contests, judge: Ints, epsilon: float, least: int) -> Outcome | None:
    if not (judge == FAILED).any():
        return None
    test = AltTest([contests], [np.where(judge == FAILED, ABSENT, judge)], least=least)
    return test.outcome(epsilon) if test.tested else None
