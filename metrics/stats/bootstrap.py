"""The smoothed Bayesian bootstrap. Items are collapsed to patterns, so a draw is one weight per pattern."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array

from metrics.stats.data import Estimate, Floats, Ints, Scale, distinct, fingerprints
from metrics.stats.intervals import FEW_GROUPS, NO_SPREAD, too_few_groups

DRAWS = 2000
SEED = 20250119
CELLS_AT_ONCE = 500_000
MOST_UNITS = 2000
MOST_PSEUDO_PAIRS = 400

# From a row of weights per draw to one or more figures, each with a value per draw.
Statistic = Callable[[Floats], list[Floats]]


def bootstrap(
    statistic: Statistic,
    pattern: Ints,
    groups: Ints,
    *,
    shapes: Floats,
    if_undefined: str,
    penalised: bool = False,
    width: int = 0,
    draws: int = DRAWS,
) -> list[Estimate]:
    """Each figure of `statistic` with its interval, given each item's pattern (from 0, with no gaps) and group.

    The weights have a column per pattern, then one per pseudo-item, whose Gamma shapes are `shapes`. Pseudo-items
    count in the estimate itself only if it is `penalised`. `width` is the most numbers that one draw expands to.
    """
    n, seen = len(pattern), np.bincount(pattern)
    with np.errstate(divide="ignore", invalid="ignore"):
        values = [float(figure[0]) for figure in statistic(np.r_[seen, shapes * penalised][None])]
        if too_few_groups(groups) or not np.isfinite(values).any():
            found = [Estimate(value, None, None, n, FEW_GROUPS) for value in values]
        else:
            pseudo, done, blocks = _pseudo_weights(tuple(shapes), draws), 0, []
            for block in pattern_weights(pattern, groups, width=max(width, len(shapes)), draws=draws):
                blocks.append(statistic(np.hstack([block, pseudo[done : done + len(block)]])))
                done += len(block)
            found = [from_draws(value, row, n=n) for value, row in zip(values, np.hstack(blocks), strict=True)]
    return [
        x if np.isfinite(value) else Estimate.undefined(if_undefined, n=n)
        for x, value in zip(found, values, strict=True)
    ]


def pattern_weights(
    pattern: Ints, groups: Ints, *, width: int = 0, draws: int = DRAWS, coin: bool = False
) -> Iterator[Floats]:
    """Blocks with a row per draw and a column per pattern. Each group weighs Gamma(1), or by a `coin` 0 or 1."""
    rng = np.random.default_rng(SEED)
    alike, members = _units(pattern, groups, rng)
    step = max(1, CELLS_AT_ONCE // max(len(alike), int(pattern.max()) + 1, width))
    for start in range(0, draws, step):
        size = (min(step, draws - start), len(alike))
        weights = rng.binomial(alike, 0.5, size).astype(np.float64) if coin else rng.standard_gamma(alike, size)
        yield weights if members is None else (members @ weights.T).T


def _units(pattern: Ints, groups: Ints, rng: np.random.Generator) -> tuple[Ints, csr_array | None]:
    """What is drawn: how many groups of each kind there are, and the patterns (rows) that each kind holds.

    Kinds are in an order that depends on their contents alone. Very many are dealt at random into fewer units.
    """
    if np.bincount(groups).max() == 1:
        return np.bincount(pattern), None
    names, group = distinct(groups)
    contents = fingerprints(group, pattern, len(names))
    _, first, alike = np.unique(contents, return_index=True, return_counts=True)
    if len(alike) <= MOST_UNITS:
        return alike, csr_array((np.ones(len(pattern)), (group, pattern)))[first].T
    unit = np.empty(len(names), dtype=np.int64)
    unit[contents.argsort()] = rng.permutation(len(names)) % MOST_UNITS
    return np.ones(MOST_UNITS, dtype=np.int64), csr_array((np.ones(len(pattern)), (pattern, unit[group])))


def pseudo_items(scale: Scale) -> tuple[Ints, Ints, Floats]:
    """Pairs of levels and their Gamma shapes: one unit of agreement and one of disagreement in all.

    Without them, a sample in perfect agreement would get an interval of no width.
    """
    same = np.arange(scale.size)
    first, second = np.nonzero(same[:, None] != same)
    shapes = 1 / (first - second) ** 2 if scale.ordered else np.ones(len(first))
    if len(first) > MOST_PSEUDO_PAIRS:
        chosen = np.random.default_rng(SEED).choice(len(first), MOST_PSEUDO_PAIRS, p=shapes / shapes.sum())
        first, second, shapes = first[chosen], second[chosen], np.ones(MOST_PSEUDO_PAIRS)
    return np.r_[same, first], np.r_[same, second], np.r_[np.ones(scale.size) / scale.size, shapes / shapes.sum()]


@lru_cache(maxsize=4)
def _pseudo_weights(shapes: tuple[float, ...], draws: int) -> Floats:
    return np.random.default_rng(SEED + 1).standard_gamma(shapes, (draws, len(shapes)))


def from_draws(value: float, draws: Floats, *, n: int) -> Estimate:
    """The middle 95% of the draws, stretched to include the estimate."""
    draws = draws[np.isfinite(draws)]
    low, high = np.quantile(draws, [0.025, 0.975]).tolist() if draws.size else (value, value)
    if high - low < 1e-12:
        return Estimate(value, None, None, n, NO_SPREAD)
    return Estimate(value, min(low, value), max(high, value), n)
