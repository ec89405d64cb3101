"""The Alt-Test's files: for each rater, a label for each item. One file has the people, and one the judges."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePath

from annotation.errors import Refusal, quoted
from annotation.files.reading.grid import ID_NAMES
from annotation.files.reading.json_stream import JsonStream
from annotation.files.rows import Row, Said
from annotation.files.source import Source
from annotation.files.tools.base import Read, Tool


def _read(source: Source, _: Iterator[Row]) -> Iterator[Read]:
    name, stream = PurePath(source.name).name.lower(), JsonStream(source)
    of_judges, of_people = re.search("llm|judge", name), re.search("human|people", name)
    if bool(of_judges) == bool(of_people):
        cause = "only its name can say whose labels these are"
        raise Refusal(f"{source.name}: {cause}. Call it human_annotations.json or llm_annotations.json.")
    for rater in stream.members():
        for item in stream.members():
            label = Said("", rater, stream.value(), "judge" if of_judges else "human")
            yield f"item {quoted(item)} of {quoted(rater)}", {"id": item}, [label]


def _recognises(keys: Mapping[str, str]) -> bool:
    return set(keys.values()) == {"{"} and keys.keys().isdisjoint(ID_NAMES)


TOOL = Tool("the Alt-Test's JSON", _recognises, _read, has_items=False)
