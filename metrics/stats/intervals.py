"""95% intervals that respect item groups: Wilson's for shares, a Bayesian bootstrap for the rest."""

from collections.abc import Iterator
from math import sqrt

import numpy as np
from scipy.sparse import csr_array

from metrics.stats.data import Bools, Estimate, Floats, Ints, Scale

Z = 1.959963984540054
DRAWS = 2000
SEED = 20250119
MIN_GROUPS = 10
FEW_GROUPS = f"no interval: the items come from fewer than {MIN_GROUPS} groups"
CELLS_AT_ONCE = 2_000_000


def too_few_groups(groups: Ints) -> bool:
    """Whether items share groups, and the groups are too few to show how much they vary."""
    return int(np.count_nonzero(np.bincount(groups))) < min(MIN_GROUPS, len(groups))


def wilson(share: float, n: float) -> tuple[float, float]:
    centre, spread = share * n + Z**2 / 2, Z * sqrt(n * share * (1 - share) + Z**2 / 4)
    return max(0.0, min(share, (centre - spread) / (n + Z**2))), min(1.0, max(share, (centre + spread) / (n + Z**2)))


def mean_share(values: Floats | Bools, groups: Ints, *, weights: Floats | None = None, if_empty: str) -> Estimate:
    """The mean of one value from 0 to 1 per item, with Wilson's interval on the effective number of items.

    That number is smaller than n as far as the items of a group move together. With no variation to
    measure that from, they are taken to move as one.
    """
    n = len(values)
    if n == 0:
        return Estimate.undefined(if_empty)
    weights = np.ones(n) if weights is None else weights
    total = weights.sum()
    share = min(1.0, float((weights * values).sum() / total))
    if too_few_groups(groups):
        return Estimate(share, None, None, n, FEW_GROUPS)
    effective = total**2 / (weights**2).sum()
    sizes = np.bincount(groups, weights)
    count = np.count_nonzero(sizes)
    if count < n:
        variance = (np.bincount(groups, weights * (values - share)) ** 2).sum() / total**2 * count / (count - 1)
        if np.ptp(values.astype(np.float64)) == 0:
            effective = total**2 / (sizes**2).sum()
        elif variance > 0:
            effective = min(effective, share * (1 - share) / variance)
    return Estimate(share, *wilson(share, float(effective)), n)


def pattern_weights(pattern: Ints, groups: Ints, *, width: int) -> Iterator[Floats]:
    """Bootstrap draws, in blocks: one row per draw, one column per pattern, given each item's pattern and group.

    Each group weighs Gamma(1). Groups that hold the same patterns are drawn as one Gamma(count), in an order
    that depends on their contents alone. `width` is the most columns that the caller derives from a row.
    """
    rng = np.random.default_rng(SEED)
    patterns = int(pattern.max()) + 1
    group_ids, group = np.unique(groups, return_inverse=True)
    contents = np.zeros(len(group_ids), dtype=np.uint64)
    np.add.at(contents, group, rng.integers(2**64, size=patterns, dtype=np.uint64)[pattern])
    _, first, alike = np.unique(contents, return_index=True, return_counts=True)
    members = csr_array((np.ones(len(pattern)), (group, pattern)))[first].T
    step = max(1, CELLS_AT_ONCE // max(len(first), patterns, width))
    for start in range(0, DRAWS, step):
        yield (members @ rng.standard_gamma(alike, size=(min(step, DRAWS - start), len(alike))).T).T


def smoothing(scale: Scale) -> Floats:
    """The Gamma shape of the pseudo-item for each pair of levels: one unit of agreement and one of disagreement.

    Without them, a sample in perfect agreement would get an interval of no width.
    """
    apart = np.abs(np.subtract.outer(np.arange(scale.size), np.arange(scale.size))).astype(np.float64)
    shape = np.divide(1, apart**2, out=np.zeros_like(apart), where=apart > 0) if scale.ordered else np.sign(apart)
    shapes: Floats = shape / shape.sum() + np.eye(scale.size) / scale.size
    return shapes


def from_draws(value: float, draws: Floats, *, n: int) -> Estimate:
    low, high = np.quantile(draws[np.isfinite(draws)], [0.025, 0.975])
    return Estimate(value, min(float(low), value), max(float(high), value), n)
