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
    """Each array has an entry per item. A score is `known` with a level on each weighted criterion, or a fatal one."""

    score: Floats
    fatal: Bools
    known: Bools


def combine(parts: Sequence[Part], scored: Sequence[Scored]) -> Combined:
    """The weighted mean of the points, or 0 where any criterion has a fatal level, even one that weighs nothing."""
    points, is_fatal, given = (np.array(column) for column in zip(*scored, strict=True))
    fatal = (is_fatal & given).any(axis=0)
    complete = given[[bool(part.weight or part.fatal.any()) for part in parts]].all(axis=0)
    score = np.average(points, axis=0, weights=[part.weight for part in parts])
    return Combined(np.where(complete & ~fatal, score, 0), fatal, complete | fatal)
