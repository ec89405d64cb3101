"""A project's labels, items and rulings, streamed as CSV or JSON Lines."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any

from annotation.bulk import chunks
from annotation.files.cells import guard
from annotation.files.rows import as_text
from annotation.models import Annotation, Project, Ruling, User
from annotation.projects.writing import log
from annotation.rubrics.queries import current_criteria

Table = tuple[Sequence[str], Iterator[Sequence[Any]]]


def _labels(project: Project) -> Table:
    versions = {version.pk: (version.key, version.levels, version.compare) for version in current_criteria(project)}
    raters = {rater.pk: (rater.name, rater.kind) for rater in project.raters.all()}
    batches = {batch.pk: f"{batch.kind}: {batch.name}" for batch in project.batches.all()}
    labels = Annotation.objects.filter(item__project=project, current=True).order_by("item", "pk")
    as_stored = ("state", "replicate", "rationale")
    stored = labels.values_list("item__key", "version", "rater", "level", "batch", "swapped", *as_stored)

    def rows() -> Iterator[Sequence[Any]]:
        for item, version, rater, level, batch, swapped, *rest in stored.iterator(5000):
            key, levels, pair = versions[version]
            label = "" if level is None else levels[level].label
            yield item, key, *raters[rater], label, *rest, batches[batch], pair[1] if swapped else ""

    return ("item", "criterion", "rater", "kind", "label", *as_stored, "source", "shown_as_a"), rows()


def _items(project: Project) -> Table:
    fields = [field.name for field in project.fields.all()]
    items = project.items.order_by("pk").iterator(500)
    return ("id", "group", "split", *fields), ((x.key, x.group, x.split, *map(x.values.get, fields)) for x in items)


def _rulings(project: Project) -> Table:
    def rows() -> Iterator[Sequence[Any]]:
        for x in Ruling.objects.filter(item__project=project).select_related().order_by("pk").iterator(500):
            label = "" if x.level is None else x.version.levels[x.level].label
            when = x.created_at.isoformat(timespec="seconds")
            yield x.item.key, x.version.key, label, x.cause, x.reason, x.author.username, x.judge_in_view, when

    return ("item", "criterion", "label", "cause", "reason", "author", "judge_in_view", "ruled_at"), rows()


TABLES = {"labels": _labels, "items": _items, "rulings": _rulings}


def export(*, project: Project, table: str, as_csv: bool, actor: User | None) -> Iterator[bytes]:
    """An export is complete, test items included, so it is logged."""
    log(project, actor, "export", f"Exported the {table}, test items included.")
    columns, rows = TABLES[table](project)
    quoting = csv.QUOTE_ALL if table == "items" else csv.QUOTE_MINIMAL  # Only quotes keep a text's indentation.
    return _csv(columns, rows, quoting) if as_csv else _json_lines(columns, rows)


def _csv(columns: Sequence[str], rows: Iterator[Sequence[Any]], quoting: Any) -> Iterator[bytes]:
    yield "\ufeff".encode()  # Without a byte-order mark, Excel does not read CSV as UTF-8.
    for chunk in chunks(chain([columns], rows), 2000):
        text, cell = io.StringIO(), cache(guard)  # Most cells repeat.
        cells = ([cell(x if isinstance(x, str) else as_text(x)) for x in row] for row in chunk)
        csv.writer(text, quoting=quoting).writerows(cells)
        yield text.getvalue().encode()


def _json_lines(columns: Sequence[str], rows: Iterator[Sequence[Any]]) -> Iterator[bytes]:
    for chunk in chunks(rows, 2000):
        objects = ({name: x for name, x in zip(columns, row, strict=True) if x is not None} for row in chunk)
        yield "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in objects).encode()
