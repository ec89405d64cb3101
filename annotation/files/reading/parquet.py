"""Parquet files."""

import json
from collections.abc import Iterator

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from annotation.errors import Refusal, quoted
from annotation.files.rows import LIMIT_MB, Columns, Row
from annotation.files.source import MEGABYTE, Source

MAX_ROWS = 50_000_000
ROWS_AT_ONCE = 256


def parquet_rows(source: Source) -> Iterator[Row]:
    columns, number, unpacked = Columns(source), 0, 0
    try:
        file = ParquetFile(source.binary(), buffer_size=1 << 20, pre_buffer=False, arrow_extensions_enabled=True)
        about = file.metadata
        _check_size(
            source, about.num_rows, sum(about.row_group(x).total_byte_size for x in range(about.num_row_groups))
        )
        columns.names(file.schema_arrow.names, "the schema")
        as_json = [field.name for field in file.schema_arrow if isinstance(field.type, pa.JsonType)]
        kept = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]  # from pandas
        for batch in file.iter_batches(ROWS_AT_ONCE, columns=kept, use_threads=False):
            _check_size(source, number, unpacked := unpacked + batch.nbytes)  # A text that repeats is stored once.
            for entry in batch.to_pylist():
                number += 1
                entry |= {name: json.loads(entry[name] or "null") for name in as_json}
                yield columns.row(f"row {number}", entry)
    except (pa.ArrowException, OSError, ValueError, OverflowError, RecursionError) as error:
        raise source.refusal(f"row {number + 1}", f"this cannot be read as Parquet: {quoted(error)}.") from None


def _check_size(source: Source, rows: int, unpacked: int) -> None:
    if unpacked > LIMIT_MB * MEGABYTE or rows > MAX_ROWS:
        raise Refusal(f"{source.name}: unpacked, it is past the limit of {LIMIT_MB:,} MB or {MAX_ROWS:,} rows.")
