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
    versions = {version.pk: (version.key, version.levels) for version in current_criteria(project)}
    raters = {rater.pk: (rater.name, rater.kind) for rater in project.raters.all()}
    batches = {batch.pk: f"{batch.kind}: {batch.name}" for batch in project.batches.all()}
    labels = Annotation.objects.filter(item__project=project, current=True).order_by("item", "pk")
    stored = labels.values_list("item__key", "version", "rater", "level", "state", "replicate", "rationale", "batch")

    def rows() -> Iterator[Sequence[Any]]:
        for item, version, rater, level, state, replicate, rationale, batch in stored.iterator(5000):
            key, levels = versions[version]
            label = "" if level is None else levels[level].label
            yield item, key, *raters[rater], label, state, replicate, rationale, batches[batch]

    return ("item", "criterion", "rater", "kind", "label", "state", "replicate", "rationale", "source"), rows()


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
    return _csv(columns, rows) if as_csv else _json_lines(columns, rows)


def _csv(columns: Sequence[str], rows: Iterator[Sequence[Any]]) -> Iterator[bytes]:
    yield "\ufeff".encode()  # Without a byte-order mark, Excel does not read CSV as UTF-8.
    for chunk in chunks(chain([columns], rows), 2000):
        text, cell = io.StringIO(), cache(lambda value: guard(value.strip()))  # Most cells repeat.
        csv.writer(text).writerows([cell(x if isinstance(x, str) else as_text(x)) for x in row] for row in chunk)
        yield text.getvalue().encode()


def _json_lines(columns: Sequence[str], rows: Iterator[Sequence[Any]]) -> Iterator[bytes]:
    for chunk in chunks(rows, 2000):
        objects = ({name: x for name, x in zip(columns, row, strict=True) if x is not None} for row in chunk)
        yield "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in objects).encode()
