"""A file of items: read and checked first, then stored."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from annotation.bulk import chunks, insert_rows
from annotation.errors import Refusal, counted, quoted
from annotation.files.rows import MAX_ROW_CHARACTERS, as_text, read_rows, short_text
from annotation.files.source import Source
from annotation.items.grouping import default_group, default_split
from annotation.items.models import NO_CONTENT
from annotation.models import Field, Item, Project

SPLITS = {split: split for split in Item.Split.values} | {"training": "train", "val": "validation", "dev": "validation"}
ITEM_COLUMNS = ("project_id", "key", "group", "split", "content")


class NewItem(NamedTuple):
    place: str
    group: str
    split: str  # empty where the file gives none
    content: str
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
        item = NewItem(place, group or default_group(key, shown_text), SPLITS.get(split, ""), stored, bool(group))
        first = found.items.setdefault(key, item)
        if first is not item:
            if not _same_content(first.content, item.content) or (first.group, first.split) != (item.group, item.split):
                raise source.refusal(place, f"the id {quoted(key)} is also on {first.place}, with other values.")
            found.repeats += 1
    if unknown := [name for name in (group_by, *metadata) if name and name.casefold() not in columns]:
        names = ", ".join(columns.values())
        raise Refusal(f"{source.name}: there is no column named {quoted(unknown[0])}. Its columns are: {names}.")
    return found


def store_items(project: Project, found: ItemFile) -> list[str]:
    """Add the items that are new, fill in those known from labels alone, and return notes on what happened."""
    source, existing = found.source, _existing(project, found)
    filled = {key: item for key, item in existing.items() if item.content == NO_CONTENT != found.items[key].content}
    for key, old in existing.items():
        item = found.items[key]
        same = _same_content(old.content, item.content) and item.split in ("", old.split)
        if key not in filled and not (same and (item.group == old.group or not item.grouped)):
            cause = f"the project already has an item {quoted(key)}, with other values. Give this one a new id."
            raise source.refusal(item.place, cause)

    incoming = {key: item for key, item in found.items.items() if key in filled or key not in existing}
    splits = _splits_by_group(project, source, list(incoming.values()))

    def split_of(item: NewItem) -> str:
        return item.split or splits.get(item.group) or default_split(item.group)

    new = [(project.pk, key, x.group, split_of(x), x.content) for key, x in incoming.items() if key not in filled]
    insert_rows(Item, ITEM_COLUMNS, new)
    for key, old in filled.items():
        item = incoming[key]
        Item.objects.filter(pk=old.pk).update(group=item.group, split=split_of(item), content=item.content)
    for name, shown in found.fields.items():
        Field.objects.update_or_create(project=project, name=name, defaults={"shown": shown})

    notes = [f"Imported {counted(len(incoming), 'item')} from {source.name}."]
    if again := found.repeats + len(existing) - len(filled):
        notes.append(f"Already there, and left unchanged: {counted(again, 'item')}.")
    if blank := [item.place for item in incoming.values() if item.content == NO_CONTENT]:
        notes.append(f"With no text, so no rater will get them: {counted(len(blank), 'item')}, first on {blank[0]}.")
    for shown, heading in ((True, "Raters will see"), (False, "Only leads will see")):
        if names := [name for name in found.fields if found.fields[name] == shown]:
            notes.append(f"{heading}: {', '.join(names)}.")
    return notes


def _existing(project: Project, found: ItemFile) -> dict[str, Item]:
    keys = [key for key in project.items.values_list("key", flat=True) if key in found.items]
    return {item.key: item for chunk in chunks(keys, 900) for item in project.items.filter(key__in=chunk)}


def _splits_by_group(project: Project, source: Source, items: Sequence[NewItem]) -> dict[str, str]:
    """A group lies in one split, or a judge tuned on one of its items would be tested on another."""
    splits = dict(project.items.exclude(content=NO_CONTENT).values_list("group", "split"))
    for item in items:
        if (
            item.split
            and splits.setdefault(item.group, item.split) != item.split
            and not item.group.startswith("auto-")
        ):
            cause = f"the split is {item.split}, but the group {quoted(item.group)} is in {splits[item.group]}."
            raise source.refusal(item.place, f"{cause} All items of a group must share a split.")
    return splits


def _same_content(first: str, second: str) -> bool:
    def cells(content: str) -> dict[str, Any]:
        return {name: as_text(value) for name, value in json.loads(content).items()}

    return first == second or cells(first) == cells(second)
