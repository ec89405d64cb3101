"""Two raters' labels on the same items, as the cells of their table."""

import numpy as np

from metrics.stats.bootstrap import Statistic, bootstrap, pseudo_items
from metrics.stats.data import NOTHING_SHARED, Estimate, Floats, Ints, Scale, distinct


class Table:
    """`row` and `column` give the two levels of each cell that occurs, then of each pseudo-item.

    The second rater may have one more level than the scale, which stands for a failure.
    """

    def __init__(self, first: Ints, second: Ints, *, scale: Scale, groups: Ints) -> None:
        cells, self._cell = distinct(first * (scale.size + 1) + second)
        row, column, self._shapes = pseudo_items(scale)
        self.row, self.column = np.r_[cells // (scale.size + 1), row], np.r_[cells % (scale.size + 1), column]
        self._groups, self._size = groups, scale.size

    def margins(self, weights: Floats) -> tuple[Floats, Floats]:
        """For each draw, the weight of each level: by the first rater, and by the second."""
        one = np.eye(self._size + 1, self._size)
        return weights @ one[self.row], weights @ one[self.column]

    def estimate(self, statistic: Statistic, *, figures: int, if_undefined: str) -> list[Estimate]:
        if not len(self._cell):
            return [Estimate.undefined(NOTHING_SHARED)] * figures
        return bootstrap(statistic, self._cell, self._groups, shapes=self._shapes, if_undefined=if_undefined)


def cross_counts(first: Ints, second: Ints, shape: tuple[int, int]) -> Ints:
    return np.bincount(first * shape[1] + second, minlength=shape[0] * shape[1]).reshape(shape)
