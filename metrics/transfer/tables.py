"""The tables that a project exports."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from django.db.models import OuterRef, Q, Subquery
from pydantic_core import from_json

from annotation.files import rows as files
from annotation.files.writing import Table
from annotation.models import Annotation, Assignment, CriterionVersion, Project, Ruling
from annotation.rubrics.queries import current_criteria, pooled
from judges.models import Call

LABEL_COLUMNS = (*files.LABEL_COLUMNS, "source", "shown_as_a")
NOTE = Annotation.State.NOTE.value
TYPES = {
    **dict.fromkeys(["replicate", "rubric_version", "run", "input_tokens", "output_tokens", "milliseconds"], int),
    **dict.fromkeys(["replaced", "judge_in_view", "gold"], bool),
    **dict.fromkeys(["seconds", "cost"], float),
}


def _labels(project: Project) -> Table:
    """Those that count, in the current rubric's words, so that importing them gives the same report."""
    current = {version.pool: version for version in current_criteria(project)}
    versions = {version.pk: current[version.pool] for version in pooled(current.values())}
    return Table(LABEL_COLUMNS, _label_rows(project, versions, Q(counts=True, version__in=versions)), TYPES.copy)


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
    timed = ((*row, at.isoformat(timespec="seconds"), took and round(took, 1)) for *row, at, took in rows)
    return Table(columns, timed, TYPES.copy)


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
    items = project.items.order_by("pk")

    def types() -> dict[str, type]:
        return {name: object for x in items.iterator(200) for name, value in x.values.items() if type(value) is not str}

    stored = items.values_list("key", "group", "split", "content").iterator(200)
    rows = ((key, group, split, *map(from_json(content).get, fields)) for key, group, split, content in stored)
    return Table(("id", "group", "split", *fields), rows, types, quoted=True)


def _rulings(project: Project, which: Q | None = None) -> Table:
    rulings = Ruling.objects.filter(which or Q(), item__project=project).select_related(
        "item", "version__criterion", "author"
    )

    pools = {version.pool for version in current_criteria(project)}

    def rows() -> Iterator[Sequence[Any]]:
        for x in rulings.order_by("pk").iterator(500):
            label = "" if x.level is None else x.version.in_files(x.level)
            standing = "stands" if x.version.pool in pools else "outdated"
            state = "reopened" if x.reopens else standing if x.stands else "replaced"
            when, author = (
                x.created_at.isoformat(timespec="seconds"),
                x.author.username if x.author else "(file)" * x.imported,
            )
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

    return Table(files.RULING_COLUMNS, rows(), TYPES.copy)


def _gold(project: Project) -> Table:
    return _rulings(project, Q(version__in=pooled(current_criteria(project)), stands=True, gold=True))


def _calls(project: Project) -> Table:
    named = {"run": "run", "purpose": "run__purpose", "judge": "run__judge__rater__name", "item": "item__key"}
    own = ("outcome", "error", "model", "input_tokens", "output_tokens", "cost", "milliseconds", "request", "reply")
    calls = Call.objects.filter(run__project=project).order_by("pk").values_list(*named.values(), *own)
    return Table((*named, *own), calls.iterator(200), TYPES.copy)


TABLES: dict[str, Callable[[Project], Table]] = {
    "labels": _labels,
    "history": _history,
    "items": _items,
    "rulings": _rulings,
    "gold": _gold,
    "calls": _calls,
}
