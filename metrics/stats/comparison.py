"""Two judges on the same items, against the same reference. Each difference is the first's figure less the second's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from metrics.stats.alt_test import AltTest
from metrics.stats.bootstrap import DRAWS, bootstrap, pattern_weights, pseudo_items
from metrics.stats.contests import Contests
from metrics.stats.data import (
    ABSENT,
    NOTHING_SHARED,
    ONE_LEVEL,
    Bools,
    Effect,
    Floats,
    Ints,
    Scale,
    distinct,
    distinct_rows,
)
from metrics.stats.kappa import kappa_from
from metrics.stats.significance import LEVEL, paired_shares

Measure = Literal["accuracy", "absolute_error", "tpr", "tnr", "f1", "kappa", "advantage"]
Standing = Literal["better", "worse", "undecided"]
FromSums = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Difference:
    first: float | None
    second: float | None
    effect: Effect


@dataclass(frozen=True)
class Comparison:
    deciding: Measure  # fixed by the scale, so that nobody picks the measure after seeing the results
    differences: dict[Measure, Difference]
    only_first_right: int
    only_second_right: int


def standing(measure: Measure, effect: Effect) -> Standing:
    """Where the first judge stands. The p-value should have been adjusted for the comparisons made with it."""
    if effect.p_value is None or effect.p_value > LEVEL or not effect.estimate.value:
        return "undecided"
    return "better" if (effect.estimate.value > 0) != (measure == "absolute_error") else "worse"


def compare(contests: Contests, first: Ints, second: Ints, *, reference: Ints, passing: Sequence[int]) -> Comparison:
    """Only items that both judges tried count. A failure is wrong, and is the largest error that the item allows."""
    scale, tried = contests.ratings.scale, (first != ABSENT) & (second != ABSENT)
    kept = tried & (reference >= 0)
    truth, labels, groups = reference[kept], np.array([first[kept], second[kept]]), contests.ratings.groups[kept]
    right = labels == truth
    found: dict[Measure, Difference] = {"accuracy": _shares(right, groups)}
    if scale.ordered:
        values = np.array(scale.values, dtype=np.float64)
        error = np.abs(np.subtract.outer(values, values))
        error = np.column_stack([error, error.max(axis=1)])  # FAILED indexes the last column.
        found["absolute_error"] = _on_table(truth, labels, groups, scale, lambda t, s: [error[t, s], t >= 0], _ratio)
    if 0 < len(passing) < scale.size:
        passes = np.isin(np.arange(scale.size + 1), passing)
        on_side = (labels >= 0) & (passes[labels] == passes[truth])
        found["tpr"] = _shares(on_side[:, passes[truth]], groups[passes[truth]])
        found["tnr"] = _shares(on_side[:, ~passes[truth]], groups[~passes[truth]])
        found["f1"] = _on_table(
            truth,
            labels,
            groups,
            scale,
            lambda t, s: [2.0 * passes[t] * passes[s], 1.0 * passes[t] + passes[s]],
            _ratio,
        )
    scored = (labels >= 0).all(axis=0)
    found["kappa"] = _kappas(truth[scored], labels[:, scored], groups[scored], scale)
    found["advantage"] = _advantages(contests, [np.where(tried, judge, ABSENT) for judge in (first, second)])
    only_first, only_second = (right & ~right[::-1]).sum(axis=1).tolist()
    return Comparison("absolute_error" if scale.ordered else "accuracy", found, only_first, only_second)


def _ratio(sums: Floats) -> Floats:
    return sums[:, 0] / sums[:, 1]


def _undefined(reason: str) -> Difference:
    return Difference(None, None, Effect.undefined(reason))


def _shares(right: Bools, groups: Ints) -> Difference:
    if not len(groups):
        return _undefined(NOTHING_SHARED)
    if np.bincount(groups).max() > 1:
        return _means(right.astype(np.float64), np.ones(len(groups)), groups)
    only_first, only_second = (right & ~right[::-1]).sum(axis=1).tolist()
    return Difference(
        float(right[0].mean()), float(right[1].mean()), paired_shares(only_first, only_second, len(groups))
    )


def _advantages(contests: Contests, judges: list[Ints]) -> Difference:
    tests = [AltTest([contests], [judge]) for judge in judges]
    if not tests[0].tested:
        return _undefined("too few items for the Alt-Test")
    (items, total, first), (_, _, second) = (test.by_item() for test in tests)
    return _means(np.array([first, second]) / total.mean(), total / total.mean(), contests.ratings.groups[items])


def _means(parts: Floats, weights: Floats, groups: Ints) -> Difference:
    """For two figures from 0 to 1, each the sum of its row of `parts` over the sum of `weights`."""
    rows, pattern = distinct_rows(np.column_stack([*parts, weights]).round(12))
    rows = np.vstack([rows, [[1, 0, 1], [0, 1, 1]]])
    return _paired(rows[:, [0, 2]], rows[:, [1, 2]], _ratio, pattern, groups, np.full(2, 0.5))


def _kappas(truth: Ints, labels: Ints, groups: Ints, scale: Scale) -> Difference:
    distance, one = scale.distance("quadratic" if scale.ordered else "plain"), np.eye(scale.size)

    def kappa(sums: Floats) -> Floats:
        return kappa_from(sums[:, 0], sums[:, 1 : 1 + scale.size], sums[:, 1 + scale.size :], distance)

    return _on_table(truth, labels, groups, scale, lambda t, s: [distance[t, s], one[t], one[s]], kappa)


def _on_table(
    truth: Ints, labels: Ints, groups: Ints, scale: Scale, terms: Callable[[Ints, Ints], list], figure: FromSums
) -> Difference:
    """`terms` gives what an item adds to the sums, from the reference's level and a judge's label."""
    if not len(truth):
        return _undefined(NOTHING_SHARED)
    shape = (scale.size, scale.size + 1, scale.size + 1)
    cells, cell = distinct(np.ravel_multi_index((truth, labels[0] + 1, labels[1] + 1), shape))
    level, first, second = np.unravel_index(cells, shape)
    row, column, shapes = pseudo_items(scale)  # Each is used twice, with the one judge right and then the other.
    level = np.r_[level, row, row]
    sides = [
        np.column_stack(terms(level, said)) for said in (np.r_[first - 1, row, column], np.r_[second - 1, column, row])
    ]
    return _paired(sides[0], sides[1], figure, cell, groups, np.r_[shapes, shapes] / 2)


def _paired(first: Floats, second: Floats, figure: FromSums, pattern: Ints, groups: Ints, shapes: Floats) -> Difference:
    """The interval weighs an item the same for both judges. The p-value swaps their labels at random, by group."""

    def difference(weights: Floats) -> list[Floats]:
        return [figure(weights @ first) - figure(weights @ second)]

    [estimate] = bootstrap(difference, pattern, groups, shapes=shapes, if_undefined=ONE_LEVEL)
    if estimate.value is None:
        return Difference(None, None, Effect(estimate))
    seen = np.bincount(pattern)
    sums, gap = [seen[None] @ terms[: len(seen)] for terms in (first, second)], (second - first)[: len(seen)]
    as_far = 0
    with np.errstate(divide="ignore", invalid="ignore"):
        for swapped in pattern_weights(pattern, groups, coin=True):
            moved = swapped @ gap
            found = np.abs(figure(sums[0] + moved) - figure(sums[1] - moved))
            as_far += int(np.count_nonzero(~(found < abs(estimate.value) * (1 - 1e-9) - 1e-12)))
    p_value = None if estimate.low is None else (1 + as_far) / (1 + DRAWS)
    return Difference(float(figure(sums[0])[0]), float(figure(sums[1])[0]), Effect(estimate, p_value))
