"""One-sided tests that the mean of an outcome of +1, 0 or −1 is below ε, and their correction for many tests."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, ndtr, stdtr, xlogy

from metrics.stats.data import Floats

EXACT_UP_TO = 100


def t_test(mean: Floats, variance_of_mean: Floats, freedom: Floats, *, epsilon: float) -> Floats:
    """The lower tail of Student's t. With no variance, p is 0 if the mean is below ε and 1 if not."""
    varies = variance_of_mean > 1e-24
    t = (mean - epsilon) / np.sqrt(np.where(varies, variance_of_mean, 1))
    return np.where(varies, stdtr(freedom, t), np.where(mean < epsilon, 0.0, 1.0))


def score_statistic(plus: ArrayLike, minus: ArrayLike, n: int, epsilon: float) -> Floats:
    """Tango's Z for `plus` outcomes of +1 and `minus` of −1 among `n`."""
    a, b = np.asarray(plus, dtype=np.float64), np.asarray(minus, dtype=np.float64)
    linear = (2 * n - a + b) * epsilon - a - b
    minus_share = (np.sqrt(linear**2 + 8 * n * b * epsilon * (1 - epsilon)) - linear) / (4 * n)
    spread = np.sqrt(n * (2 * minus_share + epsilon * (1 - epsilon)))
    z: Floats = np.divide(a - b - n * epsilon, spread, out=np.zeros_like(spread), where=spread > 0)
    return z


@lru_cache(maxsize=4096)
def exact_test(plus: int, minus: int, n: int, epsilon: float) -> float:
    """The chance of a Z this low under the least favourable trinomial whose mean is ε; Φ(Z) for large n."""
    observed = score_statistic(plus, minus, n, epsilon)
    if n > EXACT_UP_TO:
        return float(ndtr(observed))
    a, b = np.nonzero(np.add.outer(np.arange(n + 1), np.arange(n + 1)) <= n)
    as_low = score_statistic(a, b, n, epsilon) <= observed + 1e-9
    outcomes = a[as_low], b[as_low], n - a[as_low] - b[as_low]
    v = np.linspace(0, (1 - epsilon) / 2, 201)[:, None]
    chances = v + epsilon, v, np.maximum(1 - 2 * v - epsilon, 0)
    log_p = gammaln(n + 1) + sum(xlogy(k, p) - gammaln(k + 1) for k, p in zip(outcomes, chances, strict=True))
    return min(1.0, float(np.exp(log_p).sum(axis=1).max()))


def benjamini_yekutieli(p_values: Floats) -> Floats:
    """Adjusted p-values: rejecting those at or below q holds the false discovery rate at q, under any dependence."""
    order = np.argsort(p_values)
    ranks = np.arange(1, len(order) + 1)
    scaled = p_values[order] * len(order) * (1 / ranks).sum() / ranks
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(1, np.minimum.accumulate(scaled[::-1])[::-1])
    return adjusted
