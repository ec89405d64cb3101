"""95% intervals from formulas, which respect item groups: Wilson's for shares, the jackknife's for effects."""

from collections.abc import Callable
from math import sqrt

import numpy as np
from scipy.special import stdtr, stdtrit

from metrics.stats.data import Bools, Effect, Estimate, Floats, Ints, distinct

Z = 1.959963984540054
MIN_GROUPS = 10
FEW_GROUPS = f"no interval: the items come from fewer than {MIN_GROUPS} groups"
NO_SPREAD = "no interval: every item gave the same result"


def too_few_groups(groups: Ints) -> bool:
    """Whether items share groups, and the groups are too few to show how much they vary."""
    return int(np.count_nonzero(np.bincount(groups))) < min(MIN_GROUPS, len(groups))


def wilson(share: float, n: float) -> tuple[float, float]:
    centre, spread = share * n + Z**2 / 2, Z * sqrt(n * share * (1 - share) + Z**2 / 4)
    return max(0.0, min(share, (centre - spread) / (n + Z**2))), min(1.0, max(share, (centre + spread) / (n + Z**2)))


def mean_share(values: Floats | Bools, groups: Ints, *, weights: Floats | None = None, if_empty: str) -> Estimate:
    """The mean of one value from 0 to 1 per item, with Wilson's interval on the effective number of items.

    That number is larger than n as far as the values lie between 0 and 1, and smaller as far as the items of a group
    move together. With no variation to measure that from, they are taken to move as one.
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
    if (most := share * (1 - share)) > 1e-12:  # the variance of values that are all 0 or 1, of which two are added
        effective *= most * (n + 2) / (n * (weights * (values - share) ** 2).sum() / total + 2 * most)
    sizes = np.bincount(groups, weights)
    count = np.count_nonzero(sizes)
    if count < n:
        variance = (np.bincount(groups, weights * (values - share)) ** 2).sum() / total**2 * count / (count - 1)
        if np.ptp(values.astype(np.float64)) == 0:
            effective = total**2 / (sizes**2).sum()
        elif variance > 0:
            effective = min(effective, share * (1 - share) / variance)
    return Estimate(share, *wilson(share, float(effective)), n)


def design_effect(residuals: Floats, groups: Ints) -> float:
    """How many items are worth one independent item, given each one's distance from its expected value."""
    sizes = np.bincount(groups).astype(np.float64)
    count, alone = np.count_nonzero(sizes), float(residuals @ residuals)
    if count == len(groups):
        return 1.0
    if alone < 1e-18 or count == 1:
        return float(sizes @ sizes / len(groups))
    return max(1.0, float((np.bincount(groups, residuals) ** 2).sum() / alone * count / (count - 1)))


def t_effect(value: float, error: float, *, groups: int, n: int) -> Effect:
    """An effect with Student's interval and p-value, from its standard error over this many groups."""
    if groups < MIN_GROUPS:
        return Effect(Estimate(value, None, None, n, FEW_GROUPS))
    if not 1e-9 < error < np.inf:
        return Effect(Estimate(value, None, None, n, NO_SPREAD))
    reach = float(stdtrit(groups - 1, 0.975)) * error
    return Effect(Estimate(value, value - reach, value + reach, n), float(2 * stdtr(groups - 1, -abs(value) / error)))


def jackknife(
    statistic: Callable[[Floats], Floats], terms: Floats, groups: Ints, *, if_undefined: str, fitted: int = 0
) -> Effect:
    """The effect that `statistic` works out from each row of means of `terms`, which has one row per item.

    Its error comes from leaving out each group in turn, and allows for any means `fitted` to the terms beforehand.
    """
    n, terms = len(terms), np.asfortranarray(terms)  # Statistics work on columns.
    total, sums, sizes = terms.sum(axis=0), terms, np.ones(n, dtype=np.int64)
    if len((found := distinct(groups))[0]) < n:
        sizes = np.bincount(found[1])
        sums = np.add.reduceat(terms[found[1].argsort(kind="stable")], sizes.cumsum() - sizes)
    with np.errstate(all="ignore"):
        value = float(statistic(total[None] / n)[0])
        without = statistic((total - sums) / (n - sizes)[:, None])
        error = float(np.sqrt((len(sizes) - 1) * without.var() * n / (n - fitted)))
    if not np.isfinite(value):
        return Effect.undefined(if_undefined, n=n)
    return t_effect(value, error, groups=len(sizes), n=n)
