"""Reads and checks a file of labels, and stores nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from sys import intern
from typing import NamedTuple

from annotation.errors import quoted
from annotation.files.rows import Row, as_text, read_rows, short_text
from annotation.files.source import Source
from annotation.models import Annotation, CriterionVersion, Project, Rater
from annotation.rubrics.levels import SEPARATORS, find_level, find_levels, meaning
from annotation.rubrics.queries import current_criteria

REQUIRED = ("item", "criterion", "rater", "label")
OPTIONAL = ("kind", "rationale", "replicate", "state")
SCORED, FAILED = Annotation.State.SCORED.value, Annotation.State.FAILED.value
NOTE = Annotation.State.NOTE.value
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
    columns: set[str] = field(default_factory=set)
    repeats: int = 0
    blank_people: int = 0
    blank_judges: int = 0


def read_labels(project: Project, source: Source) -> LabelFile:
    found = LabelFile(source)
    answer_of = _answer_reader(current_criteria(project))
    spelling: dict[str, str] = {}
    for row in read_rows(source, required=REQUIRED, optional=OPTIONAL):
        place, values = row
        found.columns.update(values)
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
        new = NewLabel(place, state, level, label if state == NOTE else as_text(values.get("rationale")))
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
        if version.is_note:
            return version.pk, kind, NOTE if label else "", None
        if (state := state.lower().replace(" ", "_")) and (state not in Annotation.State.values or state == NOTE):
            raise ValueError(f"the state is {quoted(state)}, but must be scored, not_applicable or failed.")
        if state and bool(label) != (state == SCORED):
            raise ValueError(f"the state is {state}, so the label must {'' if label else 'not '}be empty.")
        if not label:  # A judge that was asked and gave nothing has failed; dropping the row would flatter it.
            return version.pk, kind, state or (FAILED if kind == JUDGE else ""), None
        level = _answer(version, label)
        if level is None:
            labels = ", ".join(level.label for level in version.levels)
            hint = " For no answer, leave it empty." if meaning(label) in ("n/a", "na", "nan", "null", "-") else ""
            raise ValueError(f"{quoted(label)} is not a level of {version.key}, which has: {labels}.{hint}")
        return version.pk, kind, SCORED, level

    return answer_of


def _answer(version: CriterionVersion, label: str) -> int | None:
    if version.is_multi:  # as `a; b`, or as a list in the way that JSON or Python writes one
        listed = label.startswith("[") and label.endswith("]") and not find_level(version.levels, label)
        texts = [x.strip().strip("\"'") for x in label[1:-1].split(",")] if listed else SEPARATORS.split(label)
        return find_levels(version.levels, texts)
    level = find_level(version.levels, label)
    return level.position if level else None


def _replicate(source: Source, row: Row) -> int:
    text = as_text(row[1].get("replicate"))
    number = meaning(text) if text else 1.0
    if not isinstance(number, float) or not number.is_integer() or not 0 <= number <= 1000:
        raise source.refusal(row[0], f"the replicate is {quoted(text)}, but must be a whole number up to 1,000.")
    return int(number)
