"""Excel workbooks."""

import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils.escape import unescape

from annotation.errors import Refusal, quoted
from annotation.files.reading.grid import ID_NAMES, SHEET, Cells, Grid, find_grid
from annotation.files.rows import LIMIT_MB, Columns, Row, cleaned
from annotation.files.source import MEGABYTE, Source

UNSAVED = "(a formula with no saved value)"

warnings.filterwarnings("ignore", module="openpyxl")  # It warns of styles and extensions that it leaves out.


def excel_rows(source: Source, *, sheet: str, id_column: str, sample: int = 0) -> Iterator[Row]:
    """A `sample` of about that many rows takes the first of each sheet."""
    try:
        grids = _grids(source, sheet, id_column)
        grids = grids if sheet else _of_one_table(source, grids, id_column)
        if len(grids) > 1:
            source.notice(f"Read as one table: the sheets {', '.join(map(quoted, grids))} of {source.name}.")
        spelling = {key: name for grid in grids.values() for key, name in _columns(grid).items()}
        empty = dict.fromkeys(Columns(source).names(list(spelling.values()), "its sheets"), "")
        for title, grid in grids.items():
            grid.names = [spelling.get(name.casefold(), "") for name in grid.names]
            for place, values in islice(grid.rows(), max(1, sample // len(grids)) if sample else None):
                if column := next((name for name, value in values.items() if value is UNSAVED), None):
                    cause = "its formula has no saved value. Open the workbook in a spreadsheet, and save it again."
                    raise source.refusal(f"{place}, column {quoted(column)}", cause)
                yield place, values if len(grids) == 1 else {SHEET: title} | empty | values
    except (Refusal, MemoryError):
        raise
    except Exception as error:  # A damaged workbook can make openpyxl raise nearly anything.
        raise Refusal(f"{source.name}: this cannot be read as an Excel workbook: {quoted(error)}.") from None


def _grids(source: Source, wanted: str, id_column: str) -> dict[str, Grid]:
    _check_size(source, sum(entry.file_size for entry in ZipFile(source.binary()).infolist()))
    opened = partial(load_workbook, source.binary(), read_only=True, keep_links=False)
    sheets, with_formulas = {x.title.casefold(): x for x in opened(data_only=True).worksheets}, cache(opened)
    names = [wanted] if wanted.casefold() in sheets else [name.strip() for name in wanted.split(",") if wanted]
    if unknown := [name for name in names if name.casefold() not in sheets]:
        titles = ", ".join(sheet.title for sheet in sheets.values())
        raise Refusal(f"{source.name}: there is no sheet named {quoted(unknown[0])}. Its sheets are: {titles}.")
    grids = {}
    for sheet in [sheets[name.casefold()] for name in names] or sheets.values():
        prefix = f"sheet {quoted(sheet.title)}, " if len(sheets) > 1 else ""
        if not wanted and sheet.sheet_state != "visible":
            source.notice(f"Not read, for being hidden: the sheet {quoted(sheet.title)} of {source.name}.")
        elif grid := find_grid(source, _cells(source, sheet, with_formulas), id_column=id_column, prefix=prefix):
            grids[sheet.title] = grid
    return grids


def _of_one_table(source: Source, grids: dict[str, Grid], id_column: str) -> dict[str, Grid]:
    """The main sheet, and those with its id and some or all of its other columns, as for each month or rater."""
    if len(grids) < 2:
        return grids
    ids, has = [id_column.casefold()] if id_column else ID_NAMES, {x: _columns(grids[x]).keys() for x in grids}
    main = max(grids, key=lambda title: (not has[title].isdisjoint(ids), len(has[title])))
    key = next((name for name in (*ids, *has[main]) if name in has[main]), "")
    alike = [x for x in grids if x == main or (key in has[x] and len(has[x]) > 1 and has[x] <= has[main])]
    others = [title for title in grids if title not in alike]
    for title in others:
        if not has[title].isdisjoint([key, *ids]) or 2 * len(has[title] & has[main]) > len(has[main]):
            differing = ", ".join(map(quoted, sorted(has[title] ^ has[main])[:10]))
            raise Refusal(
                f"{source.name}: the sheets {quoted(main)} and {quoted(title)} may or may not be one table: only one "
                f"of them has {differing}. Name the sheet to read, or several with commas between, of: "
                f"{', '.join(grids)}."
            )
    if others:
        titles = ", ".join(map(quoted, others))
        source.notice(f"Not read, for having other columns: the sheets {titles} of {source.name}.")
    return {title: grids[title] for title in alike}


def _columns(grid: Grid) -> dict[str, str]:
    return {name.casefold(): name for name in grid.names if name}


def _cells(source: Source, sheet: Any, with_formulas: Callable[[], Any]) -> Iterator[Cells]:
    """A formula with no saved value looks like a blank cell with a style. Only then is the sheet read for formulas."""
    unpacked, formulas = 0, _rows(lambda: with_formulas()[sheet.title])
    for number, row in _rows(lambda: sheet):
        cells = cleaned(source, f"row {number}", map(_value, row))
        _check_size(source, unpacked := unpacked + sum(len(x) for x in cells if isinstance(x, str)))
        if blank := [i for i, x in enumerate(row) if x is not EMPTY_CELL and x.value is None and x.data_type == "n"]:
            written = next(row for at, row in formulas if at == number)
            for index in blank:
                cells[index] = UNSAVED if written[index].data_type == "f" else ""
        yield cells


def _rows(get_sheet: Callable[[], Any]) -> Iterator[tuple[int, Any]]:
    sheet = get_sheet()
    sheet.reset_dimensions()  # Some programs state them wrongly.
    yield from enumerate(sheet.iter_rows(), 1)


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
