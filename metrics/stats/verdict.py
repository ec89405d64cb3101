"""Whether a judge can stand in: the Alt-Test, and the checks that a pass has to survive."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from metrics.stats.alt_test import MIN_ITEMS, AltTest, Annotator, Balanced, Outcome
from metrics.stats.data import ABSENT, FAILED, Estimate, Ints, Ratings
from metrics.stats.intervals import MIN_GROUPS
from metrics.stats.kappa import NOTHING_SHARED

Conclusion = Literal["can_stand_in", "not_proven", "not_enough_evidence", "uninformative"]


@dataclass(frozen=True)
class Verdict:
    conclusion: Conclusion
    reason: str
    advantage: Estimate
    lacking: dict[int, int]  # for each person who was not tested, how many more items they need
    outcome: Outcome | None = None
    annotators: dict[int, Annotator] = field(default_factory=dict)
    without_failures: Outcome | None = None
    # The rest is worked out only for a judge that passes.
    exact: Outcome | None = None
    clustered: Outcome | None = None
    constant_level: int | None = None  # a level that passes when given to every item
    balanced: Balanced | None = None


def decide(ratings: Ratings, judge: Ints, *, epsilon: float) -> Verdict:
    test = AltTest(ratings, judge, epsilon=epsilon)
    if not test.tested:
        why = _why_untested(ratings, judge)
        return Verdict("not_enough_evidence", f"{why.capitalize()}.", Estimate.undefined(why), test.lacking)

    outcome, annotators = test.outcome(), test.annotators()
    exact, clustered = (test.exact(), test.clustered()) if outcome.passed else (None, None)
    constant = _passing_constant(ratings, judge, epsilon) if outcome.passed else None
    wins = f"{sum(person.rejected for person in annotators.values())} of {len(annotators)} people"
    conclusion: Conclusion = "not_proven"
    if len(annotators) < 2:
        conclusion, reason = "not_enough_evidence", f"Only one person has the {MIN_ITEMS} items that the test needs."
    elif not outcome.passed:
        reason = f"It is shown to do as well as {wins}, and needs half. That does not prove it worse."
    elif constant is not None:
        conclusion, reason = "uninformative", "It passes, but so would a judge that gave every item the same level."
    elif exact and not exact.passed:
        reason = "It passes the paper's t-test, but not the exact test, which is safer when most items are ties."
    elif clustered and not clustered.passed and (groups := test.groups()) < MIN_GROUPS:
        conclusion = "not_enough_evidence"
        reason = (
            f"It passes, but a typical person's items come from {groups} of the {MIN_GROUPS} groups that are needed."
        )
    elif clustered and not clustered.passed:
        reason = "It passes only if the items are taken as independent, but they come in groups."
    else:
        conclusion, reason = "can_stand_in", f"It is shown to do as well as {wins}."
    return Verdict(
        conclusion,
        reason,
        test.advantage(),
        test.lacking,
        outcome,
        annotators,
        without_failures=_without_failures(ratings, judge, epsilon),
        exact=exact,
        clustered=clustered,
        constant_level=constant,
        balanced=None if constant is None else test.balanced(),
    )


def _why_untested(ratings: Ratings, judge: Ints) -> str:
    raters = ratings.per_item[judge != ABSENT]
    if not raters.any():
        return NOTHING_SHARED
    if raters.max() < 2:
        return "the test needs items that the judge and at least two people labelled"
    return f"nobody has yet labelled {MIN_ITEMS} items that the judge and another person labelled too"


def _passing_constant(ratings: Ratings, judge: Ints, epsilon: float) -> int | None:
    for level in np.argsort(-ratings.counts.sum(axis=0), kind="stable").tolist():
        if AltTest(ratings, np.where(judge == ABSENT, ABSENT, level), epsilon=epsilon).outcome().passed:
            return int(level)
    return None


def _without_failures(ratings: Ratings, judge: Ints, epsilon: float) -> Outcome | None:
    if not (judge == FAILED).any():
        return None
    test = AltTest(ratings, np.where(judge == FAILED, ABSENT, judge), epsilon=epsilon)
    return test.outcome() if test.tested else None
