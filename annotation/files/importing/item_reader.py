"""Checks the items in a file's rows, and stages them."""

import json
from collections.abc import Callable
from typing import Any

from pydantic_core import to_json

from annotation.errors import quoted
from annotation.files.importing.mapping import Mapping
from annotation.files.importing.staging import StagedTable, Staging
from annotation.files.rows import MAX_ROW_CHARACTERS, as_text
from annotation.files.source import Source
from annotation.items.grouping import default_group, default_split
from annotation.models import Item, Project

SPLITS = {split: split for split in Item.Split.values} | {"training": "train", "val": "validation", "dev": "validation"}
LONGEST_ID = 500
COLUMNS = {
    "item": "TEXT",
    "grp": "TEXT",
    "grouped": "BOOLEAN",  # whether the file gave the group
    "split": "TEXT",  # empty where the file gives none
    "by_hash": "TEXT",  # the group's split, if nothing else decides it
    "content": "TEXT",  # null where the file gives only groups
    "has_text": "BOOLEAN",
}


class StagedItems(StagedTable):
    def __init__(self, stage: Staging, project: Project) -> None:
        super().__init__(stage, "staged_items", COLUMNS, ["item"])
        self.known = {field.name: field.shown for field in project.fields.all()}
        self.spelling = {name.casefold(): name for name in self.known}
        self.fields: dict[str, bool] = {}  # each field in the files, and whether raters see it

    def reader(self, source: Source, mapping: Mapping) -> Callable[[str, str, dict[str, Any]], None]:
        """A function that takes a row's place, id and values."""
        fields: dict[str, str] = {}  # by column, and empty for one that is no field
        roles = {name.casefold(): column.role for name, column in mapping.columns.items()}
        group_column, with_text, shown = mapping.group or "group", mapping.with_text, self.fields
        previous = None

        def add_field(column: str) -> None:
            role = mapping.role(column)
            role = roles.get(column.casefold(), role) if role == mapping.rest else role
            # `Model` is the field `model`, and must stay hidden if that is.
            name = fields[column] = self.spelling.setdefault(column.casefold(), column) * (
                role in ("shown", "metadata")
            )
            if name:
                shown[name] = role == "shown" and shown.get(name, self.known.get(name, True))

        def add(place: str, key: str, values: dict[str, Any]) -> None:
            nonlocal previous, group_column
            if not values.keys() <= fields.keys():
                for column in [column for column in values if column not in fields]:
                    add_field(column)
                    group_column = column if column.casefold() == group_column.casefold() else group_column
            group = short_text(source, place, values, group_column, longest=LONGEST_ID)
            split = as_text(values.get("split")).lower()
            if split and split not in SPLITS:
                raise source.refusal(place, f"the split is {quoted(split)}, but must be train, validation or test.")
            content, texts = {}, []
            for column, value in values.items():
                if (name := fields[column]) and (text := as_text(value)):
                    content[name] = value
                    if shown[name]:
                        texts.append(f"{name}\0{text}")
            if (key, group, split, content) == previous:  # A file with a row for each label repeats its items.
                return
            previous, stored = (key, group, split, content), to_json(content).decode()
            if len(stored) > MAX_ROW_CHARACTERS:
                raise source.refusal(place, f"the item is over the limit of {MAX_ROW_CHARACTERS:,} characters.")
            in_group = group or default_group(key, sorted(texts))
            about = (key, in_group, bool(group), SPLITS.get(split, ""), default_split(in_group))
            self.add(place, (*about, stored if with_text else None, bool(texts)), characters=len(stored))

        return add

    def check_repeats(self) -> None:
        for later, first in self.repeats("content", "grp", "split"):
            (key, content, *new), (_, before, *old) = (self.get(n, "item, content, grp, split") for n in (later, first))
            if new != old or not same_content(content, before):
                earlier = self.where(first, beside=later)
                raise self.refusal(later, f"the id {quoted(key)} is also on {earlier}, with other values.")


def short_text(source: Source, place: str, values: dict[str, Any], column: str, *, longest: int) -> str:
    """An id or a name from a row."""
    value = values.get(column)
    text = as_text(value)
    if len(text) > longest or isinstance(value, (list, dict)):
        raise source.refusal(place, f"`{column}` must be text of at most {longest} characters, not {quoted(text)}.")
    return text


def same_content(first: str, second: str) -> bool:
    def cells(content: str) -> dict[str, Any]:
        return {name: as_text(value) for name, value in json.loads(content).items()}

    return first == second or cells(first) == cells(second)
