"""One score per item from several criteria. A fatal level is never averaged away."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from metrics.stats.data import Bools, Floats, Ints

Scored = tuple[Floats, Bools, Bools]  # for each item: its points, whether its level is fatal, whether it has one


@dataclass(frozen=True)
class Part:
    """One criterion. Each array has an entry per level."""

    points: Floats  # from 0 to 1
    fatal: Bools
    weight: float

    def of(self, labels: Ints) -> Scored:
        level = np.maximum(labels, 0)
        return self.points[level], self.fatal[level], labels >= 0


@dataclass(frozen=True)
class Combined:
    """Each array has an entry per item. A score is `known` with an answer on each criterion that bears on it."""

    score: Floats
    fatal: Bools
    known: Bools


def combine(parts: Sequence[Part], scored: Sequence[Scored], answered: Sequence[Bools] | None = None) -> Combined:
    """The weighted mean of the points, or 0 where any criterion has a fatal level, even one that weighs nothing.

    A criterion that is `answered` without a level does not apply, and the mean is over the others. A fatal item is
    known no sooner than any other, or the known ones would be the worse ones.
    """
    points, is_fatal, given = (np.array(column) for column in zip(*scored, strict=True))
    fatal, weights = (is_fatal & given).any(axis=0), np.array([[part.weight] for part in parts]) * given
    bearing = [bool(part.weight or part.fatal.any()) for part in parts]
    known = np.array(given if answered is None else answered)[bearing].all(axis=0) & (weights.any(axis=0) | fatal)
    score = (points * weights).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-12)
    return Combined(np.where(known & ~fatal, score, 0), fatal, known)
