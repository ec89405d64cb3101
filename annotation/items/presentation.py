"""What a rater is shown of an item. People's pages and judges' prompts are both built from this."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.utils.text import Truncator

from annotation.models import CriterionVersion, Item

SIDES = ("A", "B")


@dataclass(frozen=True)
class Turn:
    role: str
    text: str
    extra: str  # tool calls and anything else in the message, as JSON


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

    @property
    def is_text(self) -> bool:
        return not isinstance(self.value, list | dict)

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else json.dumps(self.value, ensure_ascii=False, indent=2)

    @property
    def excerpt(self) -> str:
        """The start of the text or, in a transcript, of the last message."""
        return Truncator(self.turns[-1].text if self.turns else self.text).chars(240)

    @cached_property
    def turns(self) -> list[Turn]:
        """The messages, if the value is a chat transcript."""
        if isinstance(self.value, list) and all(isinstance(m, dict) and "role" in m for m in self.value):
            return [_turn(message) for message in self.value]
        return []


def blind_pair(criteria: Sequence[CriterionVersion]) -> list[str]:
    """The two fields to show as A and B in either order, if comparing them is all that these criteria do.

    Any other criterion may speak of the fields by name, so then they keep their names and their places.
    """
    pair: list[str] = criteria[0].compare
    return pair if all(criterion.compare == pair for criterion in criteria) else []


def present(item: Item, fields: Sequence[str], *, pair: Sequence[str] = (), swapped: bool = False) -> list[Part]:
    values = item.values
    parts = [Part(name, values[name]) for name in fields if name in values and name not in pair]
    sides = zip(SIDES, pair[::-1] if swapped else pair, strict=False)
    return parts + [Part(side, values.get(name, ""), paired=True) for side, name in sides]


def other_side(position: int) -> int:
    """A pairwise level, as it is with the two fields swapped. A tie stays a tie."""
    return 1 - position if position < 2 else position


def _turn(message: dict[str, Any]) -> Turn:
    rest = {key: value for key, value in message.items() if key != "role" and value is not None}
    text = rest.pop("content") if isinstance(rest.get("content"), str) else ""
    return Turn(str(message["role"]), text, json.dumps(rest, ensure_ascii=False, indent=2) if rest else "")
