"""CSV and TSV."""

import csv
from collections.abc import Iterator

from annotation.files.cells import unguard
from annotation.files.reading.grid import find_grid
from annotation.files.rows import LABEL_COLUMNS, MAX_ROW_CHARACTERS, RULING_COLUMNS, Row, check_decoded, clean_text
from annotation.files.source import Source

SEPARATORS = ",;\t|"
SAMPLE_CHARACTERS = 100_000
LONGEST_LINE = 4 * MAX_ROW_CHARACTERS
# An export's text is read exactly. In other files, spaces around a cell and the kind of line break are accidents.
OWN_HEADERS = ('"id","group","split"', ",".join([*LABEL_COLUMNS, "source"]), ",".join(RULING_COLUMNS))

csv.field_size_limit(MAX_ROW_CHARACTERS)


def delimited_rows(source: Source, *, separator: str, id_column: str) -> Iterator[Row]:
    sample = source.stream().read(SAMPLE_CHARACTERS)
    exact = sample.startswith(OWN_HEADERS)
    separator = separator or ("," if exact else _separator(sample))
    if grid := find_grid(source, _cells(source, separator, exact=exact), id_column=id_column):
        grid.separator = separator
        yield from grid.rows()


def _separator(sample: str) -> str:
    """The one that gives the most regular table."""
    from clevercsv.detect_pattern import pattern_score
    from clevercsv.dialect import SimpleDialect

    whole_lines = sample.rpartition("\n")[0] if len(sample) == SAMPLE_CHARACTERS else sample
    text = (whole_lines or sample).encode("ascii", "replace").decode().replace("\0", "")
    return max(SEPARATORS, key=lambda separator: pattern_score(text, SimpleDialect(separator, '"', "")) if text else 0)


def _lines(source: Source, *, exact: bool) -> Iterator[str]:
    stream = source.stream(newline="" if exact else None)
    for number, line in enumerate(iter(lambda: stream.readline(LONGEST_LINE), ""), 1):
        if len(line) == LONGEST_LINE:
            raise source.refusal(f"line {number}", f"it is over the limit of {LONGEST_LINE:,} characters.")
        if not line.isascii():
            check_decoded(source, line, number)
        yield clean_text(source, line) if "\0" in line else line


def _cells(source: Source, separator: str, *, exact: bool) -> Iterator[list[str]]:
    number, lines = 0, _lines(source, exact=exact)
    try:
        for cells in csv.reader(lines, delimiter=separator, skipinitialspace=not exact, strict=True):
            number += 1
            yield [unguard(x) if "'" in x else x for x in (cells if exact else map(str.rstrip, cells))]
    except csv.Error as error:
        if "field limit" in str(error):
            cause = f"a cell is over the limit of {MAX_ROW_CHARACTERS:,} characters, or a quote is never closed."
        else:
            cause = 'a quote is never closed, or has text after it. Inside a quoted cell, write " as "".'
        raise source.refusal(f"row {number + 1}", cause) from None
