"""What the readers of other tools' files share."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from annotation.errors import quoted
from annotation.files.rows import SAID, Columns, Row, Said, cleaned
from annotation.files.source import Source
from annotation.text import hashed

Read = tuple[str, dict[str, Any], list[Said]]  # a place, an item with its `id`, and the labels on it


@dataclass(frozen=True)
class Tool:
    name: str
    recognises: Callable[[Mapping[str, Any]], bool]  # by a file's first row, or by its outline
    read: Callable[[Source, Iterator[Row]], Iterator[Read]]
    metadata: tuple[str, ...] = ()  # the fields that would give something away
    has_items: bool = True
    has_labels: bool = True

    def rows(self, source: Source, plain: Iterator[Row]) -> Iterator[Row]:
        columns, place = Columns(source), ""
        try:
            for place, item, labels in self.read(source, plain):
                said = [Said(*cleaned(source, place, label)) for label in labels]
                yield place, columns.row(place, item)[1] | {SAID: said}
        except (AttributeError, KeyError, IndexError, TypeError) as error:
            lack = f": it lacks {quoted(error.args[0])}" if isinstance(error, KeyError) else ""
            where = f"after {place}" if place else "at its start"
            raise source.refusal(where, f"this is not in the shape of {self.name}{lack}.") from None


def digest(value: Any) -> str:
    """An id for something that has none, which is the same whenever its content is."""
    return hashed(json.dumps(value, sort_keys=True))[:16]


def beside(own: Mapping[str, Any], users: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    """The user's fields with the reader's. One of the user's that has a name which is taken gets the prefix."""
    taken = {*own, "group", "split"}
    return {**{f"{prefix}{name}" if name.lower() in taken else name: x for name, x in users.items()}, **own}
