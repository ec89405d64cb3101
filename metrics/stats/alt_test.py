"""The Alternative Annotator Test (Calderon, Reichart and Dror, ACL 2025, arXiv 2501.10970).

Each person is left out in turn. On each of their items, they and the judge compete to match the other people.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from metrics.stats.contests import NOT_HELD, Contests
from metrics.stats.data import Estimate, Floats, Ints, distinct
from metrics.stats.intervals import MIN_GROUPS, mean_share
from metrics.stats.significance import LEVEL, benjamini_yekutieli, discoveries, exact_test, t_test

MIN_ITEMS = 30
MIN_ITEMS_EXACT = 10


@dataclass(frozen=True)
class Outcome:
    """The share of tested people whom the judge beats, given its handicap ε. Half or more is a pass."""

    winning_rate: float
    passed: bool

    @classmethod
    def at(cls, rate: float) -> "Outcome":
        return cls(float(rate), bool(rate >= 0.5))

    @classmethod
    def of(cls, p_values: Floats) -> "Outcome":
        return cls.at((benjamini_yekutieli(p_values) <= LEVEL).mean())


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


class Scoreboard:
    """The paper's test, for several judges at once. Each array has a row per judge and a column per person.

    People with `least` contests are tested, and those with fewer than 30 by the exact test.
    """

    def __init__(self, tallies: Ints, *, least: int = MIN_ITEMS) -> None:
        self.judge_better, ties, self.human_better, _ = tallies.transpose(2, 0, 1).copy()
        self.n: Ints = self.judge_better + ties + self.human_better
        self.tested, self._size, self._small = self.n >= least, np.maximum(self.n, 2.0), least < MIN_ITEMS
        self._people = np.maximum(self.tested.sum(axis=1), 1)
        self.mean: Floats = (self.human_better - self.judge_better) / self._size
        self.variance: Floats = (self.human_better + self.judge_better - self._size * self.mean**2) / (self._size - 1)

    @classmethod
    def of(cls, contests: Contests, judges: Iterable[Ints], *, least: int = MIN_ITEMS) -> "Scoreboard":
        return cls(np.array([contests.tally(contests.ends(judge)) for judge in judges]), least=least)

    def p_values(self, epsilon: float, *, exact: bool = False) -> Floats:
        """Infinite for a person who is not tested."""
        p_values = t_test(self.mean, self.variance / self._size, self._size - 1, epsilon=epsilon)
        if exact or self._small:
            chosen = self.tested & (exact | (self.n < MIN_ITEMS))
            counts = zip(*(x[chosen].tolist() for x in (self.human_better, self.judge_better, self.n)), strict=True)
            p_values[chosen] = [exact_test(a, b, n, epsilon) for a, b, n in counts]
        return np.where(self.tested, p_values, np.inf)

    def winning_rates(self, epsilon: float, *, exact: bool = False) -> Floats:
        rates: Floats = discoveries(self.p_values(epsilon, exact=exact)) / self._people
        return rates

    def advantage_probabilities(self) -> Floats:
        """The chance that each judge does at least as well as a person, averaged over the people."""
        chances: Floats = (self.tested * (1 - self.human_better / self._size)).sum(axis=1) / self._people
        return chances


class AltTest:
    """One judge against the people, on one criterion or pooled over several that number people and items alike.

    `judges` holds, for each criterion's contests, the judge's label on each item. The arrays have an entry for each
    of the `tested` people. If there are none, there is no result.
    """

    def __init__(self, contests: Sequence[Contests], judges: Sequence[Ints], *, least: int = MIN_ITEMS) -> None:
        self._contests = contests
        self._ends = [each.ends(judge) for each, judge in zip(contests, judges, strict=True)]
        tally = np.zeros((1, max(each.people for each in contests), 4), dtype=np.int64)
        for each, ends in zip(contests, self._ends, strict=True):
            tally[0, : each.people] += each.tally(ends)
        board = self._board = Scoreboard(tally, least=least)
        self.items_each, self._eligible = board.n[0], board.tested[0]
        self.tested: list[int] = np.flatnonzero(self._eligible).tolist()
        self.n, self.judge_better, self.human_better = (
            x[board.tested] for x in (board.n, board.judge_better, board.human_better)
        )
        self.mean, self.variance = board.mean[board.tested], board.variance[board.tested]

    def p_values(self, epsilon: float) -> Floats:
        return self._board.p_values(epsilon).compress(self._eligible)

    def outcome(self, epsilon: float, *, exact: bool = False) -> Outcome:
        """The paper's result, or that with `exact` p-values: the t-test is too generous when most items are ties."""
        return Outcome.at(self._board.winning_rates(epsilon, exact=exact)[0])

    def annotators(self, epsilon: float) -> dict[int, Annotator]:
        p_values = self.p_values(epsilon)
        adjusted = benjamini_yekutieli(p_values)
        ties = self.n - self.judge_better - self.human_better
        columns = (self.n, self.judge_better, ties, self.human_better, p_values, adjusted)
        flags = (adjusted <= LEVEL, self.variance == 0)
        rows = zip(*(column.tolist() for column in (*columns, *flags)), strict=True)
        return {rater: Annotator(*row) for rater, row in zip(self.tested, rows, strict=True)}

    @cached_property
    def _kept(self) -> list[np.ndarray]:
        return [(e != NOT_HELD) & self._eligible[c.person] for c, e in zip(self._contests, self._ends, strict=True)]

    @cached_property
    def _rows(self) -> tuple[Ints, Ints, Ints]:
        """For each contest that a tested person had: their place in `tested`, the item, and the person's lead."""
        parts = zip(self._contests, self._ends, self._kept, strict=True)
        person, item, ends = np.hstack([[c.person[kept], c.item[kept], e[kept]] for c, e, kept in parts])
        return (self._eligible.cumsum() - 1)[person], item, ends - 1

    @property
    def _groups(self) -> Ints:
        return self._contests[0].ratings.groups

    def by_item(self) -> tuple[Ints, Floats, Floats]:
        """The items used, each one's weight in the advantage probability, and the part of it that the judge won."""
        person, item, lead = self._rows
        weight = 1 / self.n[person]
        total, won = np.bincount(item, weight), np.bincount(item, weight * (lead < 1))
        items = np.flatnonzero(total)
        return items, total[items].astype(np.float64), won[items].astype(np.float64)

    def advantage(self) -> Estimate:
        items, total, won = self.by_item()
        return mean_share(won / total, self._groups[items], weights=total, if_empty="too few items")

    @cached_property
    def by_group(self) -> tuple[Ints, Floats]:
        """For each tested person: the groups that their items span, and the cluster-robust variance of their mean."""
        person, item, lead = self._rows
        stride = int(self._groups.max()) + 1
        cells, cell = distinct(person * stride + self._groups[item])
        residuals, groups = np.bincount(cell, lead - self.mean[person]), np.bincount(cells // stride)
        return groups, np.bincount(cells // stride, residuals**2) / self.n**2 * groups / np.maximum(groups - 1, 1)

    def groups(self) -> int:
        """The number of groups that at least half of the tested people's items span."""
        return int(np.quantile(self.by_group[0], 0.5, method="higher"))

    def clustered(self, epsilon: float) -> Outcome | None:
        """The same with cluster-robust errors, or None if nobody has two contests in one group."""
        groups, variance = self.by_group
        if (groups == self.n).all():
            return None
        p_values = t_test(self.mean, variance, np.maximum(groups - 1.0, 1), epsilon=epsilon)
        # Groups that all went the same way show no variance, so each is then taken as one observation.
        for j in np.flatnonzero(self.variance == 0).tolist():
            lead, count = int(self.mean[j]), int(groups[j])
            p_values[j] = exact_test(count * (lead > 0), count * (lead < 0), count, epsilon)
        return Outcome.of(np.where(groups >= MIN_GROUPS, p_values, 1.0))

    def balanced(self, epsilon: float) -> Balanced:
        """The same with each class weighing equally."""
        person, _, lead = self._rows
        weight = np.concatenate([c.class_weights(kept) for c, kept in zip(self._contests, self._kept, strict=True)])
        weight = weight / np.bincount(person, weight)[person]

        def average(values: np.ndarray) -> Floats:
            return np.bincount(person, weight * values).astype(np.float64)

        mean, effective = average(lead), 1 / average(weight)
        variance = average((lead - mean[person]) ** 2)
        outcome = Outcome.of(t_test(mean, variance / effective, effective - 1, epsilon=epsilon))
        return Balanced(outcome.winning_rate, outcome.passed, float(average(lead < 1).mean()), float(effective.min()))


def jointly(p_values: Sequence[Floats]) -> list[Outcome]:
    """Each criterion's outcome, when the p-values of all criteria are adjusted as one family."""
    adjusted = benjamini_yekutieli(np.concatenate(p_values))
    return [
        Outcome.at((part <= LEVEL).mean()) for part in np.split(adjusted, np.cumsum([len(p) for p in p_values])[:-1])
    ]
