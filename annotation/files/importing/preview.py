"""The start of a file: enough to say what its columns are."""

from collections.abc import Iterable, Iterator
from itertools import islice

from annotation.errors import Refusal, quoted
from annotation.files.importing.mapping import Plain, Reading
from annotation.files.reading.grid import SHEET
from annotation.files.rows import SAID, as_text
from annotation.files.source import Source
from annotation.items.queries import items_with_text
from annotation.models import Project

ROWS = 200
LONGEST_CELL = 501
JOINERS = " _-.:/()[]"


class Preview(Plain):
    name: str
    format: str
    reading: Reading
    columns: dict[str, list[str]]  # the first cells of each
    from_tool: bool = False
    has_items: bool = True
    has_labels: bool = False  # that a tool's reader finds, in no column
    metadata: tuple[str, ...] = ()
    notices: list[str] = []

    def find(self, *names: str) -> str:
        """The first of these that is a column, as the file spells it."""
        spelling = {name.casefold(): name for name in self.columns}
        return next((spelling[name.casefold()] for name in names if name.casefold() in spelling), "")

    def lacks(self, *names: str) -> Refusal:
        missing = ", ".join(f"`{name}`" for name in names)
        has = ", ".join(quoted(name) for name in islice(self.columns, 30))
        return Refusal(f"{self.name}: the header has no column named {missing}. Its columns are: {has}.")

    def differs_within_items(self, name: str, id_column: str) -> bool:
        ids = self.columns.get(id_column, [])
        return len(set(zip(ids, self.columns[name], strict=False))) > len(set(ids))

    def items_are_known(self, project: Project | None, id_column: str) -> bool:
        """Whether the project has the text of all these items already."""
        keys = set(self.columns.get(id_column, ()))
        return project is not None and items_with_text(project).filter(key__in=keys).count() == len(keys)


def preview(source: Source, reading: Reading) -> Preview:
    table = reading.open(source, sample=ROWS)
    rows = [
        {name: as_text(value)[:LONGEST_CELL] for name, value in values.items() if name != SAID}
        for _, values in islice(table.rows, ROWS)
    ]
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: [row.get(name, "") for row in rows] for name in names}
    found = Preview(name=source.name, format=table.format, reading=reading, columns=columns, notices=source.notices)
    if table.format == "Excel" and SHEET in columns:
        found.metadata = (SHEET,)
    if tool := table.tool:
        found.from_tool, found.metadata = True, tool.metadata
        found.has_items, found.has_labels = tool.has_items, tool.has_labels
    return found


def rests(column: str, parts: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each of these that the column's name starts or ends with, and the rest of it: `accuracy_ana` has `ana`."""
    for part in sorted(parts, key=len, reverse=True):
        name, size = column.strip(JOINERS), len(part)
        if name.casefold() == part.casefold():
            yield part, ""
        elif name[:size].casefold() == part.casefold() and name[size] in JOINERS:
            yield part, name[size:].strip(JOINERS)
        elif len(name) > size and name[-size:].casefold() == part.casefold() and name[-size - 1] in JOINERS:
            yield part, name[:-size].strip(JOINERS)
