"""Excel workbooks."""

import warnings
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from annotation.errors import Refusal, quoted
from annotation.files.reading.grid import ID_NAMES, Cells, Grid, find_grid
from annotation.files.rows import LIMIT_MB, Row, cleaned
from annotation.files.source import MEGABYTE, Source

SHEET = "sheet"  # the column that names each row's sheet, where several are read

warnings.filterwarnings("ignore", module="openpyxl")  # It warns of styles and extensions that it leaves out.


def excel_rows(source: Source, *, sheet: str, id_column: str) -> Iterator[Row]:
    try:
        grids = _chosen(source, _grids(source, sheet, id_column))
        for title, grid in grids.items():
            for place, values in grid.rows():
                yield place, values if len(grids) == 1 else {SHEET: title} | values
    except (Refusal, MemoryError):
        raise
    except Exception as error:  # A damaged workbook can make openpyxl raise nearly anything.
        raise Refusal(f"{source.name}: this cannot be read as an Excel workbook: {quoted(error)}.") from None


def _grids(source: Source, wanted: str, id_column: str) -> dict[str, Grid]:
    _check_size(source, sum(entry.file_size for entry in ZipFile(source.binary()).infolist()))
    sheets = load_workbook(source.binary(), read_only=True, data_only=True, keep_links=False).worksheets
    chosen = [x for x in sheets if (x.title.casefold() == wanted.casefold() if wanted else x.sheet_state == "visible")]
    if not chosen:
        titles = ", ".join(sheet.title for sheet in sheets)
        raise Refusal(f"{source.name}: there is no sheet named {quoted(wanted)}. Its sheets are: {titles}.")
    grids = {}
    for sheet in chosen:
        prefix = f"sheet {quoted(sheet.title)}, " if len(sheets) > 1 else ""
        if grid := find_grid(source, _cells(source, sheet), id_column=id_column, prefix=prefix):
            grids[sheet.title] = grid
    return grids


def _chosen(source: Source, grids: dict[str, Grid]) -> dict[str, Grid]:
    """The sheets with the same columns as the main one, as when each rater has their own."""
    if not grids:
        return {}
    main = max(grids.values(), key=lambda grid: (not set(ID_NAMES).isdisjoint(grid.names), len(grid.names)))
    alike = {title: grid for title, grid in grids.items() if _columns(grid).keys() == _columns(main).keys()}
    for grid in alike.values():
        grid.names = [_columns(main).get(name.casefold(), "") for name in grid.names]
    if others := [quoted(title) for title in grids if title not in alike]:
        source.notice(f"Not read, for having other columns: the sheets {', '.join(others)} of {source.name}.")
    return alike


def _columns(grid: Grid) -> dict[str, str]:
    return {name.casefold(): name for name in grid.names if name}


def _cells(source: Source, sheet: Any) -> Iterator[Cells]:
    sheet.reset_dimensions()  # Some programs state them wrongly.
    unpacked = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = cleaned(source, f"row {number}", map(_value, row))
        _check_size(source, unpacked := unpacked + sum(len(x) for x in cells if isinstance(x, str)))
        yield cells


def _check_size(source: Source, unpacked: int) -> None:
    """A text that repeats is stored once, so the cells can come to more than the files in the workbook."""
    if unpacked > LIMIT_MB * MEGABYTE:
        raise Refusal(f"{source.name}: unpacked, the workbook is larger than the limit of {LIMIT_MB:,} MB.")


def _value(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        return unescape(value).replace("\r\n", "\n").rstrip()
    if type(value) is int and set(digits := cell.number_format) == {"0"} and len(digits) > 1:
        return str(value).zfill(len(digits))  # An id that is shown as 007.
    return "" if value is None else value
