"""The values that every statistic takes and returns."""

from dataclasses import dataclass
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


@dataclass(frozen=True)
class Scale:
    """The declared levels' numeric values, in the rubric's order."""

    kind: Literal["nominal", "ordinal", "interval"]
    values: tuple[float, ...]

    @property
    def size(self) -> int:
        return len(self.values)

    @property
    def ordered(self) -> bool:
        return self.kind != "nominal"

    @property
    def unit_values(self) -> Floats:
        """The values moved to run from 0 to 1, so that rescaling a rubric changes no result."""
        values = np.array(self.values, dtype=np.float64)
        unit: Floats = (values - values.min()) / np.ptp(values)
        return unit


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

    @cached_property
    def counts(self) -> Ints:
        """How often each item (row) got each level (column)."""
        size = self.scale.size
        return np.bincount(self.item * size + self.level, minlength=len(self.groups) * size).reshape(-1, size)

    @cached_property
    def per_item(self) -> Ints:
        return np.bincount(self.item, minlength=len(self.groups))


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
