"""A project's labels, items and rulings, streamed as CSV or JSON Lines."""

import csv
import io
import json
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any

from django.db.models import OuterRef, Q, Subquery

from annotation.bulk import chunks
from annotation.files.cells import guard
from annotation.files.importing.answers import NOTE
from annotation.files.rows import as_text
from annotation.models import Annotation, Assignment, CriterionVersion, Project, Ruling, User
from annotation.projects.writing import log
from annotation.rubrics.queries import current_criteria, pooled

Table = tuple[Sequence[str], Iterator[Sequence[Any]]]


LABEL_COLUMNS = (
    "item",
    "criterion",
    "rater",
    "kind",
    "label",
    "state",
    "replicate",
    "rationale",
    "source",
    "shown_as_a",
)


def _labels(project: Project) -> Table:
    """Those that count, in the current rubric's words, so that importing them gives the same report."""
    current = {version.pool: version for version in current_criteria(project)}
    versions = {version.pk: current[version.pool] for version in pooled(current.values())}
    return LABEL_COLUMNS, _label_rows(project, versions, Q(counts=True, version__in=versions))


def _history(project: Project) -> Table:
    """Every label ever given, in the words of its own rubric version."""
    versions = CriterionVersion.objects.filter(criterion__project=project).select_related("criterion").in_bulk()
    screen = Assignment.objects.filter(
        Q(criterion=None) | Q(criterion=OuterRef("version__criterion")),
        item=OuterRef("item"),
        seat__rater=OuterRef("rater"),
        seat__round__batch=OuterRef("batch"),
    )
    seconds = Subquery(screen.values("seconds")[:1])
    rows = _label_rows(project, versions, Q(), "version__since", "standing", "replaced", "created_at", seconds)
    columns = (*LABEL_COLUMNS, "rubric_version", "standing", "replaced", "given_at", "seconds")
    return columns, ((*row, at.isoformat(timespec="seconds"), took and round(took, 1)) for *row, at, took in rows)


def _label_rows(
    project: Project, versions: dict[int, CriterionVersion], which: Q, *more: Any
) -> Iterator[Sequence[Any]]:
    raters = {rater.pk: (rater.name, rater.kind) for rater in project.raters.all()}
    batches = {batch.pk: f"{batch.kind}: {batch.name}" for batch in project.batches.all()}
    labels = Annotation.objects.filter(which, item__project=project).order_by("item", "pk")
    names = ("item__key", "version", "rater", "level", "batch", "swapped", "state", "replicate", "rationale", *more)

    @cache
    def words(version: int, level: int | None, swapped: bool) -> tuple[str, str, str]:
        x = versions[version]
        return x.key, "" if level is None else x.in_files(level), x.second_of_pair if swapped else ""

    for row in labels.values_list(*names).iterator(5000):
        item, version, rater, level, batch, swapped, state, replicate, rationale = row[:9]
        key, label, first = words(version, level, swapped)
        if state == NOTE:
            label, rationale = rationale, ""
        yield item, key, *raters[rater], label, state, replicate, rationale, batches[batch], first, *row[9:]


def _items(project: Project) -> Table:
    fields = [field.name for field in project.fields.all()]
    items = project.items.order_by("pk").iterator(500)
    return ("id", "group", "split", *fields), ((x.key, x.group, x.split, *map(x.values.get, fields)) for x in items)


def _rulings(project: Project, which: Q | None = None) -> Table:
    rulings = Ruling.objects.filter(which or Q(), item__project=project).select_related(
        "item", "version__criterion", "author"
    )

    def rows() -> Iterator[Sequence[Any]]:
        for x in rulings.order_by("pk").iterator(500):
            label = "" if x.level is None else x.version.in_files(x.level)
            state = "reopened" if x.reopens else "stands" if x.stands else "replaced"
            when, author = x.created_at.isoformat(timespec="seconds"), x.author.username if x.author else ""
            yield (
                x.item.key,
                x.version.key,
                label,
                x.cause,
                x.reason,
                author,
                x.judge_in_view,
                when,
                x.version.since,
                state,
                x.gold,
            )

    said = ("item", "criterion", "label", "cause", "reason", "author", "judge_in_view", "ruled_at")
    return (*said, "rubric_version", "state", "gold"), rows()


def _gold(project: Project) -> Table:
    return _rulings(project, Q(version__in=pooled(current_criteria(project)), stands=True, gold=True))


TABLES: dict[str, Callable[[Project], Table]] = {
    "labels": _labels,
    "history": _history,
    "items": _items,
    "rulings": _rulings,
    "gold": _gold,
}


def export(*, project: Project, table: str, as_csv: bool, actor: User | None) -> Iterator[bytes]:
    """An export is complete, test items included, so it is logged."""
    log(project, actor, "export", f"Exported the table “{table}”, test items included.")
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
