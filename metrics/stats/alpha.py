"""Agreement among any number of people: Krippendorff's alpha, and the raw share of agreeing pairs."""

import numpy as np

from metrics.stats.bootstrap import DRAWS, bootstrap, pseudo_items
from metrics.stats.data import NO_OVERLAP, ONE_LEVEL, Estimate, Floats, Ints, Ratings, Scale
from metrics.stats.intervals import mean_share


def alpha(ratings: Ratings, *, distance: Floats | None = None, draws: int = DRAWS) -> Estimate:
    """Krippendorff's alpha over the items with two or more ratings, at the scale's level of measurement.

    Sets are compared by MASI. `distance` replaces the scale's own distance between levels.
    """
    scale = ratings.scale
    patterns, pattern, groups = patterns_with(ratings, at_least=2)
    if not len(pattern):
        return Estimate.undefined(NO_OVERLAP)
    if np.count_nonzero(patterns.sum(axis=0)) == 1:
        return Estimate.undefined(ONE_LEVEL, n=len(pattern))
    pseudo, shapes = pseudo_patterns(scale, raters=float(np.bincount(pattern) @ patterns.sum(axis=1)) / len(pattern))
    patterns = np.vstack([patterns, pseudo])
    raters = patterns.sum(axis=1)
    by_rank = distance is None and scale.kind == "ordinal"
    apart = scale.distance(scale.weighting) if distance is None else distance
    within = ((patterns @ apart) * patterns).sum(axis=1) / (raters - 1)

    def statistic(weights: Floats) -> list[Floats]:
        totals = weights @ patterns
        total = totals.sum(axis=1)
        if by_rank:
            # Over a set of m values, the squared differences of all pairs add up to 2(mΣx² − (Σx)²). The 2 cancels.
            ranks = totals.cumsum(axis=1) - totals / 2 - total[:, None] / 2
            observed = (weights * (raters * (ranks**2 @ patterns.T) - (ranks @ patterns.T) ** 2)) @ (1 / (raters - 1))
            expected = total * (totals * ranks**2).sum(axis=1)
        else:
            observed, expected = weights @ within, ((totals @ apart) * totals).sum(axis=1)
        return [1 - np.maximum(total - 1, 0) * np.maximum(observed, 0) / expected]

    return bootstrap(statistic, pattern, groups, shapes=shapes, if_undefined=ONE_LEVEL, draws=draws)[0]


def raw_agreement(ratings: Ratings) -> Estimate:
    """The chance that two people who labelled the same item chose the same level."""
    patterns, pattern, groups = patterns_with(ratings, at_least=2)
    raters = patterns.sum(axis=1)
    agreeing = (patterns * (patterns - 1)).sum(axis=1) / (raters * (raters - 1))
    return mean_share(agreeing[pattern], groups, if_empty=NO_OVERLAP)


def commonest_split(ratings: Ratings) -> tuple[int, int] | None:
    """The two levels that people most often gave to one and the same item."""
    patterns, pattern = ratings.patterns
    used = (patterns > 0).astype(np.float64)
    together = np.triu(used.T @ (used * np.bincount(pattern)[:, None]), k=1)
    return divmod(int(together.argmax()), ratings.scale.size) if together.any() else None


def patterns_with(ratings: Ratings, *, at_least: int) -> tuple[Floats, Ints, Ints]:
    """The rows of level counts with this many ratings; and the row and the group of each item that has one."""
    patterns, pattern = ratings.patterns
    kept = patterns.sum(axis=1) >= at_least
    items = kept[pattern]
    return patterns[kept], (kept.cumsum() - 1)[pattern[items]], ratings.groups[items]


def pseudo_patterns(scale: Scale, *, raters: float) -> tuple[Floats, Floats]:
    """The level counts and Gamma shapes of a unanimous item for each level, then of items split between two."""
    first, second, shapes = pseudo_items(scale)
    one = np.eye(scale.size)
    return (one[first] + one[second]) * np.where(first == second, raters / 2, 1)[:, None], shapes
