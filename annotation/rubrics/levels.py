"""A criterion's levels, and which of them a piece of text names."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

NUMBER = re.compile(r"[+-]?(\d{1,15}([.,]\d{0,15})?|[.,]\d{1,15})(e[+-]?\d\d?)?", re.ASCII)
SEPARATORS = re.compile("[;|,]")  # between the levels of a `multi` answer
NO_OPTION = "(none)"


@dataclass(frozen=True)
class Example:
    text: str
    why: str = ""
    item: str = ""  # the id of the item that it was taken from
    people_only: bool = False


@dataclass(frozen=True)
class Level:
    position: int
    label: str
    name: str = ""
    anchor: str = ""
    passes: bool = False
    fatal: bool = False
    examples: tuple[Example, ...] = ()

    @classmethod
    def of(cls, position: int, spec: dict[str, Any]) -> Self:
        return replace(cls(position, **spec), examples=tuple(Example(**x) for x in spec.get("examples", ())))

    @property
    def title(self) -> str:
        return self.name or self.label

    def __str__(self) -> str:
        return (
            f"{self.label} {self.name}" if self.name and self.name.casefold() != self.label.casefold() else self.label
        )


def meaning(text: str) -> str | float:
    """What a label means whatever its letter case, spacing or way of writing a number."""
    text = " ".join(unicodedata.normalize("NFKC", text).replace("−", "-").casefold().split())
    return float(text.replace(",", ".")) if NUMBER.fullmatch(text) else text


def level_values(labels: Sequence[str]) -> tuple[float, ...]:
    """A level's numeric value is its label where that is a number, else its position from 1."""
    return tuple(v if isinstance(v := meaning(label), float) else float(i) for i, label in enumerate(labels, 1))


def digit_keys(labels: Sequence[str]) -> list[str]:
    """The key that picks each level: its label where all are single digits, else its position up to 9, else none."""
    if all(label in tuple("0123456789") for label in labels):
        return list(labels)
    return [str(place) if place <= 9 else "" for place in range(1, len(labels) + 1)]


def find_level(levels: Sequence[Level], text: str) -> Level | None:
    """The level with this label, else the only one with this name. Never a match by prefix or substring."""
    wanted = meaning(text)
    found = [level for level in levels if meaning(level.label) == wanted]
    found = found or [level for level in levels if level.name and meaning(level.name) == wanted]
    return found[0] if len(found) == 1 else None


def find_levels(levels: Sequence[Level], texts: Sequence[str]) -> int | None:
    """The `multi` answer that picks these levels. None if one of them is not a level."""
    if [meaning(text) for text in texts] == [NO_OPTION]:
        return 0
    found = [find_level(levels, text) for text in texts if text.strip()]
    return None if None in found else sum({1 << level.position for level in found if level})
