"""JSON and JSON Lines."""

from collections.abc import Iterator

from annotation.files.reading.json_stream import JsonStream
from annotation.files.rows import Columns, Row
from annotation.files.source import Source


def object_rows(source: Source, *, under: str = "") -> Iterator[Row]:
    """Objects one after another, in an array, or in an array that the file's one object has `under` this key."""
    stream, columns = JsonStream(source), Columns(source)
    if under:
        stream.find(under)
    if stream.peek() == "[":
        for number, entry in enumerate(stream.elements(), 1):
            yield columns.row(f"entry {number}", entry)
        if not under and stream.peek():
            raise stream.refusal("this is not valid JSON (there is more after the end of the array).")
        return
    while stream.peek():
        yield columns.row(f"line {stream.line}", stream.value())


def outline(source: Source, *, until: set[str]) -> dict[str, str]:
    """If the file is one object: each of its keys up to one of these, with the first character of its value."""
    stream, found = JsonStream(source), {}
    if stream.peek() != "{":
        return {}
    for key in stream.members():
        found[key] = stream.peek()
        if key in until and "id" not in found:
            return found
        stream.skip()
    return {} if stream.peek() else found
