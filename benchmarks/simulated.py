"""Simulated raters, for the benchmarks, the simulations and the tests."""

import numpy as np

from metrics.stats.data import Ratings, Scale


def as_ratings(matrix, kind="nominal", values=None, groups=None):
    """From a rater-by-item matrix of level positions, with −1 for a gap."""
    matrix = np.asarray(matrix)
    rater, item = np.nonzero(matrix >= 0)
    scale = Scale(kind, tuple(range(max(2, matrix.max() + 1)) if values is None else values))
    return Ratings(scale, item, rater, matrix[rater, item], np.arange(matrix.shape[1]) if groups is None else groups)


def guessers(rng, *, raters, items, levels, skill=0.6, gaps=0.0, shares=None):
    """Raters who each give an item's true level with probability `skill`, and otherwise guess."""
    truth, guesses = rng.choice(levels, items, p=shares), rng.choice(levels, (raters, items), p=shares)
    labels = np.where(rng.random((raters, items)) < skill, truth, guesses)
    return np.where(rng.random((raters, items)) < gaps, -1, labels)


def on_five_levels(impressions):
    return np.clip(np.rint(impressions + 2), 0, 4).astype(np.int64)
