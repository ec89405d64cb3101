"""One score per item from several criteria. A fatal level is never averaged away."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from metrics.stats.data import Bools, Floats, Ints


@dataclass(frozen=True)
class Part:
    """One criterion. Each array has an entry per level."""

    points: Floats  # from 0 to 1
    fatal: Bools
    weight: float


@dataclass(frozen=True)
class Combined:
    """Each array has an entry per item. A score is `known` with a level on each weighted criterion, or a fatal one."""

    score: Floats
    fatal: Bools
    known: Bools


def combine(parts: Sequence[Part], labels: Sequence[Ints]) -> Combined:
    """The weighted mean of the points, or 0 where any criterion has a fatal level, even one that weighs nothing."""
    pairs = list(zip(parts, labels, strict=True))
    fatal = np.any([(said >= 0) & part.fatal[np.maximum(said, 0)] for part, said in pairs], axis=0)
    complete = np.all([said >= 0 for part, said in pairs if part.weight or part.fatal.any()], axis=0)
    points = [part.points[np.maximum(said, 0)] for part, said in pairs]
    score = np.average(points, axis=0, weights=[part.weight for part in parts])
    return Combined(np.where(complete & ~fatal, score, 0), fatal, complete | fatal)
