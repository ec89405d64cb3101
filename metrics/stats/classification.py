"""How well a judge reproduces the reference. A failed call counts as wrong."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from metrics.stats.data import ABSENT, FAILED, NOTHING_SHARED, ONE_LEVEL, Bools, Estimate, Floats, Ints, Ratings, Scale
from metrics.stats.intervals import mean_share
from metrics.stats.kappa import Kappa, cohen_kappa
from metrics.stats.table import Table, cross_counts


@dataclass(frozen=True)
class Rates:
    """One class against the rest."""

    precision: Estimate
    tpr: Estimate
    tnr: Estimate
    f1: Estimate


@dataclass(frozen=True)
class Errors:
    """On an ordered scale, over the items that the judge scored. Sizes are in the units of the levels' values."""

    absolute: Estimate
    signed: Estimate  # above 0 when the judge scores higher than the reference
    within_one: Estimate
    spearman: Estimate


@dataclass(frozen=True)
class Classification:
    accuracy: Estimate
    baseline: Estimate  # the accuracy of always giving the reference's commonest level
    balanced_accuracy: Estimate  # the mean recall of the levels that the reference uses
    kappa: Kappa  # on the items that the judge scored
    passing: Rates | None  # None unless some levels pass and some do not
    mcc: Estimate | None
    errors: Errors | None
    per_level: tuple[Rates, ...]
    confusion: tuple[tuple[int, ...], ...]  # a row per reference level; a column per judge's level, then failures


def majority(ratings: Ratings, *, abstentions: Ints | int = 0) -> Ints:
    """For each item, the level that more than half of its raters chose, or ABSENT. Those who abstained count too."""
    patterns, pattern = ratings.patterns
    if not patterns.size:
        return np.full(len(pattern), ABSENT)
    decided = 2 * patterns.max(axis=1)[pattern] > ratings.per_item + abstentions
    return np.where(decided, patterns.argmax(axis=1)[pattern], ABSENT)


def classify(ratings: Ratings, *, reference: Ints, judge: Ints, passing: Sequence[int]) -> Classification:
    """Compare two arrays of one label per item. `passing` lists the levels that count as positive."""
    scale, size = ratings.scale, ratings.scale.size
    both = (reference >= 0) & (judge != ABSENT)
    truth, said, groups = reference[both], judge[both], ratings.groups[both]
    scored = said != FAILED
    column = np.where(scored, said, size)
    table = cross_counts(truth, column, (size, size + 1))
    sides = (np.isin(truth, passing), np.isin(said, passing), scored, groups) if 0 < len(passing) < size else None
    commonest = table.sum(axis=1).argmax() if size else 0
    return Classification(
        accuracy=mean_share(truth == said, groups, if_empty=NOTHING_SHARED),
        baseline=mean_share(truth == commonest, groups, if_empty=NOTHING_SHARED),
        balanced_accuracy=_balanced_accuracy(truth, column, scale, groups),
        kappa=cohen_kappa(truth, said, scale=scale, groups=groups),
        passing=_rates(*sides) if sides else None,
        mcc=_mcc(*sides) if sides else None,
        errors=_errors(truth[scored], said[scored], scale, groups[scored]) if scale.ordered else None,
        per_level=tuple(_rates(truth == level, said == level, scored, groups) for level in range(size)),
        confusion=tuple(map(tuple, table.tolist())),
    )


def _rates(positive: Bools, said_positive: Bools, scored: Bools, groups: Ints) -> Rates:
    right = scored & (positive == said_positive)

    def right_among(items: Bools, if_empty: str) -> Estimate:
        return mean_share(right[items], groups[items], if_empty=if_empty if len(items) else NOTHING_SHARED)

    # F1 is 2J/(1 + J), where J = TP/(TP + FP + FN) is a plain share and so has an interval.
    jaccard = right_among(positive | said_positive, "neither the reference nor the judge has a positive item")
    return Rates(
        precision=right_among(said_positive, "the judge called no item positive"),
        tpr=right_among(positive, "the reference has no positive item"),
        tnr=right_among(~positive, "the reference has no negative item"),
        f1=jaccard.mapped(lambda j: 2 * j / (1 + j)),
    )


def _balanced_accuracy(truth: Ints, column: Ints, scale: Scale, groups: Ints) -> Estimate:
    table, used = Table(truth, column, scale=scale, groups=groups), np.unique(truth)

    def statistic(weights: Floats) -> list[Floats]:
        right, total = table.margins(weights * (table.row == table.column))[0], table.margins(weights)[0]
        return [(right[:, used] / total[:, used]).mean(axis=1)]

    return table.estimate(statistic, figures=1, if_undefined=NOTHING_SHARED)[0]


def _mcc(positive: Bools, said_positive: Bools, scored: Bools, groups: Ints) -> Estimate:
    """Matthews' coefficient, which on two levels is the rank correlation."""
    said = np.where(scored, said_positive, ~positive).astype(np.int64)
    table = Table(positive.astype(np.int64), said, scale=Scale("nominal", (0, 1)), groups=groups)
    return table.estimate(lambda weights: [_spearman(table, weights)], figures=1, if_undefined=ONE_LEVEL)[0]


def _errors(truth: Ints, said: Ints, scale: Scale, groups: Ints) -> Errors:
    table, values = Table(truth, said, scale=scale, groups=groups), np.array(scale.values, dtype=np.float64)
    error = values[table.column] - values[table.row]

    def statistic(weights: Floats) -> list[Floats]:
        total = weights.sum(axis=1)
        return [weights @ np.abs(error) / total, weights @ error / total, _spearman(table, weights)]

    absolute, signed, spearman = table.estimate(statistic, figures=3, if_undefined=ONE_LEVEL)
    return Errors(absolute, signed, mean_share(np.abs(truth - said) <= 1, groups, if_empty=NOTHING_SHARED), spearman)


def _spearman(table: Table, weights: Floats) -> Floats:
    rows, columns = table.margins(weights)
    first, second = (x.cumsum(axis=1) - x / 2 - x.sum(axis=1, keepdims=True) / 2 for x in (rows, columns))
    together = (weights * first[:, table.row] * second[:, table.column]).sum(axis=1)
    correlation: Floats = together / np.sqrt((rows * first**2).sum(axis=1) * (columns * second**2).sum(axis=1))
    return correlation
