"""How far apart the raters of each item are."""

import numpy as np

from metrics.stats.data import Floats, Ints


def widest_gaps(counts: Ints, distance: Floats) -> Floats:
    """For each row of level counts, the greatest distance between two levels that were both used."""
    used = counts > 0
    gaps = np.zeros(len(counts))
    for level in range(len(distance)):
        rows = used[:, level]
        gaps[rows] = np.maximum(gaps[rows], (used[rows] * distance[level]).max(axis=1))
    return gaps


def mean_gaps(counts: Ints, distance: Floats) -> Floats:
    """For each row of level counts, the mean distance between two different raters."""
    raters = counts.sum(axis=1)
    gaps: Floats = ((counts @ distance) * counts).sum(axis=1) / np.maximum(raters * (raters - 1), 1)
    return gaps
