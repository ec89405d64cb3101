"""What every reader yields: rows of named values, within the limits."""

import json
import math
from collections.abc import Iterable, Sequence
from datetime import date, time
from decimal import Decimal
from typing import Any, NamedTuple

from annotation.errors import quoted
from annotation.files.source import Source
from annotation.text import storable

LIMIT_MB = 1000
MAX_ROW_CHARACTERS = 5_000_000
MAX_COLUMNS = 500
MAX_DEPTH = 50
LABEL_COLUMNS = ("item", "criterion", "rater", "kind", "label", "state", "replicate", "rationale")
RULING_COLUMNS = (
    "item", "criterion", "label", "cause", "reason", "author", "judge_in_view", "ruled_at", "rubric_version", "state",
    "gold",
)  # fmt: skip
RESERVED = {"id", "group", "split", *LABEL_COLUMNS}

Row = tuple[str, dict[str, Any]]  # where it stands in the file, and its values
SAID = ""  # No column has this name. Under it, another tool's reader lists the row's labels.


class Said(NamedTuple):
    """A label, in the file's own words."""

    criterion: Any
    rater: Any
    label: Any
    kind: Any = ""
    rationale: Any = ""
    replicate: Any = ""
    state: Any = ""
    column: str = ""  # where a row has several that hold labels
    ruling: Any = None  # of an exported ruling: its `cause`, `judge_in_view` and `gold`


def as_text(value: Any) -> str:
    """A value as it would stand in a spreadsheet's cell."""
    if isinstance(value, str):
        return value.strip()
    if value is None:
        return ""
    if type(value) is int:
        return str(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return json.dumps(value, ensure_ascii=False)


class Columns:
    """A file's column names. Letter case tells none apart, and the reserved ones are in lower case."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.spelling = {name: name for name in RESERVED}
        self.latest: tuple[Sequence[str], list[str]] = [], []

    def names(self, raw_names: Sequence[str], place: str) -> list[str]:
        if raw_names == self.latest[0]:  # Most objects have the keys of the one before.
            return self.latest[1]
        names = [self.spelling.setdefault(name.casefold(), name) for name in map(storable, map(str.strip, raw_names))]
        named = [name for name in names if name]
        if max(len(self.spelling) - len(RESERVED), len(named)) > MAX_COLUMNS:
            raise self.source.refusal(place, f"there are more than the limit of {MAX_COLUMNS} columns.")
        if len(set(named)) < len(named):
            twice = next(name for name in named if named.count(name) > 1)
            raise self.source.refusal(place, f"two columns are named {quoted(twice)}.")
        if too_long := [name for name in named if len(name) > 200]:
            raise self.source.refusal(place, f"the column name {quoted(too_long[0])} is over 200 characters.")
        self.latest = raw_names, names
        return names

    def row(self, place: str, entry: Any) -> Row:
        """From an object, as JSON and Parquet give them."""
        if not isinstance(entry, dict):
            raise self.source.refusal(place, 'expected an object, as in {"id": "1"}.')
        values = dict(zip(self.names(list(entry), place), cleaned(self.source, place, entry.values()), strict=True))
        values.pop("", None)
        return place, values


def cleaned(source: Source, place: str, values: Iterable[Any], depth: int = 1) -> list[Any]:
    """Values that JSON and both databases can hold."""
    return [
        value
        if (type(value) is str and value.isascii() and "\0" not in value) or type(value) is int
        else _clean(source, place, value, depth)
        for value in values
    ]


def _clean(source: Source, place: str, value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return clean_text(source, value)
    if depth > MAX_DEPTH:
        raise source.refusal(place, f"values are nested past the limit of {MAX_DEPTH} deep.")
    if isinstance(value, (list, tuple)):
        return cleaned(source, place, value, depth + 1)
    if isinstance(value, dict):
        return dict(zip(map(storable, value), cleaned(source, place, value.values(), depth + 1), strict=True))
    if isinstance(value, float):
        return value if math.isfinite(value) else None  # Python writes NaN for a gap.
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    if isinstance(value, bytes):
        raise source.refusal(place, "it holds raw bytes, such as an image. Only text can be imported.")
    if isinstance(value, (date, time)):
        return value.isoformat().removesuffix("T00:00:00")
    return value if value is None or isinstance(value, int) else str(value)


def clean_text(source: Source, text: str) -> str:
    if (stored := storable(text)) != text:
        source.notice(f"{source.name} holds NUL or broken characters, which were replaced with \ufffd.")
    return stored


def check_decoded(source: Source, text: str, line: int) -> None:
    """Refuse bytes that the file's encoding does not allow. `line` is the one on which this text starts."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        line += text.count("\n", 0, error.start)
        cause = "this is not in the encoding that the file was read in. Save it as UTF-8, or name its encoding."
        raise source.refusal(f"line {line}", cause) from None
