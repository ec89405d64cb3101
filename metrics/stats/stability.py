"""Whether a judge that is asked again says what it said before. Answers are as they are stored, or FAILED."""

import numpy as np
from scipy.special import bdtrc

from metrics.stats.data import FAILED, Effect, Estimate, Floats, Ints, Scale, distinct
from metrics.stats.intervals import wilson
from metrics.stats.replicates import combine_replicates
from metrics.stats.significance import LEVEL, paired_shares


def changed_share(changed: int, n: int, *, tolerance: float) -> Effect:
    """The share of items with another answer. The p-value is for its being above the tolerance."""
    chance = min(1.0, 2 * float(bdtrc(changed - 1, n, tolerance)))
    return Effect(Estimate(changed / n, *wilson(changed / n, n), n), chance)


def combine_answers(item: Ints, replicate: Ints, answer: Ints, *, ordered: bool, items: int) -> Ints:
    """One for each item, as `combine_replicates` gives it. An item with none has FAILED."""
    answers, code = distinct(np.r_[FAILED, answer])
    scale = Scale("ordinal" if ordered else "nominal", tuple(range(len(answers))))
    combined = combine_replicates(item, replicate, code[1:] - 1, scale=scale, items=items)
    return answers.take(np.maximum(combined, FAILED) + 1).astype(np.int64)


def drift_check(before: Ints, now: Ints, gain: Floats, *, has_direction: bool, number: int) -> tuple[Effect, bool]:
    """The share of items that `gain` in nearness to people's answer less the share that lose, and whether it drifted.

    A scale that has a direction is also tested for a shift up or down. The check of each `number` k gets 1/(k(k + 1))
    of the level, so that false alarms stay under 5% however many checks are made.
    """
    shift = (now - before) * ((now >= 0) & (before >= 0))
    tests = [gain, shift] if has_direction else [gain]
    effects = [paired_shares(int((x > 0).sum()), int((x < 0).sum()), len(x)) for x in tests]
    level_of_each = LEVEL / (number * (number + 1)) / len(effects)
    return effects[0], any((x.p_value or 0) <= level_of_each for x in effects)
