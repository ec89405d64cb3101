"""One pass over the files of an import."""

from collections.abc import Callable, Sequence
from typing import Any

from annotation.files.importing.item_reader import LONGEST_ID, short_text
from annotation.files.importing.mapping import Planned

ROWS_AT_ONCE = 200

Reader = Callable[[str, str, dict[str, Any]], None]  # It takes a row's place, id and values.
Progress = Callable[[float], None]  # It takes the share of the bytes that have been read.


def scan(files: Sequence[Planned], index: int, readers: Sequence[Reader], progress: Progress) -> dict[str, None]:
    """Give each row of one file to the readers, and report now and then. Return the names of its columns."""
    source, mapping = files[index]
    sizes = [source.size for source, _ in files]
    columns: dict[str, None] = {}
    mapping.check(source.name)
    for number, (place, values) in enumerate(mapping.reading.open(source).rows, 1):
        if not values.keys() <= columns.keys():
            columns |= dict.fromkeys(values)
        if not (key := short_text(source, place, values, mapping.id, longest=LONGEST_ID)):
            raise source.refusal(place, f"`{mapping.id}` is {'empty' if mapping.id in values else 'missing'}.")
        for read in readers:
            read(place, key, values)
        if number % ROWS_AT_ONCE == 0:
            progress((sum(sizes[:index]) + source.position) / sum(sizes))
    return columns
