"""How many items an aim needs. Each answer takes the labels so far as typical of those to come."""

from bisect import bisect_left
from math import ceil, log, sqrt

import numpy as np
from scipy.special import ndtri

from metrics.stats.alt_test import MIN_ITEMS, AltTest
from metrics.stats.data import Estimate
from metrics.stats.intervals import Z, wilson
from metrics.stats.significance import LEVEL, null_variance

POWER = 0.8


def for_share(share: float, *, margin: float) -> int:
    """The fewest independent items with which Wilson's interval reaches no more than `margin` to either side."""

    def narrow_enough(n: int) -> bool:
        low, high = wilson(share, n)
        return high - low <= 2 * margin

    return 1 + bisect_left(range(1, ceil((Z / margin) ** 2) + 2), True, key=narrow_enough)


def for_width(pilot: Estimate, *, margin: float) -> int | None:
    """The items with which the pilot's interval shrinks to `margin` on either side, if it has an interval."""
    return None if pilot.width is None else ceil(pilot.n * (pilot.width / (2 * margin)) ** 2)


def for_flawless_run(error_rate: float) -> int:
    """The items without one error that show the error rate to be below this."""
    return ceil(log(LEVEL) / log(1 - error_rate))


def for_difference(difference: float, *, discordant: float, power: float = POWER) -> int | None:
    """The items that show a difference in accuracy, given the share on which just one of two judges is right."""
    if difference == 0:
        return None
    return ceil(
        (Z * sqrt(discordant) + float(ndtri(power)) * sqrt(max(discordant - difference**2, 0))) ** 2 / difference**2
    )


def for_alt_test(test: AltTest, *, epsilon: float, power: float = POWER) -> int | None:
    """The items, shared among the people as they are now, with which the judge has this chance to pass.

    None if it is too far behind for any number. The t-test, the exact test and the allowance for groups all have to
    pass, so the largest of their variances counts.
    """
    people, half = len(test.n), ceil(len(test.n) / 2)
    z_level = -ndtri(half * LEVEL / (people * (1 / np.arange(1, people + 1)).sum()))
    counts = zip(test.human_better, test.judge_better, test.n, strict=True)
    at_epsilon = np.array([null_variance(a, b, n, epsilon) for a, b, n in counts])
    variance = np.maximum(test.variance, test.by_group[1] * test.n)
    spread = z_level * np.sqrt(np.maximum(variance, at_epsilon)) + ndtri(power) * np.sqrt(variance)
    ahead = test.mean < epsilon - 1e-9
    if ahead.sum() < half:
        return None
    each = np.maximum(MIN_ITEMS, (spread[ahead] / (epsilon - test.mean[ahead])) ** 2)
    return ceil(len(test.by_item()[0]) * float(np.sort(each / test.n[ahead])[half - 1]) - 1e-9)


def is_out_of_reach(test: AltTest, *, epsilon: float) -> bool:
    """Whether the judge trails too many people by more than ε, beyond what chance could explain."""
    error = np.sqrt(np.maximum(test.variance / test.n, test.by_group[1]))
    return bool(np.count_nonzero(test.mean - Z * error < epsilon) < len(test.n) / 2)
