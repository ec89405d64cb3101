"""Stores a file of labels that has been read, beside what the project already has."""

from collections.abc import Iterable
from typing import Any

from django.db import connection
from django.utils import timezone

from annotation.bulk import chunks, insert_rows
from annotation.errors import counted, quoted
from annotation.files.item_import import ITEM_COLUMNS
from annotation.files.label_reader import JUDGE, NOTE, OPTIONAL, REQUIRED, LabelFile
from annotation.items.grouping import default_group, default_split
from annotation.items.models import NO_CONTENT
from annotation.items.queries import items_with_text
from annotation.models import Annotation, Batch, Item, Project, Rater
from annotation.rubrics.queries import current_criteria


def store_labels(project: Project, found: LabelFile, *, replace: bool) -> list[str]:
    """Add the labels that are new, and return notes on what happened."""
    source = found.source
    items, created = _item_ids(project, found)
    raters = _raters(project, found, replace=replace)
    known = _known(project, raters.values())
    rows, replaced = [], []
    for (version, name, item, replicate), label in found.labels.items():
        key = (version, raters[name].pk, items[item], replicate)
        old = known.get(key)
        new_reason = old and replace and raters[name].imported and label.rationale not in ("", old[3])
        if (
            old
            and old[1:3] == (label.state, label.level)
            and not new_reason
            and (label.state != NOTE or old[3] == label.rationale)
        ):
            continue
        if not raters[name].imported:
            cause = f"{quoted(name)} labels in this project, so a file cannot add to or change their labels."
            raise source.refusal(label.place, f"{cause} Give the rater another name in the file.")
        if old and not replace:
            cause = f"{quoted(name)} already has a different label here for the item {quoted(item)}."
            raise source.refusal(label.place, f"{cause} To correct it, import with the option to replace.")
        if old:
            replaced.append(old[0])
        rows.append((*key, *label[1:]))

    for chunk in chunks(replaced, 900):
        Annotation.objects.filter(pk__in=chunk).update(counts=False, replaced=True)
    if rows:
        batch = project.batches.create(kind=Batch.Kind.IMPORT, name=source.name)
        shared = (batch.pk, True, connection.ops.adapt_datetimefield_value(timezone.now()))
        columns = ("version_id", "rater_id", "item_id", "replicate", "state", "level", "rationale")
        insert_rows(Annotation, (*columns, "batch_id", "counts", "created_at"), (row + shared for row in rows))

    judges = sum(rater.kind == JUDGE for rater in raters.values())
    who = f"{counted(len(raters) - judges, 'human rater')} and {counted(judges, 'judge')}"
    also = [
        ("Created from the labels, with no text", created, "item"),
        ("Already there, and left unchanged", found.repeats + len(found.labels) - len(rows), "label"),
        ("Replaced, with the earlier value kept", len(replaced), "label"),
        ("Skipped, because a person's label is empty", found.blank_people, "row"),
        ("Counted as failures, because a judge's label is empty", found.blank_judges, "row"),
    ]
    headline = f"Imported {counted(len(rows), 'label')} by {who} from {source.name}."
    notes = [headline, *(f"{what}: {counted(number, noun)}." for what, number, noun in also if number)]
    if ignored := sorted(found.columns - {*REQUIRED, *OPTIONAL, "source", "shown_as_a"}):
        notes.append(f"Ignored columns: {', '.join(ignored)}. The optional ones are: {', '.join(OPTIONAL)}.")
    return notes


def _known(project: Project, raters: Iterable[Rater]) -> dict[tuple[int, ...], tuple[Any, ...]]:
    """These raters' labels that count, each under the current version of its pool."""
    current = {version.pool: version.pk for version in current_criteria(project)}
    counted = Annotation.objects.filter(version__pool__in=current, rater__in=list(raters), counts=True)
    rows = counted.values_list("version__pool", "rater", "item", "replicate", "pk", "state", "level", "rationale")
    return {(current[row[0]], *row[1:4]): row[4:] for row in rows.iterator()}


def _item_ids(project: Project, found: LabelFile) -> tuple[dict[str, int], int]:
    """Every item's id by its key, and how many had to be created."""
    ids = dict(project.items.values_list("key", "pk"))
    unknown: dict[str, str] = {}
    for (_, _, key, _), label in found.labels.items():
        if key not in ids:
            unknown.setdefault(key, label.place)
    if unknown and items_with_text(project).exists():
        key, place = next(iter(unknown.items()))
        others = f" ({counted(len(unknown) - 1, 'more id')} in the file too)" if len(unknown) > 1 else ""
        raise found.source.refusal(place, f"the project has no item with the id {quoted(key)}{others}.")
    if unknown:
        groups = ((key, default_group(key, [])) for key in unknown)
        insert_rows(
            Item, ITEM_COLUMNS, ((project.pk, key, g, default_split(g), NO_CONTENT, False) for key, g in groups)
        )
        ids = dict(project.items.values_list("key", "pk"))
    return ids, len(unknown)


def _raters(project: Project, found: LabelFile, *, replace: bool) -> dict[str, Rater]:
    known = {rater.name.casefold(): rater for rater in project.raters.all()}
    raters = {}
    for name, (kind, place) in found.raters.items():
        raters[name] = known.get(name.casefold()) or project.raters.create(name=name, kind=kind, imported=True)
        rater = raters[name]
        if rater.kind != kind:
            if not (replace and rater.imported and "kind" in found.columns):
                fix = " To correct that, give a `kind` and import with the option to replace." if rater.imported else ""
                raise found.source.refusal(
                    place, f"{quoted(name)} is a {kind} here, but a {rater.kind} in the project.{fix}"
                )
            if Annotation.objects.filter(rater=rater, counts=True).exclude(replicate=1).exists():
                raise found.source.refusal(
                    place, f"{quoted(name)} has replicates in the project, so cannot be a person."
                )
            rater.kind = kind
            rater.save(update_fields=["kind"])
    return raters
