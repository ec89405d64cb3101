"""The values that every statistic takes and returns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]

# An array with one label per item holds a level's position, or one of these.
FAILED = -1  # attempted, with no level to show for it
ABSENT = -2

DENSE = 4  # Where keys span at most this many numbers each, a table of them all is quicker than sorting.

NOTHING_SHARED = "no items in common"
NO_OVERLAP = "no item has labels from two people"
ONE_LEVEL = "only one level was used"

Weighting = Literal["plain", "linear", "quadratic", "jaccard", "masi"]


@dataclass(frozen=True)
class Scale:
    """The declared levels' numeric values, in the rubric's order. On a scale of sets, each set's bit mask."""

    kind: Literal["nominal", "ordinal", "interval", "sets"]
    values: tuple[float, ...]

    @property
    def size(self) -> int:
        return len(self.values)

    @property
    def ordered(self) -> bool:
        return self.kind in ("ordinal", "interval")

    @cached_property
    def unit_values(self) -> Floats:
        """The values moved to run from 0 to 1, so that rescaling a rubric changes no result."""
        lowest, highest = min(self.values), max(self.values)
        return np.array([(value - lowest) / (highest - lowest) for value in self.values])

    @property
    def weighting(self) -> Weighting:
        """The distance that fits this scale."""
        return "quadratic" if self.ordered else "masi" if self.kind == "sets" else "plain"

    def distance(self, weighting: Weighting) -> Floats:
        """How far each level is from each other, from 0 to 1."""
        if weighting == "plain":
            return 1 - np.eye(self.size)
        if weighting in ("linear", "quadratic"):
            apart: Floats = np.abs(np.subtract.outer(self.unit_values, self.unit_values))
            return apart if weighting == "linear" else apart**2
        masks = np.array(self.values, dtype=np.int64)[:, None]
        both, either = masks & masks.T, masks | masks.T
        alike = np.bitwise_count(both) / np.maximum(np.bitwise_count(either), 1).astype(np.float64)
        if weighting == "masi":
            alike *= np.where((both == masks) | (both == masks.T), 2 / 3, 1 / 3)
        return np.where(masks == masks.T, 0, 1 - alike)


@dataclass(frozen=True)
class Ratings:
    """People's ratings on one criterion, as parallel arrays with at most one entry per item and rater.

    `groups` has one entry per item, rated or not. Items of one group share a source, and are resampled together.
    """

    scale: Scale
    item: Ints
    rater: Ints
    level: Ints
    groups: Ints

    def __post_init__(self) -> None:
        if self.level.size and not 0 <= self.level.min() <= self.level.max() < self.scale.size:
            raise ValueError("A rating is not one of the declared levels.")

    @property
    def counts(self) -> Ints:
        """How often each item (row) got each level (column)."""
        size = self.scale.size
        return np.bincount(self.item * size + self.level, minlength=len(self.groups) * size).reshape(-1, size)

    @cached_property
    def per_item(self) -> Ints:
        return np.bincount(self.item, minlength=len(self.groups))

    @cached_property
    def patterns(self) -> tuple[Floats, Ints]:
        """The distinct rows of `counts`, in an order that depends on their contents alone, and each item's row."""
        kinds, pattern = distinct(fingerprints(self.item, self.level, len(self.groups)))
        example = np.empty(len(kinds), dtype=np.int64)
        example[pattern] = np.arange(len(pattern))
        chosen = np.zeros(len(pattern), dtype=np.bool_)
        chosen[example] = True
        rows, size = np.flatnonzero(chosen[self.item]), self.scale.size
        counts = np.bincount(pattern[self.item[rows]] * size + self.level[rows], minlength=len(kinds) * size)
        return counts.reshape(len(kinds), size).astype(np.float64), pattern

    def where(self, kept: Bools) -> "Ratings":
        """Only these ratings. Items and raters keep their numbers."""
        return replace(self, item=self.item[kept], rater=self.rater[kept], level=self.level[kept])

    def of(self, rater: int) -> Ints:
        """One rater's label on each item, or ABSENT."""
        labels, own = np.full(len(self.groups), ABSENT), self.rater == rater
        labels[self.item[own]] = self.level[own]
        return labels

    def joined_by(self, labels: Ints) -> "Ratings":
        """With one more rater, who gave these labels."""
        item = np.flatnonzero(labels >= 0)
        rater = np.full(len(item), self.rater.max(initial=-1) + 1)
        return replace(
            self, item=np.r_[self.item, item], rater=np.r_[self.rater, rater], level=np.r_[self.level, labels[item]]
        )

    def holding(self, position: int) -> "Ratings":
        """On a scale of sets: whether each rating holds one label."""
        masks = np.array(self.scale.values, dtype=np.int64)
        return replace(self, scale=Scale("nominal", (0, 1)), level=masks[self.level] >> position & 1)


