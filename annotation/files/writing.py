"""A table as the bytes of a file, a piece at a time."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from types import SimpleNamespace
from typing import Any

from pydantic_core import to_json

from annotation.files.cells import guard
from annotation.files.rows import as_text

BYTES_AT_ONCE = 500_000
ROWS_AT_ONCE, CHARACTERS_AT_ONCE = 20_000, 2_000_000  # in a row group of Parquet


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Iterable[Sequence[Any]]
    # The columns that are not text: int, float, bool, or object for any JSON. Only Parquet asks.
    types: Callable[[], Mapping[str, type]] = dict
    quoted: bool = False  # In CSV, only quotes keep a text's indentation when the file is edited.


def as_csv(table: Table) -> Iterator[bytes]:
    yield "\ufeff".encode()  # Without a byte-order mark, Excel does not read CSV as UTF-8.
    yield from _gathered(map(_quoted_line if table.quoted else _line_writer(), chain([table.columns], table.rows)))


def _quoted_line(row: Sequence[Any]) -> bytes:
    """Not by `csv`, which looks at each character in turn, and so is slow on long text."""
    cells = '","'.join([guard(x if isinstance(x, str) else as_text(x)).replace('"', '""') for x in row])
    return f'"{cells}"\r\n'.encode()


def _line_writer() -> Callable[[Sequence[Any]], bytes]:
    write, cell = csv.writer(SimpleNamespace(write=str.encode)).writerow, lru_cache(64)(guard)  # Most cells repeat.
    return lambda row: write([cell(x) if isinstance(x, str) else as_text(x) for x in row])


def as_json_lines(table: Table) -> Iterator[bytes]:
    objects = ({name: x for name, x in zip(table.columns, row, strict=True) if x is not None} for row in table.rows)
    return _gathered(to_json(entry) + b"\n" for entry in objects)


def _gathered(lines: Iterable[bytes]) -> Iterator[bytes]:
    piece = bytearray()
    for line in lines:
        piece += line
        if len(piece) > BYTES_AT_ONCE:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece)


def as_parquet(table: Table) -> Iterator[bytes]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    types, pieces = table.types(), _Pieces()
    arrow = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_(), object: pa.json_()}
    schema = pa.schema([(name, arrow[types.get(name, str)]) for name in table.columns])
    with ParquetWriter(pieces, schema) as writer:
        for batch in _batches(table.rows):
            columns = [
                [x if x is None else json.dumps(x, ensure_ascii=False) for x in cells]
                if types.get(name) is object
                else cells
                for name, cells in zip(table.columns, zip(*batch, strict=True), strict=True)
            ]
            writer.write_batch(pa.record_batch(columns, schema=schema))
            yield pieces.take()
    yield pieces.take()


# By a file's ending: its writer and its media type.
FORMATS = {
    "csv": (as_csv, "text/csv"),
    "jsonl": (as_json_lines, "application/jsonl"),
    "parquet": (as_parquet, "application/vnd.apache.parquet"),
}


def _batches(rows: Iterable[Sequence[Any]]) -> Iterator[list[Sequence[Any]]]:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += len(str(row))
        if size > CHARACTERS_AT_ONCE or len(batch) == ROWS_AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class _Pieces(io.BytesIO):
    def take(self) -> bytes:
        """What has been written since the last time."""
        written = self.getvalue()
        self.truncate(self.seek(0))
        return written
