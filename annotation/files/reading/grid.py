"""From rows of cells, as CSV and Excel have them, to rows of named values."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, islice, zip_longest
from statistics import median_low
from typing import Any

from annotation.errors import counted, quoted
from annotation.files.rows import LABEL_COLUMNS, MAX_COLUMNS, Columns, Row, as_text
from annotation.files.source import Source

HEADER_WITHIN = 20
ID_NAMES = ("id", "item")
SHEET = "sheet"  # the column that names each row's sheet, where several are read
TOTALS = ("total", "totals", "grand total", "subtotal", "sum", "average", "avg", "mean", "median")
FIGURE = re.compile(r"[-+\d.,% ]*")
Cells = Sequence[Any]  # with "" for an empty one


@dataclass
class Grid:
    source: Source
    names: list[str]
    body: Iterator[tuple[int, Cells]]
    prefix: str = ""  # of each place
    separator: str = ""  # in a text file, where a row of another length is a sign of a broken quote

    def rows(self) -> Iterator[Row]:
        names, width, prefix = self.names, len(self.names), self.prefix
        # A first column with no name is the row index that pandas and R write.
        unnamed, ragged = [index for index, name in enumerate(names) if index and not name], False
        for number, cells in self._without_totals():
            place = f"{prefix}row {number}"
            if len(cells) != width:
                self._check_length(place, cells)
                if self.separator and len(cells) < width and not ragged:
                    ragged = True
                    self.source.notice(f"{self.source.name} has rows that end early, first {place}. The rest is empty.")
                cells = [*cells[:width], *[""] * (width - len(cells))]
            if unnamed and any(cells[index] != "" for index in unnamed):
                raise self.source.refusal(place, "it has a value in a column with no name in the header.")
            values = dict(zip(names, cells, strict=True))
            if values.pop("", "") == "" or any(value != "" for value in values.values()):
                yield place, values

    def _without_totals(self) -> Iterator[tuple[int, Cells]]:
        """Nor empty rows. Among ids with no digit, `total` may be an id too, so only a last row is in doubt."""
        previous, in_doubt, may_sum = "", 0, self.names[0] not in LABEL_COLUMNS[1:]
        for number, cells in self.body:
            if cells.count("") == len(cells):
                continue
            sums = may_sum and _sums_up(cells)
            if sums and re.search(r"\d", as_text(previous)):
                self.source.notice(
                    f"Left out of {self.source.name}, as totals: rows that start with {quoted(cells[0])}."
                )
                continue
            previous, in_doubt = cells[0], number * sums
            yield number, cells
        if in_doubt:
            cause = f"{quoted(previous)} looks like a row of totals. Delete it or, if it is an item, move it up."
            raise self.source.refusal(f"{self.prefix}row {in_doubt}", cause)

    def _check_length(self, place: str, cells: Cells) -> None:
        width = len(self.names)
        if any(cell != "" for cell in cells[width:]) or (self.separator and len(cells) == 1):
            hint = f" Quote text that holds {self.separator!r} or a line break." if self.separator else ""
            raise self.source.refusal(place, f"it has {counted(len(cells), 'cell')}, and the header {width}.{hint}")


def _sums_up(cells: Cells) -> bool:
    if not isinstance(cells[0], str) or cells[0].lower().rstrip(":") not in TOTALS:
        return False
    figures = [as_text(cell) for cell in cells[1:]]
    return any(figures) and all(map(FIGURE.fullmatch, figures))


def find_grid(source: Source, lines: Iterator[Cells], *, id_column: str, prefix: str = "") -> Grid | None:
    """The table under its header, which may have a title above it and may take two rows. None if all is empty."""
    body = enumerate(lines, 1)
    top = list(islice(((n, cells) for n, cells in body if cells.count("") < len(cells)), HEADER_WITHIN))
    if not top:
        return None
    texts = [[as_text(cell) for cell in cells] for _, cells in top]
    id_names = [id_column.casefold()] if id_column else ID_NAMES
    at = _past_title(texts, [number for number, _ in top], _header_row(texts, id_names), id_names)
    header = texts[at]
    if at + 1 < len(texts) and _spans(header, texts[at + 1], id_below=False):
        header, at = _joined(header, texts[at + 1]), at + 1
    elif at and _spans(texts[at - 1], header, id_below=True):
        header = _joined(texts[at - 1], header)
    names = Columns(source).names(header, f"{prefix}row {top[at][0]}")
    return Grid(source, names, chain(top[at + 1 :], body), prefix)


def _header_row(rows: list[list[str]], id_names: Sequence[str]) -> int:
    """The first that names the id or, with none, the first that is about as full as any."""
    filled = [sum(map(bool, row)) for row in rows]
    least = min(2, sorted(filled)[len(filled) // 2])
    for index, row in enumerate(rows):
        if filled[index] >= least and any(cell.casefold() in id_names for cell in row):
            return index
    return next(index for index, count in enumerate(filled) if count >= max(least, max(filled) - 1))


def _past_title(rows: list[list[str]], numbers: list[int], at: int, id_names: Sequence[str]) -> int:
    """A title such as `Item, Help desk` is narrower than the header, which names the id or follows an empty row."""
    if at + 1 < len(rows) and _spans(rows[at], rows[at + 1], id_below=False):
        return at
    widths = [max((index for index, cell in enumerate(row) if cell), default=0) for row in rows]
    for index in (index for index in range(at + 1, len(rows)) if widths[index] > max(widths[at:index])):
        starts_table = numbers[index] > numbers[index - 1] + 1 and median_low(widths[index:]) == widths[index]
        has_figures = any(cell and FIGURE.fullmatch(cell) for cell in rows[index])
        if any(cell.casefold() in id_names for cell in rows[index]) or (
            starts_table and index > at + 1 and not has_figures
        ):
            return index
    return at


def _spans(upper: list[str], lower: list[str], *, id_below: bool) -> bool:
    """Whether the upper row has merged cells, each over names that recur under the next."""
    named = [name.casefold() for name in lower[: 2 * MAX_COLUMNS] if name]
    under_gaps = [below for above, below in zip_longest(upper, lower, fillvalue="") if below and not above]
    starts_empty = not (upper if id_below else lower)[0]
    return starts_empty and sum(map(bool, upper)) > 1 and len(set(named)) < len(named) and bool(under_gaps)


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    over: Iterator[str] = accumulate((above for above, _ in pairs), lambda before, above: above or before)
    return [f"{span} {below}".strip() if below else above for span, (above, below) in zip(over, pairs, strict=True)]
