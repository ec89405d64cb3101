"""CSV, JSON Lines and JSON files, as rows of named values."""

import csv
import io
import json
import math
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import Any

from annotation.errors import Refusal, counted, quoted
from annotation.files.cells import unguard
from annotation.files.source import Source
from annotation.text import storable

LIMIT_MB = 250
MAX_ROW_CHARACTERS = 5_000_000
MAX_COLUMNS = 500
MAX_DEPTH = 50
HEADER_WITHIN = 20

Row = tuple[str, dict[str, Any]]  # where it stands in the file, and its values

csv.field_size_limit(MAX_ROW_CHARACTERS)


def read_rows(source: Source, *, required: Collection[str], optional: Collection[str]) -> Iterator[Row]:
    """The required and optional columns are found whatever their letter case, and are named in lower case."""
    columns = _Columns(source, {*required, *optional})
    if "\0" in source.text:
        _note_replacement(source)
    start = source.text[:1000].lstrip()
    if start.startswith("{") or source.name.lower().endswith((".json", ".jsonl", ".ndjson")) or start[:2] == "[{":
        rows = _json_rows(source, columns, is_array=start.startswith("["))
    else:
        rows = _csv_rows(source, columns, required)
    empty = True
    for row in rows:
        empty = False
        yield row
    if empty:
        raise Refusal(f"{source.name}: the file has no rows.")


