"""Agreement between two raters: Cohen's kappa."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array, triu

from metrics.stats import intervals
from metrics.stats.alpha import ONE_LEVEL
from metrics.stats.data import Estimate, Floats, Ints, Ratings, Scale

NOTHING_SHARED = "no items in common"


@dataclass(frozen=True)
class Kappa:
    plain: Estimate
    quadratic: Estimate | None  # on ordered scales only


def cohen_kappa(first: Ints, second: Ints, *, scale: Scale, groups: Ints) -> Kappa:
    """Kappa between two raters, given the level that each chose for every item that both rated."""
    n = len(first)
    cells, cell, seen = np.unique(first * scale.size + second, return_inverse=True, return_counts=True)
    if n == 0 or (len(cells) == 1 and first[0] == second[0]):
        estimates = [Estimate.undefined(ONE_LEVEL if n else NOTHING_SHARED, n=n)] * 2
    else:
        terms = _terms(scale, cells)
        values = [float(row[0]) for row in _kappas(scale, (seen @ terms)[None])]
        if intervals.too_few_groups(groups):
            estimates = [Estimate(value, None, None, n, intervals.FEW_GROUPS) for value in values]
        else:
            sums = np.vstack([block @ terms for block in intervals.pattern_weights(cell, groups, width=len(cells))])
            draws = _kappas(scale, sums + _smoothing_draws(scale))
            estimates = [intervals.from_draws(value, row, n=n) for value, row in zip(values, draws, strict=True)]
    return Kappa(estimates[0], estimates[1] if scale.ordered else None)


def pairwise_kappas(ratings: Ratings, *, most: int) -> tuple[dict[tuple[int, int], Kappa], int]:
    """Kappa for the `most` pairs of people who share the most items, and the number of pairs who share any."""
    if not ratings.item.size:
        return {}, 0
    rated = csr_array((np.ones(len(ratings.item), dtype=np.int64), (ratings.rater, ratings.item)))
    levels = csr_array((ratings.level + 1, (ratings.rater, ratings.item)))
    shared = triu(rated @ rated.T, k=1).tocoo()
    kappas = {}
    for index in np.lexsort((shared.col, shared.row, -shared.data))[:most]:
        pair = int(shared.row[index]), int(shared.col[index])
        first, second = levels[list(pair)].toarray() - 1
        both = (first >= 0) & (second >= 0)
        groups = ratings.groups[: len(both)][both]
        kappas[pair] = cohen_kappa(first[both], second[both], scale=ratings.scale, groups=groups)
    return kappas, int(shared.nnz)


def _distances(scale: Scale) -> tuple[Floats, Floats]:
    return 1 - np.eye(scale.size), np.subtract.outer(scale.unit_values, scale.unit_values) ** 2


def _terms(scale: Scale, cells: Ints) -> Floats:
    """What one item in each cell of the two raters' table adds to the two distances and the two margins."""
    row, column = np.divmod(cells, scale.size)
    one = np.eye(scale.size)
    return np.column_stack([*(distance[row, column] for distance in _distances(scale)), one[row], one[column]])


def _kappas(scale: Scale, sums: Floats) -> list[Floats]:
    rows, columns = np.split(sums[:, 2:], 2, axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return [
            1 - sums[:, index] * rows.sum(axis=1) / ((rows @ distance) * columns).sum(axis=1)
            for index, distance in enumerate(_distances(scale))
        ]


@lru_cache(maxsize=16)
def _smoothing_draws(scale: Scale) -> Floats:
    """The pseudo-items' part of each draw. It depends on the scale alone, so every pair of raters can share it."""
    rng = np.random.default_rng(intervals.SEED + 1)
    sums = np.zeros((intervals.DRAWS, 2 + 2 * scale.size))
    for row, shapes in enumerate(intervals.smoothing(scale)):
        cells = row * scale.size + np.arange(scale.size)
        sums += rng.standard_gamma(shapes, (intervals.DRAWS, scale.size)) @ _terms(scale, cells)
    return sums
