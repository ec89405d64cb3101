"""Agreement among any number of people: Krippendorff's alpha, and the raw share of agreeing pairs."""

import numpy as np

from metrics.stats import intervals
from metrics.stats.data import Estimate, Floats, Ints, Ratings, Scale

NO_OVERLAP = "no item has labels from two people"
ONE_LEVEL = "only one level was used"


def alpha(ratings: Ratings) -> Estimate:
    """Krippendorff's alpha at the scale's level of measurement, over the items with two or more ratings."""
    usable = ratings.per_item >= 2
    counts, groups, scale = ratings.counts[usable], ratings.groups[usable], ratings.scale
    n = len(counts)
    if n == 0:
        return Estimate.undefined(NO_OVERLAP)
    if np.count_nonzero(counts.sum(axis=0)) == 1:
        return Estimate.undefined(ONE_LEVEL, n=n)
    patterns, pattern = _distinct_rows(counts)
    value = float(_weighted_alpha(patterns, np.bincount(pattern)[None].astype(np.float64), scale)[0])
    if intervals.too_few_groups(groups):
        return Estimate(value, None, None, n, intervals.FEW_GROUPS)

    pseudo_items, shapes = _pseudo_items(scale, raters=float(counts.sum()) / n)
    patterns = np.vstack([patterns, pseudo_items])
    rng = np.random.default_rng(intervals.SEED + 1)
    draws = [
        _weighted_alpha(patterns, np.hstack([block, rng.standard_gamma(shapes, (len(block), len(shapes)))]), scale)
        for block in intervals.pattern_weights(pattern, groups, width=len(patterns))
    ]
    return intervals.from_draws(value, np.concatenate(draws), n=n)


def raw_agreement(ratings: Ratings) -> Estimate:
    """The chance that two people who labelled the same item chose the same level."""
    usable = ratings.per_item >= 2
    counts, raters = ratings.counts[usable], ratings.per_item[usable]
    agreeing = (counts * (counts - 1)).sum(axis=1) / (raters * (raters - 1))
    return intervals.mean_share(agreeing, ratings.groups[usable], if_empty=NO_OVERLAP)


def commonest_split(ratings: Ratings) -> tuple[int, int] | None:
    """The two levels that people most often gave to one and the same item."""
    used = (ratings.counts > 0).astype(np.float64)
    together = np.triu(used.T @ used, k=1)
    return divmod(int(together.argmax()), ratings.scale.size) if together.any() else None


def _distinct_rows(counts: Ints) -> tuple[Floats, Ints]:
    base, size = int(counts.max()) + 1, counts.shape[1]
    if base**size < 2**63:  # Sorting one integer per row is far quicker than sorting rows.
        _, first, pattern = np.unique(counts @ base ** np.arange(size), return_index=True, return_inverse=True)
    else:
        _, first, pattern = np.unique(counts, axis=0, return_index=True, return_inverse=True)
    return counts[first].astype(np.float64), pattern.ravel()


def _pseudo_items(scale: Scale, *, raters: float) -> tuple[Floats, Floats]:
    """A unanimous item for each level and a split one for each pair of levels, with their Gamma shapes."""
    one, shapes = np.eye(scale.size), intervals.smoothing(scale)
    lower, upper = np.triu_indices(scale.size, k=1)
    return np.vstack([one * raters, one[lower] + one[upper]]), np.append(shapes.diagonal(), 2 * shapes[lower, upper])


def _weighted_alpha(patterns: Floats, weights: Floats, scale: Scale) -> Floats:
    """Alpha for each row of `weights`, which says how much each row of level counts in `patterns` weighs."""
    raters = patterns.sum(axis=1)
    totals = weights @ patterns
    total = totals.sum(axis=1)
    weights = weights / (raters - 1)
    if scale.ordered:
        # Over a set of m values, the squared differences of all pairs add up to 2(mΣx² − (Σx)²). The 2 cancels.
        values = totals.cumsum(axis=1) - totals / 2 if scale.kind == "ordinal" else scale.unit_values[None]
        values = values - (totals * values).sum(axis=1, keepdims=True) / total[:, None]
        observed = (weights * (raters * (values**2 @ patterns.T) - (values @ patterns.T) ** 2)).sum(axis=1)
        expected = total * (totals * values**2).sum(axis=1)
    else:
        observed = weights @ (raters**2 - (patterns**2).sum(axis=1))
        expected = total**2 - (totals**2).sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        result: Floats = 1 - np.maximum(total - 1, 0) * np.maximum(observed, 0) / expected
    return result
