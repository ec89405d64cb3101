"""Opens a file of any format that can be imported, as rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from annotation.errors import Refusal, quoted
from annotation.files.reading.delimited import delimited_rows
from annotation.files.reading.grid import ID_NAMES
from annotation.files.reading.objects import object_rows, outline
from annotation.files.rows import LIMIT_MB, Row
from annotation.files.source import Source
from annotation.files.tools import BY_OUTLINE, BY_ROW, TELLTALES
from annotation.files.tools.base import Tool

OLD_OFFICE = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Table:
    format: str  # in words
    rows: Iterator[Row]
    tool: Tool | None = None


def open_table(source: Source, *, separator: str = "", sheet: str = "", id_column: str = "", sample: int = 0) -> Table:
    """The format is told by the content, whatever the file is called."""
    source.check_size(LIMIT_MB)
    table = _plain_table(source, "\t" if separator in ("tab", r"\t") else separator, sheet, id_column, sample)
    first = next(table.rows, None)
    if first is None:
        raise Refusal(f"{source.name}: the file has no rows.")
    rows = chain([first], table.rows)
    is_an_export = first[1].keys() >= {"id", "group", "split"}  # Its fields may have any names.
    if not (table.tool or is_an_export) and (
        tool := next((tool for tool in BY_ROW if tool.recognises(first[1])), None)
    ):
        return Table(tool.name, tool.rows(source, rows), tool)
    return Table(table.format, rows, table.tool)


def _plain_table(source: Source, separator: str, sheet: str, id_column: str, sample: int) -> Table:
    magic, suffix = source.binary().read(4), source.name.lower().rpartition(".")[2]
    if suffix == "eval":
        raise Refusal(f"{source.name}: convert this log with `inspect log convert --to json`, and import the JSON.")
    if magic == OLD_OFFICE or suffix in ("ods", "numbers"):
        raise Refusal(f"{source.name}: save this spreadsheet as .xlsx with no password, or as CSV.")
    if magic[:2] == b"\x1f\x8b" or suffix == "zip":
        whole = " If it is a whole project, use `anchorline import NAME --project`." * (suffix == "zip")
        raise Refusal(f"{source.name}: unpack this archive, and import the files in it.{whole}")
    if magic == b"PK\x03\x04":
        from annotation.files.reading.excel import excel_rows

        return Table("Excel", excel_rows(source, sheet=sheet, id_column=id_column, sample=sample))
    if magic == b"PAR1":
        from annotation.files.reading.parquet import parquet_rows

        return Table("Parquet", parquet_rows(source))
    start = "".join(source.stream().read(1000).split())
    if start.startswith(("{", "[{", "[]")) or suffix in ("json", "jsonl", "ndjson"):
        return _json_table(source)
    if len(separator) > 1 or separator in ('"', "\r", "\n", " "):
        raise Refusal(f"{quoted(separator)} cannot separate cells. Give one character, or `tab`.")
    return Table("CSV", delimited_rows(source, separator=separator, id_column=id_column))


def _json_table(source: Source) -> Table:
    keys = outline(source, until=TELLTALES)
    if "id" not in keys and (tool := next((tool for tool in BY_OUTLINE if tool.recognises(keys)), None)):
        return Table(tool.name, tool.rows(source, iter(())), tool)
    if set(keys.values()) in ({"{"}, {"["}) and not keys.keys().isdisjoint(ID_NAMES):
        raise Refusal(f'{source.name}: this has a list for each column. In pandas, write it with orient="records".')
    lists = [key for key, start in keys.items() if start == "[" and key not in ("messages", "tools")]
    is_wrapper = len(lists) == 1 and {key.lower() for key in keys}.isdisjoint([*ID_NAMES, *TELLTALES, "messages"])
    return Table("JSON", object_rows(source, under=lists[0] if is_wrapper else ""))
