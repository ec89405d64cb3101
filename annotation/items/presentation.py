"""What a rater is shown of an item. People's pages and judges' prompts are both built from this."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from annotation.items.transcripts import Turn, as_json, parsed, read_turns
from annotation.models import Item

SIDES = ("A", "B")
EXCERPT = 240  # characters


@dataclass(frozen=True)
class Part:
    name: str
    value: Any
    paired: bool = False

    @property
    def heading(self) -> str:
        return self.name.replace("_", " ")

    @property
    def is_answer(self) -> bool:
        return self.name.lower() in ("answer", "response", "reply", "output", "completion", "assistant")

    @cached_property
    def structure(self) -> Any:
        """The list or object, if it is one. In a CSV file that comes as text."""
        if isinstance(self.value, str):
            return parsed(self.value)
        return self.value if isinstance(self.value, list | dict) else None

    @cached_property
    def turns(self) -> list[Turn]:
        return read_turns(self.structure)

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else as_json(self.value)

    @property
    def plain(self) -> str:
        return "\n".join(f"{turn.role}: {turn.text}" for turn in self.turns) or self.text

    @property
    def excerpt(self) -> str:
        """The start of the text or, in a transcript, of the last message."""
        text = self.turns[-1].text if self.turns else self.text
        return text if len(text) <= EXCERPT else f"{text[: EXCERPT - 1]}…"


def present(
    item: Item, fields: Sequence[str], *, pair: Sequence[str] = (), swapped: bool = False, named: bool = False
) -> list[Part]:
    """A pair comes last, as A and B unless it is `named`."""
    values, order = item.values, pair[::-1] if swapped else pair
    parts = [Part(name, values[name]) for name in fields if name in values and name not in pair]
    sides = zip(order if named else SIDES, order, strict=False)
    return parts + [Part(side, values.get(name, ""), paired=True) for side, name in sides]


def other_side(position: int) -> int:
    """A pairwise level, as it is with the two fields swapped. A tie stays a tie."""
    return 1 - position if position < 2 else position
