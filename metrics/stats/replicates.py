"""One label per item from a judge's repeated runs."""

import numpy as np

from metrics.stats.data import ABSENT, FAILED, Ints, Scale


def combine_replicates(item: Ints, replicate: Ints, level: Ints, *, scale: Scale, items: int) -> Ints:
    """The median on an ordered scale (the lower of two middles), else the commonest (the earliest of a tie).

    Failed replicates are ignored, unless they are the majority: then the label is FAILED.
    """
    labels = np.full(items, ABSENT)
    attempts = np.bincount(item, minlength=items)
    if attempts.max(initial=0) <= 1:
        labels[item] = level
        return labels
    scored = level != FAILED
    cell = item[scored] * scale.size + level[scored]
    counts = np.bincount(cell, minlength=items * scale.size).reshape(items, scale.size)
    total = counts.sum(axis=1)
    if scale.ordered:
        chosen = (2 * counts.cumsum(axis=1) >= total[:, None]).argmax(axis=1)
    else:
        never = np.iinfo(np.int64).max
        first_seen = np.full(counts.size, never)
        np.minimum.at(first_seen, cell, replicate[scored])
        commonest = counts == counts.max(axis=1, keepdims=True)
        chosen = np.where(commonest, first_seen.reshape(counts.shape), never).argmin(axis=1)
    return np.where(attempts == 0, labels, np.where(2 * total < attempts, FAILED, chosen))
