"""The rubric as a form: what each level is called, which key picks it, and what a browser sends back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from annotation.items.presentation import SIDES, blind_pair
from annotation.labelling.actions import Answer
from annotation.models import CriterionVersion
from annotation.rubrics.levels import digit_keys

NOT_APPLICABLE = "na"


@dataclass(frozen=True)
class Option:
    value: str
    key: str
    title: str
    anchor: str


@dataclass(frozen=True)
class Question:
    id: str
    name: str
    question: str
    options: list[Option]
    picked: str
    rationale: str


def questions(criteria: Sequence[CriterionVersion], answers: Mapping[int, Answer]) -> list[Question]:
    blind = bool(blind_pair(criteria))
    built = []
    for version in criteria:
        answer = answers.get(version.pk)
        picked = "" if answer is None else NOT_APPLICABLE if answer.level is None else str(answer.level)
        rationale = answer.rationale if answer else ""
        built.append(
            Question(str(version.pk), version.name, version.question, _options(version, blind), picked, rationale)
        )
    return built


def read_answers(criteria: Sequence[CriterionVersion], sent: Mapping[str, str]) -> dict[int, Answer]:
    answers = {}
    for version in criteria:
        if choice := sent.get(f"level-{version.pk}"):
            positions = {str(level.position): level.position for level in version.levels}
            level = None if choice == NOT_APPLICABLE else positions.get(choice, -1)
            answers[version.pk] = Answer(level, sent.get(f"reason-{version.pk}", "").replace("\r\n", "\n"))
    return answers


def _options(version: CriterionVersion, blind: bool) -> list[Option]:
    keys = digit_keys([level.label for level in version.levels])
    sides = SIDES if blind else [name.replace("_", " ") for name in version.compare]
    options = []
    for level, key in zip(version.levels, keys, strict=True):
        title = f"{sides[level.position]} is better" if level.position < len(sides) else level.title
        options.append(Option(str(level.position), key, title, level.anchor))
    return options
