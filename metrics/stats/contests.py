"""The Alt-Test's contests: on each item that a person rated, they and the judge compete to match a panel."""

import numpy as np

from metrics.stats.data import ABSENT, Floats, Ints, Ratings, distinct

TIE = 1e-9

# A contest ends in 0 (the judge wins), 1 (a tie) or 2 (the person wins): one more than the paper's d. Or else:
NOT_HELD = 3


class Contests:
    """All that does not depend on the judge, worked out once. Each array has one entry per contest.

    The panel is the item's other people or, given an `expert`, that one person, who is then not a contestant.
    """

    def __init__(self, ratings: Ratings, *, expert: int | None = None) -> None:
        self.ratings, scale = ratings, ratings.scale
        self.people = int(ratings.rater.max(initial=-1)) + 1
        self.expert, self._self_in_panel = expert, expert is None
        self._panel = ratings if expert is None else ratings.where(ratings.rater == expert)
        others = self._panel.per_item.take(ratings.item) - self._self_in_panel
        held = others > 0 if expert is None else (others > 0) & (ratings.rater != expert)
        kept = slice(None) if held.all() else held
        self.item, self.person, self._own = ratings.item[kept], ratings.rater[kept], ratings.level[kept]
        if scale.ordered:  # Whoever is nearer to the panel's mean has the lower root mean squared error.
            self._values = np.array([*scale.unit_values, np.inf, np.inf])  # FAILED and ABSENT index the last two.
            own = self._values.take(self._own)
            sums = np.bincount(self._panel.item, self._values.take(self._panel.level), len(ratings.groups))
            self._mean = (sums.take(self.item) - own * self._self_in_panel) / others[kept]
            own_loss = np.abs(own - self._mean)
        else:
            self._distance = scale.distance("jaccard" if scale.kind == "sets" else "plain")
            self._to_panel, self._own_row = self._panel.counts @ self._distance, self._own * scale.size
            own_loss = self._to_panel.take(self.item * scale.size + self._own)
        self._below, self._above, self._slot = own_loss - TIE, own_loss + TIE, self.person * 4

    def _loss(self, judge: Ints) -> Floats:
        """How far the judge is from each contest's panel."""
        if self.ratings.scale.ordered:
            loss: Floats = self._values.take(judge).take(self.item)
            loss -= self._mean
            np.abs(loss, out=loss)
            return loss
        level = np.maximum(judge, 0)
        loss = np.where(judge < 0, np.inf, self._to_panel[np.arange(len(judge)), level]).take(self.item)
        if self._self_in_panel:
            loss -= self._distance.take(self._own_row + level.take(self.item))
        return loss

    def ends(self, judge: Ints) -> np.ndarray:
        """How each contest ends, given the judge's label on each item: a level, FAILED (it loses) or ABSENT."""
        loss, absent = self._loss(judge), judge == ABSENT
        ends: np.ndarray = (loss >= self._below).view(np.int8) + (loss > self._above).view(np.int8)
        if np.count_nonzero(absent):
            ends[absent.take(self.item)] = NOT_HELD
        return ends

    def tally(self, ends: np.ndarray) -> Ints:
        """For each person (row), how many contests had each end (column)."""
        return np.bincount(self._slot + ends, minlength=4 * self.people).reshape(-1, 4)

    def class_weights(self, kept: np.ndarray) -> Floats:
        """For the kept contests, weights by which each of a person's classes counts the same.

        A contest's class is the panel's commonest level. One with several is split among them.
        """
        (patterns, pattern), size = self._panel.patterns, self.ratings.scale.size
        shape = (self.people, len(patterns), size)
        kinds, kind = distinct(
            np.ravel_multi_index((self.person[kept], pattern[self.item[kept]], self._own[kept]), shape)
        )
        person, row, own = np.unravel_index(kinds, shape)
        panel = patterns[row]
        panel[np.arange(len(panel)), own] -= self._self_in_panel
        which, level = np.nonzero(panel == panel.max(axis=1, keepdims=True))
        share, person_class = 1 / np.bincount(which)[which], person[which] * size + level
        members = np.bincount(person_class, share * np.bincount(kind)[which])
        return np.bincount(which, share / members[person_class]).astype(np.float64).take(kind)
