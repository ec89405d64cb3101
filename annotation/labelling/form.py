"""A sheet as a form: what each level is called, which key picks it, and what a browser sends back."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache

from django.template.loader import render_to_string

from annotation.errors import Refusal
from annotation.labelling.actions import Answer
from annotation.labelling.sheet import Sheet
from annotation.models import Annotation, CriterionVersion
from annotation.rubrics.levels import Example, digit_keys

NOT_APPLICABLE, NONE_OF_THESE = "na", "none"
Typed = Mapping[str, list[str]]  # the form's values by name, as they were sent or as they are to be shown


@dataclass(frozen=True)
class Option:
    value: str
    key: str
    title: str
    anchor: str
    examples: tuple[Example, ...]


@dataclass(frozen=True)
class Question:
    id: str
    version: CriterionVersion
    options: list[Option]
    picked: list[str]
    rationale: str
    needs_rationale: bool


def first(typed: Typed, name: str) -> str:
    return next(iter(typed.get(name, [])), "").replace("\r\n", "\n")


def questions(sheet: Sheet, typed: Typed) -> list[Question]:
    return [
        Question(
            str(version.pk),
            version,
            _options(sheet, version),
            typed.get(f"level-{version.pk}", []),
            first(typed, f"reason-{version.pk}"),
            sheet.needs_rationale(version),
        )
        for version in sheet.criteria
    ]


def questions_as_html(sheet: Sheet, typed: Typed) -> str:
    """Most sheets are blank, and the same from item to item. The dates tell criteria from others that had their ids."""
    if typed:
        return render_to_string("labelling/_questions.html", {"questions": questions(sheet, typed)})
    return _blank(replace(sheet, criteria=tuple(sheet.criteria)), *(version.created_at for version in sheet.criteria))


@lru_cache(maxsize=256)
def _blank(sheet: Sheet, *dates: datetime) -> str:
    return questions_as_html(sheet, {"": []})


def read_answers(sheet: Sheet, typed: Typed) -> dict[int, Answer]:
    """By criterion version id, with a pair's level turned back to stand for its field."""
    answers = {}
    for version in sheet.criteria:
        choices, rationale = typed.get(f"level-{version.pk}", []), first(typed, f"reason-{version.pk}")
        if version.is_note or choices == [NOT_APPLICABLE]:
            answers[version.pk] = Answer(None, rationale)
        elif (level := read_choice(version, choices)) is not None:
            answers[version.pk] = Answer(sheet.as_shown(version, level), rationale)
    return answers


def as_typed(sheet: Sheet, labels: Mapping[int, Annotation]) -> dict[str, list[str]]:
    typed: dict[str, list[str]] = {}
    for version in sheet.criteria:
        if label := labels.get(version.pk):
            picked = choices_for(version, sheet.as_shown(version, label.level)) or [NOT_APPLICABLE]
            typed |= {f"level-{version.pk}": picked, f"reason-{version.pk}": [label.rationale]}
    return typed


def choices_for(version: CriterionVersion, answer: int | None) -> list[str]:
    """The values of the inputs that stand for this answer."""
    return [] if answer is None else [str(level.position) for level in version.picked(answer)] or [NONE_OF_THESE]


def read_choice(version: CriterionVersion, values: Iterable[str]) -> int | None:
    """The answer that these inputs stand for. None if nothing was picked."""
    choices, positions = set(values) - {""}, {str(level.position): level.position for level in version.levels}
    if version.is_multi and choices == {NONE_OF_THESE}:
        return 0
    if not choices <= positions.keys() or (len(choices) > 1 and not version.is_multi):
        raise Refusal(f"That is not a level of {version.name}.")
    return sum(1 << positions[x] if version.is_multi else positions[x] for x in choices) if choices else None


def _options(sheet: Sheet, version: CriterionVersion) -> list[Option]:
    sides, levels, options = sheet.sides(version), version.levels, []
    for level, key in zip(levels, digit_keys([level.label for level in levels]), strict=True):
        title = f"{sides[level.position]} is better" if level.position < len(sides) else level.title
        # A field that keeps its name takes its anchor along when it changes sides.
        meant = levels[sheet.as_shown(version, level.position) or 0] if sheet.named else level
        options.append(Option(str(level.position), key, title, meant.anchor, meant.examples))
    return options
