"""Fleiss' kappa and Gwet's AC, which share their observed agreement and differ in what they put down to chance."""

from dataclasses import dataclass, replace

import numpy as np

from metrics.stats.alpha import patterns_with, pseudo_patterns
from metrics.stats.bootstrap import bootstrap
from metrics.stats.data import NO_OVERLAP, ONE_LEVEL, Estimate, Floats, Ratings, Weighting


@dataclass(frozen=True)
class FleissAndGwet:
    fleiss: Estimate
    gwet: Estimate  # AC1 with plain weights, else AC2


def fleiss_and_gwet(ratings: Ratings, weighting: Weighting = "plain") -> FleissAndGwet:
    """Items with one rating count towards the levels' shares, but not towards agreement or `n`."""
    size, shared = ratings.scale.size, ratings.per_item[ratings.per_item >= 2]
    if not len(shared):
        return FleissAndGwet(Estimate.undefined(NO_OVERLAP), Estimate.undefined(NO_OVERLAP))
    distance = ratings.scale.distance(weighting)
    patterns, pattern, groups = patterns_with(ratings, at_least=1)
    pseudo, shapes = pseudo_patterns(ratings.scale, raters=float(shared.mean()))
    patterns = np.vstack([patterns, pseudo])
    raters = patterns.sum(axis=1)
    apart = ((patterns @ distance) * patterns).sum(axis=1) / np.maximum(raters * (raters - 1), 1)
    terms = np.column_stack([apart, raters >= 2, patterns / raters[:, None]])
    terms[len(terms) - len(pseudo) + size :] *= 2 / shared.mean()  # A split pseudo-item has only two ratings.

    def statistic(weights: Floats) -> list[Floats]:
        sums = weights @ terms
        observed, shares = sums[:, 0] / sums[:, 1], sums[:, 2:] / sums[:, 2:].sum(axis=1, keepdims=True)
        chance = (1 - distance).sum() * (shares * (1 - shares)).sum(axis=1) / (size * (size - 1))
        return [1 - observed / ((shares @ distance) * shares).sum(axis=1), 1 - observed / (1 - chance)]

    found = bootstrap(statistic, pattern, groups, shapes=shapes, if_undefined=ONE_LEVEL)
    return FleissAndGwet(*(replace(estimate, n=len(shared)) for estimate in found))
