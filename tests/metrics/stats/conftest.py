import json

import numpy as np
import pytest

from metrics.stats.data import Ratings, Scale


@pytest.fixture
def as_ratings():
    """From a rater-by-item matrix of level positions, with −1 for a gap."""

    def convert(matrix, kind="nominal", values=None, groups=None):
        matrix = np.asarray(matrix)
        rater, item = np.nonzero(matrix >= 0)
        scale = Scale(kind, tuple(range(max(2, matrix.max() + 1)) if values is None else values))
        return Ratings(
            scale, item, rater, matrix[rater, item], np.arange(matrix.shape[1]) if groups is None else groups
        )

    return convert


@pytest.fixture
def simulate():
    """Simulated raters who each give an item's true level with probability `skill`, and otherwise guess."""

    def matrix(rng, *, raters, items, levels, skill=0.6, gaps=0.0):
        truth, guesses = rng.integers(levels, size=items), rng.integers(levels, size=(raters, items))
        labels = np.where(rng.random((raters, items)) < skill, truth, guesses)
        return np.where(rng.random((raters, items)) < gaps, -1, labels)

    return matrix


@pytest.fixture
def textbook(studies):
    return {case["name"]: case for case in json.loads((studies / "textbook.json").read_text())["cases"]}
