"""What every kind of judge gives, and the field that the rigid kinds read."""

from collections.abc import Callable
from dataclasses import dataclass

from annotation.items.presentation import Part
from annotation.models import Item
from judges.models import Call


@dataclass(frozen=True)
class Judgement:
    level: int | None  # None for a failure
    rationale: str  # or why it failed
    calls: tuple[Call, ...] = ()
    confidence: float | None = None
    slots: tuple[int, ...] = ()  # as a Reading has them
    inconsistent: bool = False
    doubt: str = ""  # why a cascade should not stop at it
    route: tuple[int | None, list[str]] | None = None  # the stage and the doubts of a Route


# Takes an item and the name of a sample, such as a replicate's number. It touches no database, so threads can share it.
Scorer = Callable[[Item, str], Judgement]


def text_of(item: Item, field: str) -> str | None:
    """Of a transcript, the last message. None if the item lacks the field."""
    if item.values.get(field) is None:
        return None
    part = Part(field, item.values[field])
    return part.turns[-1].text if part.turns else part.text
