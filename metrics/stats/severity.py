"""How much higher each person scores than the others do on the same items: score = item's effect + rater's effect."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from metrics.stats.data import Effect, Floats, Ints
from metrics.stats.intervals import t_effect


@dataclass(frozen=True)
class Severity:
    """Each has an entry per rater. Effects add up to 0 within a `circle`: people who are linked by shared items."""

    offsets: Floats
    effects: list[Effect]
    circle: Ints


def severity(item: Ints, rater: Ints, score: Floats, groups: Ints) -> Severity:
    """Least squares, with cluster-robust errors. Every item must have two or more scores."""
    per_item = np.bincount(item)[item]

    def within_item(values: Floats) -> Floats:
        return values - np.bincount(item, values)[item] / per_item

    rated = csr_array((per_item**-0.5, (rater, item)))
    given, shared = np.bincount(rater), (rated @ rated.T).toarray()
    circle = connected_components(shared, directed=False)[1]
    together = (circle[:, None] == circle) / np.bincount(circle)[circle]
    inverse = np.linalg.inv(np.diag(given) - shared + together) - together
    offsets = inverse @ np.bincount(rater, within_item(score))
    # The fit follows a person's own scores most closely when they gave few, so their residuals are too small.
    residuals = within_item(score - offsets[rater]) / np.sqrt(1 - 1 / np.maximum(given, 2))[rater]
    by_group = csr_array((residuals, (rater, groups[item])))
    errors = np.sqrt(np.maximum(((inverse @ (by_group @ by_group.T).toarray()) * inverse).sum(axis=1), 0))
    spans = np.diff(by_group.indptr)
    effects = [
        t_effect(offset, error, groups=span, n=n)
        for offset, error, span, n in zip(*(x.tolist() for x in (offsets, errors, spans, given)), strict=True)
    ]
    return Severity(offsets, effects, circle)