@dataclass(frozen=True)
class Estimate:
    """A figure from `n` items with its 95% interval. `reason` says why the figure or the interval is None."""

    value: float | None
    low: float | None
    high: float | None
    n: int
    reason: str | None = None

    @classmethod
    def undefined(cls, reason: str, *, n: int = 0) -> "Estimate":
        return cls(None, None, None, n, reason)

    @property
    def width(self) -> float | None:
        return None if self.low is None or self.high is None else self.high - self.low

    def times(self, factor: float) -> "Estimate":
        ordered = self if factor > 0 else replace(self, low=self.high, high=self.low)
        return ordered.mapped(lambda x: x * factor)

    def mapped(self, rising: Callable[[float], float]) -> "Estimate":
        """The same figure on another scale."""
        value, low, high = (None if x is None else rising(x) for x in (self.value, self.low, self.high))
        return replace(self, value=value, low=low, high=high)


@dataclass(frozen=True)
class Effect:
    """An estimate with the two-sided p-value for there being no effect, if that could be tested."""

    estimate: Estimate
    p_value: float | None = None

    @classmethod
    def undefined(cls, reason: str, *, n: int = 0) -> "Effect":
        return cls(Estimate.undefined(reason, n=n))


def distinct(keys: np.ndarray) -> tuple[np.ndarray, Ints]:
    """The different keys in rising order, and the place of each key among them."""
    if len(keys) and keys.dtype == np.int64 and 0 <= keys.min() <= keys.max() < DENSE * len(keys):
        used = np.bincount(keys) > 0
        return np.flatnonzero(used), (used.cumsum() - 1).take(keys)
    ordered = np.sort(keys)
    kinds = ordered[np.r_[True, ordered[1:] != ordered[:-1]][: len(keys)]]
    return kinds, kinds.searchsorted(keys)


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, Ints]:
    """The same for the rows of a table. `np.unique` takes ten times as long."""
    place = np.zeros(len(rows), dtype=np.int64)
    for column in rows.T:
        values, code = distinct(column)
        place = distinct(place * len(values) + code)[1]
    example = np.empty(place.max(initial=-1) + 1, dtype=np.int64)
    example[place] = np.arange(len(rows))
    return rows[example], place


def positions(among: Ints, keys: Ints) -> Ints:
    """The place of each key among these different numbers, or −1."""
    if not len(among) or not len(keys):
        return np.full(len(keys), -1)
    low, high = min(among.min(), keys.min()), max(among.max(), keys.max())
    if high - low < DENSE * len(keys):
        table = np.full(high - low + 1, -1)
        table[among - low] = np.arange(len(among))
        places: Ints = table.take(keys - low)
        return places
    order = among.argsort()
    found = order.take(among.take(order).searchsorted(keys), mode="clip")
    return np.where(among.take(found) == keys, found, -1)


def fingerprints(owner: Ints, content: Ints, owners: int) -> NDArray[np.uint64]:
    """A 64-bit sum for each owner, which is equal for two owners when they hold the same contents."""
    codes = np.random.default_rng(0).integers(2**64, size=content.max(initial=0) + 1, dtype=np.uint64)
    sums = np.zeros(owners, dtype=np.uint64)
    np.add.at(sums, owner, codes[content])
    return sums
