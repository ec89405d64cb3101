"""How well a judge reproduces the reference. A failed call counts as wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from metrics.stats.data import ABSENT, FAILED, Bools, Estimate, Ints, Ratings
from metrics.stats.intervals import mean_share
from metrics.stats.kappa import NOTHING_SHARED, Kappa, cohen_kappa


@dataclass(frozen=True)
class Rates:
    """One class against the rest."""

    precision: Estimate
    tpr: Estimate
    tnr: Estimate
    f1: Estimate


@dataclass(frozen=True)
class Classification:
    accuracy: Estimate
    baseline: Estimate  # the accuracy of always giving the reference's commonest level
    kappa: Kappa  # on the items that the judge scored
    passing: Rates | None  # None unless some levels pass and some do not
    per_level: tuple[Rates, ...]
    confusion: tuple[tuple[int, ...], ...]  # a row per reference level; a column per judge's level, then failures


def majority(ratings: Ratings, *, abstentions: Ints | int = 0) -> Ints:
    """For each item, the level that more than half of its raters chose, or ABSENT. Those who abstained count too."""
    voters = ratings.per_item + abstentions
    return np.where(2 * ratings.counts.max(axis=1) > voters, ratings.counts.argmax(axis=1), ABSENT)


def classify(ratings: Ratings, *, reference: Ints, judge: Ints, passing: Sequence[int]) -> Classification:
    """Compare two arrays of one label per item. `passing` lists the levels that count as positive."""
    size = ratings.scale.size
    both = (reference >= 0) & (judge != ABSENT)
    truth, said, groups = reference[both], judge[both], ratings.groups[both]
    scored = said != FAILED
    table = np.bincount(truth * (size + 1) + np.where(scored, said, size), minlength=size * (size + 1))
    table = table.reshape(size, size + 1)
    two_sided = 0 < len(passing) < size
    return Classification(
        accuracy=mean_share(truth == said, groups, if_empty=NOTHING_SHARED),
        baseline=mean_share(truth == table.sum(axis=1).argmax(), groups, if_empty=NOTHING_SHARED),
        kappa=cohen_kappa(truth[scored], said[scored], scale=ratings.scale, groups=groups[scored]),
        passing=_rates(np.isin(truth, passing), np.isin(said, passing), scored, groups) if two_sided else None,
        per_level=tuple(_rates(truth == level, said == level, scored, groups) for level in range(size)),
        confusion=tuple(map(tuple, table.tolist())),
    )


def _rates(positive: Bools, said_positive: Bools, scored: Bools, groups: Ints) -> Rates:
    right = scored & (positive == said_positive)

    def right_among(items: Bools, if_empty: str) -> Estimate:
        return mean_share(right[items], groups[items], if_empty=if_empty if len(items) else NOTHING_SHARED)

    # F1 is 2J/(1 + J), where J = TP/(TP + FP + FN) is a plain share and so has an interval.
    jaccard = right_among(positive | said_positive, "neither the reference nor the judge has a positive item")
    value, low, high = (None if j is None else 2 * j / (1 + j) for j in (jaccard.value, jaccard.low, jaccard.high))
    return Rates(
        precision=right_among(said_positive, "the judge called no item positive"),
        tpr=right_among(positive, "the reference has no positive item"),
        tnr=right_among(~positive, "the reference has no negative item"),
        f1=replace(jaccard, value=value, low=low, high=high),
    )
