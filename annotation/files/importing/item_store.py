"""Stores staged items beside what the project already has. The caller holds the project's lock."""

from annotation.bulk import analyse, chunks
from annotation.errors import counted, quoted
from annotation.files.importing.item_reader import StagedItems, same_content
from annotation.items.actions import after_choosing_fields
from annotation.items.models import NO_CONTENT
from annotation.items.word_index import update_index
from annotation.models import Field, Item, Project
from annotation.rubrics.queries import current_criteria

STORED = "SELECT {} FROM annotation_item i WHERE i.project_id = %s AND i.key = staged_items.item"
SAME_PLACE = "staged_items.split IN ('', i.split) AND (staged_items.grp = i.\"group\" OR NOT staged_items.grouped)"


def store_items(project: Project, items: StagedItems, *, replace: bool) -> list[str]:
    """Add the items that are new, fill in those known from labels alone, and return notes on what happened."""
    stage, pk = items.stage, project.pk
    if has_items := project.items.exists():
        _drop_unchanged(project, items, replace=replace)
    _settle_splits(project, items)
    split = "COALESCE(NULLIF(s.split, ''), (SELECT g.split FROM staged_splits g WHERE g.grp = s.grp), s.by_hash)"
    values = f"s.grp, {split}, COALESCE(s.content, '{NO_CONTENT}'), s.has_text"
    changed = has_items and stage.run(
        f'UPDATE annotation_item SET ("group", split, content, has_text) = '
        f"(SELECT {values} FROM staged_items s WHERE s.item = annotation_item.key) "
        "WHERE project_id = %s AND key IN (SELECT item FROM staged_items)",
        pk,
    )
    is_new = "NOT EXISTS (SELECT 1 FROM annotation_item i WHERE i.project_id = %s AND i.key = s.item)"
    added = stage.run(
        'INSERT INTO annotation_item (project_id, key, "group", split, content, has_text) '
        f"SELECT %s, s.item, {values} FROM staged_items s {f'WHERE {is_new}' * has_items} ORDER BY s.n",
        *[pk] * (1 + has_items),
    )
    analyse("annotation_item", added=added)
    if added or changed:
        update_index(project, afresh=bool(changed))
    for name, shown in items.fields.items():
        Field.objects.get_or_create(project=project, name=name, defaults={"shown": shown})
    now_hidden = [name for name, shown in items.fields.items() if not shown]
    if project.fields.filter(name__in=now_hidden, shown=True).update(shown=False):
        after_choosing_fields(project)
    return _notes(items, changed=changed)


def _drop_unchanged(project: Project, items: StagedItems, *, replace: bool) -> None:
    stage, pk = items.stage, project.pk
    stage.run(
        f"UPDATE staged_items SET (content, has_text) = ({STORED.format('i.content, i.has_text')}) "
        f"WHERE content IS NULL AND EXISTS ({STORED.format(1)})",
        pk,
        pk,
    )
    same = f"{STORED.format(1)} AND i.content = staged_items.content AND {SAME_PLACE}"
    stage.run(f"DELETE FROM staged_items WHERE EXISTS ({same})", pk)
    differing = stage.rows(
        f"SELECT n, staged_items.content, {SAME_PLACE}, i.id, i.content FROM staged_items CROSS JOIN annotation_item i "
        "WHERE i.project_id = %s AND i.key = item AND i.content <> %s ORDER BY n",
        pk,
        NO_CONTENT,
    )
    examples = {key for version in current_criteria(project) for key in version.example_items}
    unchanged = []
    for n, content, same_place, item, before in differing:
        same_text = same_content(before, content)
        if same_text and same_place:
            unchanged.append(n)
            continue
        old = Item.objects.get(pk=item)
        if fix := _objection(old, same_text=same_text, is_example=old.key in examples, replace=replace):
            raise items.refusal(n, f"the project already has an item {quoted(old.key)}, with other values. {fix}")
    for chunk in chunks(unchanged, 900):
        stage.run(f"DELETE FROM staged_items WHERE n IN ({', '.join(['%s'] * len(chunk))})", *chunk)


def _objection(old: Item, *, same_text: bool, is_example: bool, replace: bool) -> str:
    """A change is refused if it would undermine labels or the sealed test items."""
    if not same_text and (
        old.round_entries.exists() or old.rulings.exists() or old.annotations.filter(rater__imported=False).exists()
    ):
        return "Raters have been given its text, so give this one a new id."
    if old.sightings.filter(of_judges=True).exists():
        return "A judge's label on it has been seen, so it cannot move to another group or split."
    if is_example:
        return "It is a worked example in the rubric, so it cannot change or move to another group or split."
    return "" if replace else "To correct it, import with the option to replace."


def _settle_splits(project: Project, items: StagedItems) -> None:
    """A group lies in one split, or a judge tuned on one of its items would be tested on another."""
    stage = items.stage
    stage.create("staged_splits", "(grp TEXT PRIMARY KEY, split TEXT)")
    known = stage.run(
        'INSERT INTO staged_splits SELECT i."group", MIN(i.split) FROM annotation_item i WHERE i.project_id = %s '
        'AND i."group" IN (SELECT grp FROM staged_items) '
        'AND NOT EXISTS (SELECT 1 FROM staged_items s WHERE s.item = i.key) GROUP BY i."group"',
        project.pk,
    )
    given = stage.run(
        "INSERT INTO staged_splits SELECT grp, split FROM staged_items "
        "WHERE n IN (SELECT MIN(n) FROM staged_items WHERE split <> '' GROUP BY grp) ON CONFLICT DO NOTHING"
    )
    analyse("staged_splits", added=known + given)
    clash = (known or given) and stage.first(
        "SELECT s.n, s.split, s.grp, g.split FROM staged_items s JOIN staged_splits g ON g.grp = s.grp "
        "WHERE s.split NOT IN ('', g.split) AND SUBSTR(s.grp, 1, 5) <> 'auto-' ORDER BY s.n LIMIT 1"
    )
    if clash:
        n, split, group, other = clash
        cause = f"the split is {split}, but the group {quoted(group)} is in {other}."
        raise items.refusal(n, f"{cause} All items of a group must share a split.")


def _notes(items: StagedItems, *, changed: int) -> list[str]:
    blank = "CASE WHEN NOT has_text AND content IS NOT NULL THEN n END"
    stored, groups, blanks, first_blank = items.stage.first(
        f"SELECT COUNT(*), COUNT(DISTINCT grp), COUNT({blank}), MIN({blank}) FROM staged_items"
    )
    notes = [f"Imported {counted(stored, 'item')} from {', '.join(source.name for source in items.sources)}."]
    if changed:
        notes.append(f"Of those, already there and now replaced or filled in: {counted(changed, 'item')}.")
    if again := items.count - stored:
        notes.append(f"Already there, and left unchanged: {counted(again, 'item')}.")
    if blanks:
        place = items.where(first_blank, beside=1)
        notes.append(f"With no text, so no rater will get them: {counted(blanks, 'item')}, first on {place}.")
    if groups < stored:
        meaning = "Items of one group count as related, and a verdict needs 10 groups or more."
        notes.append(f"They fall into {counted(groups, 'group')}. {meaning}")
    for shown, heading in ((True, "Raters will see"), (False, "Only leads will see")):
        if names := [name for name in items.fields if items.fields[name] == shown]:
            notes.append(f"{heading}: {', '.join(names)}.")
    return notes
