"""Viewpoints on the same items: whether they differ by more than noise, and the rules that make one verdict of them.

A rank is a level's place from the worst (0) to the best. Arrays have a row a viewpoint, and a column an item.
"""

from dataclasses import dataclass

import numpy as np

from metrics.stats.data import NOTHING_SHARED, Bools, Effect, Estimate, Floats, Ints, distinct_rows
from metrics.stats.intervals import jackknife, mean_share

PASS, SPLIT, FAIL = 2, 1, 0
ONE_CALL = "it takes two replications or more"


@dataclass(frozen=True)
class Tension:
    """Shares of items on which two single calls are a level or more apart."""

    between: Estimate
    within: tuple[Estimate, Estimate]  # each viewpoint and its own rerun
    excess: Effect  # the first less the mean of the others, which is 0 if both draw from the same scores


def tension(first: Ints, second: Ints, groups: Ints) -> Tension:
    """Each array says how many replicates gave each item (row) each rank (column)."""
    both = first.any(axis=1) & second.any(axis=1)
    counts, groups = np.array([first[both], second[both]]), groups[both]
    calls = counts.sum(axis=2)
    between = 1 - counts.prod(axis=0).sum(axis=1) / calls.prod(axis=0)
    within = 1 - (counts * (counts - 1)).sum(axis=2) / np.maximum(calls * (calls - 1), 1)
    own = [mean_share(x[n > 1], groups[n > 1], if_empty=ONE_CALL) for x, n in zip(within, calls, strict=True)]
    again = (calls > 1).all(axis=0)
    excess = Effect.undefined(ONE_CALL)
    if again.any():
        terms = (between - within.mean(axis=0))[again, None]
        excess = jackknife(lambda means: means[:, 0], terms, groups[again], if_undefined=ONE_CALL)
    return Tension(mean_share(between, groups, if_empty=NOTHING_SHARED), (own[0], own[1]), excess)


def sides(blend: Ints, ranks: Ints, groups: Ints) -> list[Estimate]:
    """Where the viewpoints differ: the share with each of them, then between them, then outside them all."""
    differ = ranks.min(axis=0) < ranks.max(axis=0)
    blend, ranks = blend[differ], ranks[:, differ]
    same, outside = ranks == blend, (blend < ranks.min(axis=0)) | (blend > ranks.max(axis=0))
    places = [*same, ~same.any(axis=0) & ~outside, outside]
    return [mean_share(x, groups[differ], if_empty="the viewpoints agree on every item") for x in places]


@dataclass(frozen=True)
class Votes:
    ranks: Ints
    passes: Bools
    fatal: Bools
    marks: Floats  # for each viewpoint, its lowest passing rank


@dataclass(frozen=True)
class Decision:
    outcome: Ints | None  # PASS, SPLIT or FAIL; None for a rule that only ranks
    points: Floats  # more is better

    @property
    def places(self) -> Ints:
        """From 1. Equals share the better place."""
        return np.sort(-self.points).searchsorted(-self.points) + 1


def decide(rule: str, votes: Votes, *, weights: Floats, gate: int, ranker: int) -> Decision:
    """Under every rule, an item with a fatal level fails, and comes after all that have none."""
    ranks, passes, outcome = votes.ranks, votes.passes, None
    match rule:
        case "gate":
            outcome, points = PASS * passes[gate], passes[gate] * (1.0 + ranks[ranker])
        case "veto":
            outcome = points = PASS * passes.all(axis=0)
        case "majority":
            outcome, points = SPLIT + np.sign(2 * passes.sum(axis=0) - len(passes)), passes.sum(axis=0)
        case "worst":
            points = ranks.min(axis=0)
            outcome = PASS * (passes | (ranks > points)).all(axis=0)
        case "mean":
            points = np.round(weights @ ranks / weights.sum(), 9)
            outcome = PASS * (points >= np.round(weights @ votes.marks / weights.sum(), 9))
        case "borda":
            below = [np.sort(x).searchsorted(x) + np.sort(x).searchsorted(x, "right") - 1 for x in ranks]
            points = np.sum(below, axis=0) / 2
        case _:
            points = _copeland(ranks)
    fatal = votes.fatal.any(axis=0)
    points = np.where(fatal, points - np.ptp(np.r_[points, 0]) - 1, points).astype(np.float64)
    return Decision(None if outcome is None else np.where(fatal, FAIL, outcome), points)


def _copeland(ranks: Ints) -> Floats:
    """The items that more viewpoints put below it than above, less the reverse. Equal columns are worked out once."""
    kinds, kind = distinct_rows(ranks.T)
    counts = np.bincount(kind)
    points = [np.sign(np.sign(each - kinds).sum(axis=1)) @ counts for each in kinds]
    return np.array(points, dtype=np.float64)[kind]
