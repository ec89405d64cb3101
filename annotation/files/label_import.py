"""A file of labels: read and checked first, then stored."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from sys import intern
from typing import NamedTuple

from django.db import connection
from django.utils import timezone

from annotation.bulk import chunks, insert_rows
from annotation.errors import counted, quoted
from annotation.files.item_import import ITEM_COLUMNS
from annotation.files.rows import Row, as_text, read_rows, short_text
from annotation.files.source import Source
from annotation.items.grouping import default_group, default_split
from annotation.items.models import NO_CONTENT
from annotation.items.queries import items_with_text
from annotation.models import Annotation, Batch, CriterionVersion, Item, Project, Rater
from annotation.rubrics.levels import find_level, meaning
from annotation.rubrics.queries import current_criteria

REQUIRED = ("item", "criterion", "rater", "label")
OPTIONAL = ("kind", "rationale", "replicate", "state")
SCORED, FAILED = Annotation.State.SCORED.value, Annotation.State.FAILED.value
JUDGE = Rater.Kind.JUDGE.value

Key = tuple[int, str, str, int]  # criterion version, rater, item, replicate


class NewLabel(NamedTuple):
    place: str
    state: str
    level: int | None
    rationale: str


@dataclass
class LabelFile:
    source: Source
    labels: dict[Key, NewLabel] = field(default_factory=dict)
    raters: dict[str, tuple[str, str]] = field(default_factory=dict)  # each one's kind, and where they first appear
    repeats: int = 0
    blank_people: int = 0
    blank_judges: int = 0


def read_labels(project: Project, source: Source) -> LabelFile:
    found = LabelFile(source)
    answer_of = _answer_reader(current_criteria(project))
    spelling: dict[str, str] = {}
    for row in read_rows(source, required=REQUIRED, optional=OPTIONAL):
        place, values = row
        item = intern(short_text(source, row, "item", longest=500, required=True))
        rater = short_text(source, row, "rater", longest=200, required=True)
        rater = spelling.setdefault(rater.casefold(), rater)
        criterion = short_text(source, row, "criterion", longest=200, required=True)
        label, stated, kind = as_text(values.get("label")), as_text(values.get("state")), as_text(values.get("kind"))
        try:
            version, kind, state, level = answer_of(criterion, label, stated, kind)
        except ValueError as error:
            raise source.refusal(place, str(error)) from None
        if not state:
            found.blank_people += 1
            continue
        found.blank_judges += state == FAILED and not stated
        first_kind, first_place = found.raters.setdefault(rater, (kind, place))
        if kind != first_kind:
            raise source.refusal(place, f"{quoted(rater)} is a {kind} here, but a {first_kind} on {first_place}.")
        new = NewLabel(place, state, level, as_text(values.get("rationale")))
        first = found.labels.setdefault((version, rater, item, _replicate(source, row) if kind == JUDGE else 1), new)
        if first is not new:
            if first[1:] != new[1:]:
                cause = f"{quoted(rater)} has another answer on {criterion} for {quoted(item)} on {first.place}."
                raise source.refusal(place, cause + " Only a judge can answer twice, under another `replicate`.")
            found.repeats += 1
    return found


def _answer_reader(criteria: list[CriterionVersion]) -> Callable[..., tuple[int, str, str, int | None]]:
    versions = {version.key.casefold(): version for version in criteria}

    @cache
    def answer_of(criterion: str, label: str, state: str, kind: str) -> tuple[int, str, str, int | None]:
        """The version's id, the rater's kind, the state (empty for a gap) and the level."""
        version = versions.get(criterion.casefold())
        if version is None:
            keys = ", ".join(version.key for version in criteria)
            raise ValueError(f"{quoted(criterion)} is not a criterion of the rubric, which has: {keys}.")
        if (kind := kind.lower() or "human") not in Rater.Kind.values:
            raise ValueError(f"the kind is {quoted(kind)}, but must be human or judge.")
        if (state := state.lower().replace(" ", "_")) and state not in Annotation.State.values:
            raise ValueError(f"the state is {quoted(state)}, but must be scored, not_applicable or failed.")
        if state and bool(label) != (state == SCORED):
            raise ValueError(f"the state is {state}, so the label must {'' if label else 'not '}be empty.")
        if not label:  # A judge that was asked and gave nothing has failed; dropping the row would flatter it.
            return version.pk, kind, state or (FAILED if kind == JUDGE else ""), None
        level = find_level(version.levels, label)
        if level is None:
            labels = ", ".join(level.label for level in version.levels)
            hint = " For no answer, leave it empty." if meaning(label) in ("n/a", "na", "nan", "null", "-") else ""
            raise ValueError(f"{quoted(label)} is not a level of {version.key}, which has: {labels}.{hint}")
        return version.pk, kind, SCORED, level.position

    return answer_of


def _replicate(source: Source, row: Row) -> int:
    text = as_text(row[1].get("replicate"))
    number = meaning(text) if text else 1.0
    if not isinstance(number, float) or not number.is_integer() or not 0 <= number <= 1000:
        raise source.refusal(row[0], f"the replicate is {quoted(text)}, but must be a whole number up to 1,000.")
    return int(number)


def store_labels(project: Project, found: LabelFile, *, replace: bool) -> list[str]:
    """Add the labels that are new, and return notes on what happened."""
    source = found.source
    items, created = _item_ids(project, found)
    raters = _raters(project, found)
    existing = Annotation.objects.filter(
        version__in={version for version, *_ in found.labels}, rater__in=raters.values(), current=True
    ).values_list("version", "rater", "item", "replicate", "pk", "state", "level")
    known = {row[:4]: row[4:] for row in existing.iterator()}
    rows, replaced = [], []
    for (version, name, item, replicate), label in found.labels.items():
        key = (version, raters[name].pk, items[item], replicate)
        old = known.get(key)
        if old and old[1:] == (label.state, label.level):
            continue
        if not raters[name].imported:
            cause = f"{quoted(name)} labels in this project, so a file cannot add to or change their labels."
            raise source.refusal(label.place, f"{cause} Give the rater another name in the file.")
        if old and not replace:
            cause = f"{quoted(name)} already has a different label here for the item {quoted(item)}."
            raise source.refusal(label.place, f"{cause} To correct it, import with the option to replace labels.")
        if old:
            replaced.append(old[0])
        rows.append((*key, *label[1:]))

    for chunk in chunks(replaced, 900):
        Annotation.objects.filter(pk__in=chunk).update(current=False)
    if rows:
        batch = project.batches.create(kind=Batch.Kind.IMPORT, name=source.name)
        shared = (batch.pk, True, connection.ops.adapt_datetimefield_value(timezone.now()))
        columns = ("version_id", "rater_id", "item_id", "replicate", "state", "level", "rationale")
        insert_rows(Annotation, (*columns, "batch_id", "current", "created_at"), (row + shared for row in rows))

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
    return [headline, *(f"{what}: {counted(number, noun)}." for what, number, noun in also if number)]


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
        insert_rows(Item, ITEM_COLUMNS, ((project.pk, key, g, default_split(g), NO_CONTENT) for key, g in groups))
        ids = dict(project.items.values_list("key", "pk"))
    return ids, len(unknown)


def _raters(project: Project, found: LabelFile) -> dict[str, Rater]:
    known = {rater.name.casefold(): rater for rater in project.raters.all()}
    raters = {}
    for name, (kind, place) in found.raters.items():
        raters[name] = known.get(name.casefold()) or project.raters.create(name=name, kind=kind, imported=True)
        if raters[name].kind != kind:
            cause = f"{quoted(name)} is a {kind} here, but a {raters[name].kind} in the project."
            raise found.source.refusal(place, cause)
    return raters
