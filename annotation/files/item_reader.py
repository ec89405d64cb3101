"""Reads and checks a file of items, and stores nothing."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from annotation.errors import Refusal, quoted
from annotation.files.rows import MAX_ROW_CHARACTERS, as_text, read_rows, short_text
from annotation.files.source import Source
from annotation.items.grouping import default_group
from annotation.models import Item, Project

SPLITS = {split: split for split in Item.Split.values} | {"training": "train", "val": "validation", "dev": "validation"}


class NewItem(NamedTuple):
    place: str
    group: str
    split: str  # empty where the file gives none
    content: str
    has_text: bool
    grouped: bool  # whether the file gave the group


@dataclass
class ItemFile:
    source: Source
    fields: dict[str, bool]  # each field in the file, and whether raters see it
    items: dict[str, NewItem]
    repeats: int


def read_items(project: Project, source: Source, *, group_by: str, metadata: Sequence[str]) -> ItemFile:
    known = {field.name: field.shown for field in project.fields.all()}
    hidden = {name.casefold() for name in metadata}
    found = ItemFile(source, {}, {}, 0)
    spelling = {name.casefold(): name for name in known}
    columns: dict[str, str] = {}
    for place, as_written in read_rows(source, required=["id"], optional=["group", "split"]):
        # `Model` is the field `model`, and must stay hidden if that is.
        values = {spelling.setdefault(name.casefold(), name): value for name, value in as_written.items()}
        row = place, values
        for name in values:
            columns.setdefault(name.casefold(), name)
            if name not in found.fields and name not in ("id", "group", "split"):
                found.fields[name] = known.get(name, True) and name.casefold() not in hidden
        key = short_text(source, row, "id", longest=500, required=True)
        group = short_text(source, row, columns.get(group_by.casefold(), group_by) or "group", longest=500)
        split = short_text(source, row, "split", longest=500).lower()
        if split and split not in SPLITS:
            raise source.refusal(place, f"the split is {quoted(split)}, but must be train, validation or test.")
        content = {name: value for name, value in values.items() if name in found.fields and as_text(value)}
        shown_text = [f"{name}\0{as_text(content[name])}" for name in sorted(content) if found.fields[name]]
        stored = json.dumps(content, ensure_ascii=False)
        if len(stored) > MAX_ROW_CHARACTERS:
            raise source.refusal(place, f"the item is over the limit of {MAX_ROW_CHARACTERS:,} characters.")
        in_group = group or default_group(key, shown_text)
        item = NewItem(place, in_group, SPLITS.get(split, ""), stored, bool(shown_text), grouped=bool(group))
        first = found.items.setdefault(key, item)
        if first is not item:
            if not same_content(first.content, item.content) or (first.group, first.split) != (item.group, item.split):
                raise source.refusal(place, f"the id {quoted(key)} is also on {first.place}, with other values.")
            found.repeats += 1
    if unknown := [name for name in (group_by, *metadata) if name and name.casefold() not in columns]:
        names = ", ".join(columns.values())
        raise Refusal(f"{source.name}: there is no column named {quoted(unknown[0])}. Its columns are: {names}.")
    return found


def same_content(first: str, second: str) -> bool:
    def cells(content: str) -> dict[str, Any]:
        return {name: as_text(value) for name, value in json.loads(content).items()}

    return first == second or cells(first) == cells(second)