def as_text(value: Any) -> str:
    """A value as it would stand in a spreadsheet's cell."""
    if isinstance(value, str):
        return value.strip()
    if type(value) is int:
        return str(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def short_text(source: Source, row: Row, column: str, *, longest: int, required: bool = False) -> str:
    """An id or a name from a row."""
    place, values = row
    value = values.get(column)
    text = as_text(value)
    if required and not text:
        raise source.refusal(place, f"`{column}` is {'empty' if column in values else 'missing'}.")
    if len(text) > longest or isinstance(value, (list, dict)):
        raise source.refusal(place, f"`{column}` must be text of at most {longest} characters, not {quoted(text)}.")
    return text


class _Columns:
    def __init__(self, source: Source, known: Collection[str]) -> None:
        self.source, self.known = source, known
        self.seen: set[str] = set()
        self.latest: tuple[list[str], list[str]] = [], []

    def names(self, raw_names: list[str], place: str) -> list[str]:
        if raw_names == self.latest[0]:  # Most objects have the keys of the one before.
            return self.latest[1]
        names = [storable(name.strip()) for name in raw_names]
        names = [name.lower() if name.lower() in self.known else name for name in names]
        self.seen.update(names)
        if max(len(self.seen), len(names)) > MAX_COLUMNS:
            raise self.source.refusal(place, f"there are more than the limit of {MAX_COLUMNS} columns.")
        folded = [name.casefold() for name in names if name]
        if len(set(folded)) < len(folded) and (twice := [name for name in folded if folded.count(name) > 1]):
            raise self.source.refusal(place, f"two columns are named {quoted(twice[0])}.")
        if too_long := [name for name in names if len(name) > 200]:
            raise self.source.refusal(place, f"the column name {quoted(too_long[0])} is over 200 characters.")
        self.latest = raw_names, names
        return names


def _lines(source: Source) -> Iterator[str]:
    # io.StringIO would hold four bytes for each character of the file.
    return io.TextIOWrapper(io.BytesIO(storable(source.text).encode()), encoding="utf-8", newline=None)


def _find_header(source: Source, top: list[str], required: Collection[str]) -> tuple[int, str]:
    """The first line that names the required columns, and the separator that stands between them."""
    nearest: set[str] = set()
    for index, line in enumerate(top):
        for separator in ",;\t|":
            cells = next(csv.reader([line[:200_000]], delimiter=separator, skipinitialspace=True), [])
            names = {cell.strip().lower() for cell in cells}
            if names.issuperset(required):
                return index, separator
            nearest = max(nearest, names.intersection(required), key=len)
    if not source.text.strip():
        raise Refusal(f"{source.name}: the file is empty.")
    missing = ", ".join(f"`{name}`" for name in required if name not in nearest)
    first = quoted(next(line.strip() for line in _lines(source) if line.strip()))
    raise source.refusal("row 1", f"the header has no column named {missing}. The file starts with {first}.")


def _csv_rows(source: Source, columns: _Columns, required: Collection[str]) -> Iterator[Row]:
    lines = _lines(source)
    top = list(islice(lines, HEADER_WITHIN))
    above, separator = _find_header(source, top, required)
    reader = csv.reader(chain(top[above:], lines), delimiter=separator, skipinitialspace=True, strict=True)
    number, is_ragged = above, False
    try:
        header = columns.names([unguard(name) for name in next(reader)], f"row {above + 1}")
        number += 1
        # A first column with no name is the row index that pandas and R write.
        unnamed = [index for index, name in enumerate(header) if index and not name]
        for number, raw_cells in enumerate(reader, above + 2):
            cells = [unguard(cell) if cell[:1] == "'" else cell for cell in map(str.rstrip, raw_cells)]
            if any(cells[len(header) :]) or (len(cells) == 1 < len(header) and cells[0]):
                cause = f"it has {counted(len(cells), 'cell')}, and the header {len(header)}."
                raise source.refusal(f"row {number}", f"{cause} Quote text that holds {separator!r} or a line break.")
            if unnamed and any(cells[index] for index in unnamed if index < len(cells)):
                raise source.refusal(f"row {number}", "it has a value in a column with no name in the header.")
            values = dict(zip(header, cells, strict=False))
            values.pop("", None)
            if any(values.values()):
                if len(cells) < len(header) and not is_ragged:
                    is_ragged = True
                    source.notices.append(
                        f"{source.name} has rows that end early, first row {number}. The rest is empty."
                    )
                yield f"row {number}", values
    except csv.Error as error:
        if "field limit" in str(error):
            cause = f"a cell is over the limit of {MAX_ROW_CHARACTERS:,} characters, or a quote is never closed."
        else:
            cause = 'a quote is never closed, or has text after it. Inside a quoted cell, write " as "".'
        raise source.refusal(f"row {number + 1}", cause) from None


def _json_rows(source: Source, columns: _Columns, *, is_array: bool) -> Iterator[Row]:
    if is_array:
        entries = ((f"entry {n}", entry) for n, entry in enumerate(_parse(source, storable(source.text), 1), 1))
    else:
        entries = ((f"line {n}", _parse(source, line, n)) for n, line in enumerate(_lines(source), 1) if line.strip())
    for place, entry in entries:
        if not isinstance(entry, dict):
            raise source.refusal(place, 'expected an object, as in {"id": "1"}.')
        values = (_clean(source, place, value, 1) for value in entry.values())
        yield (
            place,
            {name: value for name, value in zip(columns.names(list(entry), place), values, strict=True) if name},
        )


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(values := dict(pairs)) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return values


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def _parse(source: Source, text: str, line: int) -> Any:
    try:
        return _DECODER.decode(text.rstrip().removeprefix("\ufeff"))
    except KeyError as error:
        raise source.refusal(f"line {line}", f"an object has the key {quoted(error.args[0])} twice.") from None
    except json.JSONDecodeError as error:
        cause = f"this is not valid JSON ({error.msg}, column {error.colno}). JSON Lines has one whole object per line."
        raise source.refusal(f"line {line + error.lineno - 1}", cause) from None
    except RecursionError:
        raise source.refusal(f"line {line}", f"values are nested past the limit of {MAX_DEPTH} deep.") from None
    except ValueError:
        raise source.refusal(f"line {line}", "a number has too many digits.") from None


def _clean(source: Source, place: str, value: Any, depth: int) -> Any:
    if isinstance(value, str):
        cleaned = storable(value)
        if cleaned != value:
            _note_replacement(source)
        return cleaned
    if depth > MAX_DEPTH:
        raise source.refusal(place, f"values are nested past the limit of {MAX_DEPTH} deep.")
    if isinstance(value, list):
        return [_clean(source, place, child, depth + 1) for child in value]
    if isinstance(value, dict):
        return {storable(key): _clean(source, place, child, depth + 1) for key, child in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value  # Python writes NaN for a gap


def _note_replacement(source: Source) -> None:
    notice = f"{source.name} holds NUL or broken characters, which were replaced with \ufffd."
    if notice not in source.notices:
        source.notices.append(notice)
