"""From similarities to levels: the cuts that get the most training items right, and the band that is in doubt."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import mean

FEWEST_SURE = 5
Point = tuple[float, int]  # an item's similarity, and the level that people gave it


@dataclass(frozen=True)
class Fit:
    levels: list[int]  # from the least similar to the most
    cuts: list[float]  # between each level and the next
    sure_below: float | None
    sure_above: float | None
    points: list[Point]

    def level(self, similarity: float) -> int:
        return self.levels[bisect_right(self.cuts, similarity)]

    def is_sure(self, similarity: float) -> bool:
        return (self.sure_below is not None and similarity < self.sure_below) or (
            self.sure_above is not None and similarity >= self.sure_above
        )

    @property
    def right(self) -> int:
        return sum(self.level(similarity) == level for similarity, level in self.points)


def fit_thresholds(points: Sequence[Point], *, ordered: bool, precision: float) -> Fit:
    points = sorted(points)
    steps = [(at, Counter(level for _, level in same)) for at, same in groupby(points, key=lambda point: point[0])]
    seen = sorted({level for _, level in points})
    by_mean = sorted(seen, key=lambda level: mean(at for at, given in points if given == level))
    _, given = max((_best_levels(steps, order) for order in ([seen, seen[::-1]] if ordered else [by_mean])), key=_right)
    between = [(low + high) / 2 for (low, _), (high, _) in zip(steps, steps[1:], strict=False)]  # noqa: RUF007
    changes = [place for place in range(len(between)) if given[place] != given[place + 1]]
    below = _sure_steps([counts for _, counts in steps], given, precision) if changes else 0
    above = _sure_steps([counts for _, counts in steps[::-1]], given[::-1], precision) if changes else 0
    return Fit(
        levels=[given[0], *(given[place + 1] for place in changes)],
        cuts=[between[place] for place in changes],
        sure_below=between[below - 1] if below else None,
        sure_above=between[-above] if above else None,
        points=points,
    )


def _right(found: tuple[int, list[int]]) -> int:
    return found[0]


def _best_levels(steps: list[tuple[float, Counter[int]]], order: list[int]) -> tuple[int, list[int]]:
    """A level for each step, never going back in `order`, and how many items that gets right."""
    best: list[tuple[int, list[int]]] = [(0, [])] * len(order)
    for _, counts in steps:
        before = [max(best[: place + 1], key=_right) for place in range(len(order))]
        best = [(right + counts[level], [*path, level]) for (right, path), level in zip(before, order, strict=True)]
    return max(best, key=_right)


def _sure_steps(steps: list[Counter[int]], given: list[int], precision: float) -> int:
    """How many steps from this end can be trusted.

    The items nearest the edge must be as right as the whole, or the easy ones far out would carry the band inwards.
    """
    marks: list[bool] = []
    sure = 0
    for place, (counts, level) in enumerate(zip(steps, given, strict=True)):
        if level != given[0]:
            break
        marks += [True] * counts[level] + [False] * (counts.total() - counts[level])
        if len(marks) >= FEWEST_SURE and marks[-1] and min(mean(marks), mean(marks[-10:])) >= precision:
            sure = place + 1
    return sure
