"""Stores staged labels beside what the project already has. The caller holds the project's lock."""

import json

from django.db import connection
from django.utils import timezone

from annotation.bulk import analyse, fill_table
from annotation.errors import Refusal, counted, quoted
from annotation.files.importing.answers import NOTE
from annotation.files.importing.label_reader import FINAL, NO_LEVEL, StagedLabels
from annotation.files.importing.mapping import Words
from annotation.items.grouping import default_group, default_split
from annotation.items.models import NO_CONTENT
from annotation.items.queries import items_with_text
from annotation.models import Annotation, Batch, Project, Rater
from annotation.rulings.imported import ImportedRuling, import_rulings
from annotation.text import folded

ITEM_COLUMNS = ("project_id", "key", "group", "split", "content", "has_text")
ITS_ITEM = "i.project_id = %s AND i.key = l.item"
# CROSS JOIN makes SQLite, which has no figures on these tables, take them in this order.
JOINED = "staged_labels l CROSS JOIN staged_raters r CROSS JOIN annotation_item i"
JOINED_ON = f"r.n = l.rater AND {ITS_ITEM}"


def store_labels(project: Project, labels: StagedLabels, words: Words) -> list[str]:
    """Add the labels that are new, and return notes on what happened."""
    stage = labels.stage
    created = _create_items(project, labels)
    any_known = _store_raters(project, labels, replace=words.replace)
    replaced = _drop_known(project, labels, replace=words.replace) if any_known else 0
    added, now = 0, connection.ops.adapt_datetimefield_value(timezone.now())
    for source, start, end in zip(labels.sources, [0, *labels.ends], labels.ends, strict=False):
        batch = project.batches.create(kind=Batch.Kind.IMPORT, name=source.name)
        new = stage.run(
            "INSERT INTO annotation_annotation "
            "(item_id, version_id, rater_id, replicate, state, level, rationale, batch_id, counts, created_at) "
            f"SELECT i.id, l.version, r.id, l.replicate, l.state, NULLIF(l.level, {NO_LEVEL}), l.rationale, %s, %s, %s "
            f"FROM {JOINED} WHERE {JOINED_ON} AND l.n > %s AND l.n <= %s ORDER BY l.n",
            *(batch.pk, True, now, project.pk, start, end),
        )
        added += new
        if not new:
            batch.delete()
    analyse("annotation_annotation", added=added)
    finals = _store_finals(project, labels, words)

    judges = sum(rater.kind == Rater.Kind.JUDGE for rater in labels.raters.values())
    who = f"{counted(len(labels.raters) - judges, 'human rater')} and {counted(judges, 'judge')}"
    seen = "with" if words.final_saw_judges else "with no"
    exported = finals and stage.first("SELECT 1 FROM staged_labels WHERE ruling IS NOT NULL LIMIT 1")
    made = "as they were exported" if exported and not words.final_saw_judges else f"made {seen} judges' labels in view"
    also = [
        (f"Recorded as rulings, {made}", finals, "final answer"),
        ("Created from the labels, with no text", created, "item"),
        ("Already there, and left unchanged", labels.count - added - finals, "label"),
        ("Replaced, with the earlier value kept", replaced, "label"),
        *((remark, number, "label") for remark, number in labels.remarks.items()),
    ]
    headline = f"Imported {counted(added, 'label')} by {who} from {', '.join(x.name for x in labels.sources)}."
    return [headline, *(f"{what}: {counted(number, noun)}." for what, number, noun in also if number)]


def _create_items(project: Project, labels: StagedLabels) -> int:
    """Labels create their items, until the project has one with text. After that, an unknown id is a mistake."""
    stage = labels.stage
    stage.create(
        "staged_unknown",
        "AS SELECT item, n FROM (SELECT item, MIN(n) AS n FROM staged_labels GROUP BY item) l "
        f"WHERE NOT EXISTS (SELECT 1 FROM annotation_item i WHERE {ITS_ITEM})",
        project.pk,
    )
    unknown, first = stage.first("SELECT COUNT(*), MIN(n) FROM staged_unknown")
    if unknown and items_with_text(project).exists():
        others = f" ({counted(unknown - 1, 'more id')} in the file too)" if unknown > 1 else ""
        raise labels.refusal(
            first, f"the project has no item with the id {quoted(*labels.get(first, 'item'))}{others}."
        )
    for batch in stage.batches("SELECT item FROM staged_unknown ORDER BY n", size=10_000):
        groups = ((key, default_group(key, [])) for [key] in batch)
        rows = ((project.pk, key, group, default_split(group), NO_CONTENT, False) for key, group in groups)
        fill_table("annotation_item", ITEM_COLUMNS, rows)
    analyse("annotation_item", added=unknown)
    return int(unknown)


