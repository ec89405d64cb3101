"""Whether a person changes as they work. `residuals` are their gaps to the other people, in the order given."""

import numpy as np
from scipy.special import kolmogorov

from metrics.stats.data import Effect, Floats, Ints
from metrics.stats.habits import MIN_RATINGS, slope

BREAK = 20 * 60  # seconds without a label that end a sitting
SHORTEST_SITTING = 5
OVERSHOOT = 0.5826  # Siegmund's correction for a walk in whole steps


def drift(residuals: Floats, groups: Ints) -> tuple[Effect, int]:
    """The later half's mean less the earlier half's, and after how many residuals a change is likeliest.

    The p-value is for a change at any point: the largest cumulative sum, against what a random order would give.
    """
    n = len(residuals)
    if n < MIN_RATINGS:
        return Effect.undefined(f"needs {MIN_RATINGS} shared items labelled here", n=n), 0
    halves = slope((np.arange(n) >= n / 2).astype(np.float64), residuals, groups, if_flat="")
    if halves.p_value is None:
        return halves, 0
    walk = np.abs(np.cumsum(residuals - residuals.mean())) / residuals.std(ddof=1)
    p_value = float(kolmogorov((walk.max() + OVERSHOOT) / np.sqrt(n)))
    return Effect(halves.estimate, p_value), int(walk.round(9).argmax()) + 1


def place_in_sitting(seconds: Floats) -> tuple[Ints, Floats]:
    """For each of a person's rising times: its sitting, and how far through it that was, from 0 to 1."""
    sitting = np.cumsum(np.diff(seconds, prepend=-np.inf) > BREAK) - 1
    sizes = np.bincount(sitting)
    return sitting, (np.arange(len(sitting)) - (sizes.cumsum() - sizes)[sitting]) / np.maximum(sizes - 1, 1)[sitting]


def fatigue(residuals: Floats, sitting: Ints, place: Floats, groups: Ints) -> Effect:
    """The change from the start of a sitting to its end, with each sitting's own mean taken out."""
    kept = np.bincount(sitting)[sitting] >= SHORTEST_SITTING
    residuals, sitting, place = residuals[kept], sitting[kept], place[kept]
    if len(place) < MIN_RATINGS:
        return Effect.undefined(
            f"needs {MIN_RATINGS} shared items in sittings of {SHORTEST_SITTING} or more", n=len(place)
        )
    sizes = np.bincount(sitting)[sitting]
    x, y = (values - np.bincount(sitting, values)[sitting] / sizes for values in (place, residuals))
    return slope(x, y, groups[kept], if_flat="", fitted=int(np.count_nonzero(np.bincount(sitting))))
