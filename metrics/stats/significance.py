"""Tests on the mean of an outcome of +1, 0 or −1, and corrections for many tests."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import comb

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, digamma, gammaln, ndtr, stdtr, xlogy

from metrics.stats.data import Effect, Estimate, Floats, Ints
from metrics.stats.intervals import NO_SPREAD, Z

EXACT_UP_TO = 100
LEVEL = 0.05


def t_test(mean: Floats, variance_of_mean: Floats, freedom: Floats, *, epsilon: float) -> Floats:
    """The lower tail of Student's t. With no variance, p is 0 if the mean is below ε and 1 if not."""
    varies = variance_of_mean > 1e-24
    t = (mean - epsilon) / np.sqrt(np.where(varies, variance_of_mean, 1))
    return np.where(varies, stdtr(freedom, t), np.where(mean < epsilon, 0.0, 1.0))


def null_variance(plus: ArrayLike, minus: ArrayLike, n: int, epsilon: float) -> Floats:
    """The outcome's variance under the likeliest trinomial whose mean is ε."""
    a, b = np.asarray(plus, dtype=np.float64), np.asarray(minus, dtype=np.float64)
    linear = (2 * n - a + b) * epsilon - a - b
    minus_share = (np.sqrt(np.maximum(linear**2 + 8 * n * b * epsilon * (1 - epsilon), 0)) - linear) / (4 * n)
    return np.maximum(2 * minus_share + epsilon * (1 - epsilon), 0)


def score_statistic(plus: ArrayLike, minus: ArrayLike, n: int, epsilon: float) -> Floats:
    """Tango's Z for `plus` outcomes of +1 and `minus` of −1 among `n`."""
    spread = np.sqrt(n * null_variance(plus, minus, n, epsilon))
    z: Floats = np.divide(np.subtract(plus, minus) - n * epsilon, spread, out=np.zeros_like(spread), where=spread > 0)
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


def paired_shares(plus: int, minus: int, n: int) -> Effect:
    """The mean outcome, with Tango's interval and McNemar's exact p-value."""
    value = (plus - minus) / n

    def limit(outside: float) -> float:
        inside = value
        for _ in range(45):
            middle = (inside + outside) / 2
            inside, outside = (
                (middle, outside) if abs(score_statistic(plus, minus, n, middle)) <= Z else (inside, middle)
            )
        return inside

    p_value = min(1.0, 2 * float(bdtr(min(plus, minus), plus + minus, 0.5)))
    return Effect(Estimate(value, limit(-1.0), limit(1.0), n), p_value)


def benjamini_yekutieli(p_values: Floats) -> Floats:
    """Adjusted p-values: rejecting those at or below q holds the false discovery rate at q, under any dependence."""
    return np.minimum(_adjusted_in_rising_order(p_values), 1).take(p_values.argsort().argsort())


def discoveries(p_values: Floats) -> Ints:
    """For each row, how many of its tests Benjamini-Yekutieli rejects. An infinite entry stands for no test."""
    rejected: Ints = (_adjusted_in_rising_order(p_values) <= LEVEL).sum(axis=-1)
    return rejected


def _adjusted_in_rising_order(p_values: Floats) -> Floats:
    tests = np.maximum(np.isfinite(p_values).sum(axis=-1, keepdims=True), 1)
    scaled = np.sort(p_values) * (tests * (digamma(tests + 1) + np.euler_gamma)) / np.arange(1, p_values.shape[-1] + 1)
    adjusted: Floats = np.minimum.accumulate(scaled[..., ::-1], axis=-1)[..., ::-1]
    return adjusted


def holm(p_values: Floats) -> Floats:
    """Adjusted p-values: rejecting those at or below q holds the chance of any false rejection at q."""
    rising, adjusted = p_values.argsort(), np.empty(len(p_values))
    adjusted[rising] = np.maximum.accumulate(p_values[rising] * np.arange(len(p_values), 0, -1))
    return np.minimum(adjusted, 1)


def adjust(effects: Sequence[Effect], method: Callable[[Floats], Floats]) -> list[Effect]:
    """The same effects, with the p-values of those that were tested adjusted as one family."""
    adjusted = iter(method(np.array([effect.p_value for effect in effects if effect.p_value is not None])).tolist())
    return [effect if effect.p_value is None else Effect(effect.estimate, next(adjusted)) for effect in effects]


def without_exception(effect: Effect, inside: int, outside: int) -> Effect:
    """An effect that every item shows alike has no error to test it by.

    It gets Fisher's exact p-value for a clean split between so many independent items inside a group and outside it.
    """
    if effect.estimate.reason != NO_SPREAD or abs(effect.estimate.value or 0) < 1e-9:
        return effect
    return Effect(effect.estimate, min(1.0, 2 / comb(inside + outside, inside)))