def _store_raters(project: Project, labels: StagedLabels, *, replace: bool) -> bool:
    """Return whether the project had any of them."""
    known = {folded(rater.name): rater for rater in project.raters.all()}
    again = [(named, known[name]) for name, named in labels.raters.items() if name in known]
    for named, rater in ((named, rater) for named, rater in again if named.kind != rater.kind):
        start = f"{named.place}: {quoted(named.name)}"
        if not (replace and rater.imported and named.stated):
            fix = " To correct that, give a `kind` and import with the option to replace." if rater.imported else ""
            raise Refusal(f"{start} is a {named.kind} here, but a {rater.kind} in the project.{fix}")
        if Annotation.objects.filter(rater=rater, counts=True).exclude(replicate=1).exists():
            raise Refusal(f"{start} has replicates in the project, so cannot be a person.")
        rater.kind = named.kind
        rater.save(update_fields=["kind"])
    new = [
        Rater(project=project, name=named.name, kind=named.kind, imported=True)
        for name, named in labels.raters.items()
        if name not in known
    ]
    known |= {folded(rater.name): rater for rater in Rater.objects.bulk_create(new, batch_size=1000)}
    labels.stage.create("staged_raters", "(n INTEGER PRIMARY KEY, id BIGINT, imported BOOLEAN)")
    rows = [(named.number, known[name].pk, known[name].imported) for name, named in labels.raters.items()]
    fill_table("staged_raters", ["n", "id", "imported"], rows)
    return bool(again)


def _drop_known(project: Project, labels: StagedLabels, *, replace: bool) -> int:
    """Unstage the labels that the project has, and set aside those that it has otherwise. Return how many those are."""
    stage = labels.stage
    same_answer = f"a.state = l.state AND COALESCE(a.level, {NO_LEVEL}) = l.level"
    same_words = f"a.rationale = l.rationale OR (l.state <> '{NOTE}' AND (l.rationale = '' OR NOT (r.imported AND %s)))"
    stage.create(
        "staged_known",
        f"AS SELECT l.n, a.id, {same_answer} AND ({same_words}) AS same FROM {JOINED} "
        "CROSS JOIN annotation_criterionversion c CROSS JOIN annotation_criterionversion v "
        f"CROSS JOIN annotation_annotation a WHERE {JOINED_ON} AND c.id = l.version AND v.pool = c.pool AND a.counts "
        "AND a.version_id = v.id AND a.rater_id = r.id AND a.item_id = i.id AND a.replicate = l.replicate",
        *(replace, project.pk),
    )
    stage.run("DELETE FROM staged_labels WHERE n IN (SELECT n FROM staged_known WHERE same)")
    own = "SELECT MIN(n) FROM staged_labels WHERE rater IN (SELECT n FROM staged_raters WHERE NOT imported)"
    if n := stage.first(own)[0]:
        name = quoted(labels.rater(*labels.get(n, "rater")).name)
        cause = f"{name} labels in this project, so a file cannot add to or change their labels."
        raise labels.refusal(n, f"{cause} Give the rater another name in the file.")
    if not replace and (n := stage.first("SELECT MIN(n) FROM staged_known WHERE NOT same")[0]):
        rater, item = labels.get(n, "rater, item")
        cause = f"{quoted(labels.rater(rater).name)} already has a different label here for the item {quoted(item)}."
        raise labels.refusal(n, f"{cause} To correct it, import with the option to replace.")
    differing = "SELECT id FROM staged_known WHERE NOT same"
    return stage.run(
        f"UPDATE annotation_annotation SET counts = %s, replaced = %s WHERE id IN ({differing})", False, True
    )


def _store_finals(project: Project, labels: StagedLabels, words: Words) -> int:
    added = 0
    for batch in labels.stage.batches(
        "SELECT l.n, i.id, l.version, l.level, l.rationale, l.ruling FROM staged_labels l CROSS JOIN annotation_item i "
        f"WHERE l.rater = {FINAL} AND {ITS_ITEM} ORDER BY l.n",
        project.pk,
        size=900,
    ):
        given = [
            ImportedRuling(
                item, labels.criteria[version], None if level == NO_LEVEL else level, why, **json.loads(more or "{}")
            )
            for _, item, version, level, why, more in batch
        ]
        new, overruling = import_rulings(given, judge_in_view=words.final_saw_judges)
        if overruling and not words.replace:
            cause = "the project has ruled otherwise on this item. To overrule that, import with the option to replace."
            raise labels.refusal(batch[given.index(overruling[0])][0], cause)
        added += new
    return added
