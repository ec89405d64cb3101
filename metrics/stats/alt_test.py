"""The Alternative Annotator Test (Calderon, Reichart and Dror, ACL 2025, arXiv 2501.10970).

Each person is left out in turn. On each of their items, they and the judge compete to match the other people.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from metrics.stats import intervals
from metrics.stats.data import ABSENT, FAILED, Estimate, Floats, Ints, Ratings
from metrics.stats.significance import benjamini_yekutieli, exact_test, t_test

MIN_ITEMS = 30
FALSE_DISCOVERY_RATE = 0.05
TIE = 1e-9


@dataclass(frozen=True)
class Outcome:
    """The share of tested people whom the judge beats, given its handicap ε. Half or more is a pass."""

    winning_rate: float
    passed: bool

    @classmethod
    def of(cls, p_values: Floats) -> "Outcome":
        rate = float((benjamini_yekutieli(p_values) <= FALSE_DISCOVERY_RATE).mean())
        return cls(rate, rate >= 0.5)


@dataclass(frozen=True)
class Annotator:
    n: int
    judge_better: int
    ties: int
    human_better: int
    p_value: float
    adjusted_p_value: float
    rejected: bool
    no_variance: bool


@dataclass(frozen=True)
class Balanced:
    winning_rate: float
    passed: bool
    advantage_probability: float
    smallest_effective_n: float


class AltTest:
    """One judge against the people. `judge` holds one label per item: a level, FAILED or ABSENT.

    The judge loses each item on which it failed. Items that it never attempted are left out, as are those with
    fewer than two ratings. If `tested` is empty there is no result, and `lacking` says how far each person is short.
    """

    def __init__(self, ratings: Ratings, judge: Ints, *, epsilon: float) -> None:
        self.ratings, self.epsilon = ratings, epsilon
        kept = ((ratings.per_item >= 2) & (judge != ABSENT))[ratings.item]
        active = np.bincount(ratings.rater) > 0
        items_each = np.bincount(ratings.rater[kept], minlength=len(active))
        eligible = items_each >= MIN_ITEMS
        self.tested: list[int] = np.flatnonzero(eligible).tolist()
        self.lacking = {int(j): MIN_ITEMS - int(items_each[j]) for j in np.flatnonzero(active & ~eligible)}

        # One entry per contest, that is, per tested person and item.
        kept &= eligible[ratings.rater]
        self._item, self._own = ratings.item[kept], ratings.level[kept]
        self._person = (eligible.cumsum() - 1)[ratings.rater[kept]]
        self._lead = _persons_lead(ratings, self._item, own=self._own, judge=judge[self._item])
        tally = np.bincount(self._person * 3 + self._lead + 1, minlength=3 * len(self.tested)).reshape(-1, 3)
        self._judge_better, self._ties, self._human_better = tally.T
        self._n = items_each[eligible]
        self._mean = (self._human_better - self._judge_better) / self._n

    @cached_property
    def _variance(self) -> Floats:
        variance: Floats = (self._human_better + self._judge_better - self._n * self._mean**2) / (self._n - 1)
        return variance

    @cached_property
    def _p_values(self) -> Floats:
        return t_test(self._mean, self._variance / self._n, (self._n - 1).astype(np.float64), epsilon=self.epsilon)

    def outcome(self) -> Outcome:
        """The paper's result."""
        return Outcome.of(self._p_values)

    def annotators(self) -> dict[int, Annotator]:
        adjusted = benjamini_yekutieli(self._p_values)
        columns = (self._n, self._judge_better, self._ties, self._human_better, self._p_values, adjusted)
        flags = (adjusted <= FALSE_DISCOVERY_RATE, self._variance == 0)
        rows = zip(*(column.tolist() for column in (*columns, *flags)), strict=True)
        return {rater: Annotator(*row) for rater, row in zip(self.tested, rows, strict=True)}

    def advantage(self) -> Estimate:
        """The chance that the judge does at least as well as a person, averaged over the people."""
        weight = 1 / self._n[self._person]
        total, won = np.bincount(self._item, weight), np.bincount(self._item, weight * (self._lead < 1))
        items = np.flatnonzero(total)
        groups = self.ratings.groups[items]
        return intervals.mean_share(
            won[items] / total[items], groups, weights=total[items].astype(np.float64), if_empty="too few items"
        )

    def exact(self) -> Outcome:
        """The same with exact p-values, because the t-test is too generous when most items are ties."""
        counts = zip(self._human_better.tolist(), self._judge_better.tolist(), self._n.tolist(), strict=True)
        return Outcome.of(np.array([exact_test(a, b, n, self.epsilon) for a, b, n in counts]))

    @cached_property
    def _cells(self) -> tuple[Ints, Ints]:
        """For each pairing of a person and a group, the person; and for each contest, its pairing."""
        stride = int(self.ratings.groups.max()) + 1
        cells, cell = np.unique(self._person * stride + self.ratings.groups[self._item], return_inverse=True)
        return cells // stride, cell

    def groups(self) -> int:
        """The number of groups that at least half of the tested people's items span."""
        return int(np.quantile(np.bincount(self._cells[0]), 0.5, method="higher"))

    def clustered(self) -> Outcome | None:
        """The same with cluster-robust errors, or None if nobody has two items of one group."""
        person, cell = self._cells
        if len(person) == len(cell):
            return None
        residuals = np.bincount(cell, self._lead - self._mean[self._person])
        groups = np.bincount(person)
        freedom = np.maximum(groups - 1.0, 1)
        variance = np.bincount(person, residuals**2) / self._n**2 * groups / freedom
        p_values = t_test(self._mean, variance, freedom, epsilon=self.epsilon)
        return Outcome.of(np.where(groups >= intervals.MIN_GROUPS, p_values, 1.0))

    def balanced(self) -> Balanced:
        """The same with each class weighing equally. An item's class is the other people's commonest level."""
        others = self.ratings.counts[self._item]
        others[np.arange(len(others)), self._own] -= 1
        contest, level = np.nonzero(others == others.max(axis=1, keepdims=True))
        share = 1 / np.bincount(contest)[contest]  # An item with several commonest levels is split among them.
        person_class = self._person[contest] * self.ratings.scale.size + level
        weight = np.bincount(contest, share / np.bincount(person_class, share)[person_class])
        weight = weight / np.bincount(self._person, weight)[self._person]

        def average(values: np.ndarray) -> Floats:
            return np.bincount(self._person, weight * values).astype(np.float64)

        mean, effective = average(self._lead), 1 / average(weight)
        variance = average((self._lead - mean[self._person]) ** 2)
        outcome = Outcome.of(t_test(mean, variance / effective, effective - 1, epsilon=self.epsilon))
        advantage = float(average(self._lead < 1).mean())
        return Balanced(outcome.winning_rate, outcome.passed, advantage, float(effective.min()))


def _persons_lead(ratings: Ratings, item: Ints, *, own: Ints, judge: Ints) -> Ints:
    """+1 where the person matches the others better than the judge does, −1 where worse, 0 for a tie."""
    level = np.maximum(judge, 0)
    if ratings.scale.ordered:  # Whoever is nearer to the others' mean has the lower root mean squared error.
        values = ratings.scale.unit_values
        others = ((ratings.counts @ values)[item] - values[own]) / (ratings.per_item[item] - 1)
        lead = np.abs(values[level] - others) - np.abs(values[own] - others)
    else:
        lead = (ratings.counts[item, own] - 1) - (ratings.counts[item, level] - (level == own))
    return np.where(judge == FAILED, 1, (lead > TIE).astype(np.int64) - (lead < -TIE))
