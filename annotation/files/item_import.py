"""Stores a file of items that has been read, beside what the project already has."""

from annotation.bulk import chunks, insert_rows
from annotation.errors import counted, quoted
from annotation.files.item_reader import ItemFile, NewItem, same_content
from annotation.files.source import Source
from annotation.items.actions import refresh_has_text
from annotation.items.grouping import default_split
from annotation.items.models import NO_CONTENT
from annotation.models import Field, Item, Project
from annotation.rubrics.queries import current_criteria

ITEM_COLUMNS = ("project_id", "key", "group", "split", "content", "has_text")


def store_items(project: Project, found: ItemFile, *, replace: bool) -> list[str]:
    """Add the items that are new, fill in those known from labels alone, and return notes on what happened."""
    existing = _existing(project, found)
    changed = {key: old for key, old in existing.items() if _changes(found, old, replace=replace)}
    incoming = {key: item for key, item in found.items.items() if key in changed or key not in existing}
    splits = _splits_by_group(project, found.source, incoming)

    def columns(item: NewItem) -> tuple[str, str, str, bool]:
        return (
            item.group,
            item.split or splits.get(item.group) or default_split(item.group),
            item.content,
            item.has_text,
        )

    insert_rows(
        Item, ITEM_COLUMNS, ((project.pk, key, *columns(x)) for key, x in incoming.items() if key not in changed)
    )
    for key, old in changed.items():
        Item.objects.filter(pk=old.pk).update(**dict(zip(ITEM_COLUMNS[2:], columns(incoming[key]), strict=True)))
    for name, shown in found.fields.items():
        Field.objects.get_or_create(project=project, name=name, defaults={"shown": shown})
    now_hidden = [name for name, shown in found.fields.items() if not shown]
    if project.fields.filter(name__in=now_hidden, shown=True).update(shown=False):
        refresh_has_text(project)
    return _notes(found, list(incoming.values()))


def _changes(found: ItemFile, old: Item, *, replace: bool) -> bool:
    """Whether the file changes this item. It is refused if that would undermine labels or the sealed test items."""
    item = found.items[old.key]
    same_text = same_content(old.content, item.content)
    if same_text and item.split in ("", old.split) and (item.group == old.group or not item.grouped):
        return False
    if old.content == NO_CONTENT:
        return True
    if not same_text and (
        old.round_entries.exists() or old.rulings.exists() or old.annotations.filter(rater__imported=False).exists()
    ):
        fix = "Raters have been given its text, so give this one a new id."
    elif old.sightings.filter(of_judges=True).exists():
        fix = "A judge's label on it has been seen, so it cannot move to another group or split."
    elif any(old.key in version.example_items for version in current_criteria(old.project)):
        fix = "It is a worked example in the rubric, so it cannot change or move to another group or split."
    elif not replace:
        fix = "To correct it, import with the option to replace."
    else:
        return True
    raise found.source.refusal(
        item.place, f"the project already has an item {quoted(old.key)}, with other values. {fix}"
    )


def _notes(found: ItemFile, stored: list[NewItem]) -> list[str]:
    notes = [f"Imported {counted(len(stored), 'item')} from {found.source.name}."]
    if again := found.repeats + len(found.items) - len(stored):
        notes.append(f"Already there, and left unchanged: {counted(again, 'item')}.")
    if blank := [item.place for item in stored if not item.has_text]:
        notes.append(f"With no text, so no rater will get them: {counted(len(blank), 'item')}, first on {blank[0]}.")
    if (groups := len({item.group for item in stored})) < len(stored):
        meaning = "Items of one group count as related, and a verdict needs 10 groups or more."
        notes.append(f"They fall into {counted(groups, 'group')}. {meaning}")
    for shown, heading in ((True, "Raters will see"), (False, "Only leads will see")):
        if names := [name for name in found.fields if found.fields[name] == shown]:
            notes.append(f"{heading}: {', '.join(names)}.")
    return notes


def _existing(project: Project, found: ItemFile) -> dict[str, Item]:
    keys = [key for key in project.items.values_list("key", flat=True) if key in found.items]
    return {item.key: item for chunk in chunks(keys, 900) for item in project.items.filter(key__in=chunk)}


def _splits_by_group(project: Project, source: Source, items: dict[str, NewItem]) -> dict[str, str]:
    """A group lies in one split, or a judge tuned on one of its items would be tested on another."""
    splits = {
        group: split for key, group, split in project.items.values_list("key", "group", "split") if key not in items
    }
    for item in items.values():
        if (
            item.split
            and splits.setdefault(item.group, item.split) != item.split
            and not item.group.startswith("auto-")
        ):
            cause = f"the split is {item.split}, but the group {quoted(item.group)} is in {splits[item.group]}."
            raise source.refusal(item.place, f"{cause} All items of a group must share a split.")
    return splits
