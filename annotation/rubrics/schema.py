"""The rubric file."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import Field, model_validator

from annotation.errors import quoted
from annotation.files.documents import AnyCase, Document, Name, or_just
from annotation.rubrics.levels import NO_OPTION, SEPARATORS, level_values, meaning

Short = Annotated[str, Field(max_length=200)]
TIES = {"tie", "tied", "draw", "equal", "same", "both", "neither", "="}
LONGEST_EXAMPLE = 4000
MOST_OPTIONS = 20


class ExampleSpec(Document):
    text: str = Field(min_length=1, max_length=LONGEST_EXAMPLE)
    why: str = ""
    item: str = ""
    people_only: bool = False


Examples = list[Annotated[ExampleSpec, or_just("text")]]


class LevelSpec(Document):
    label: Annotated[Short, Field(min_length=1)]
    name: Short = ""
    anchor: str = ""
    passes: bool = False
    fatal: bool = False
    examples: Examples = Field(default=[], max_length=20)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.passes and self.fatal:
            raise ValueError("a level cannot both pass and be fatal")
        return self


class CriterionSpec(Document):
    key: Name
    name: Short = ""
    question: str = ""
    scale: Annotated[Literal["nominal", "ordinal", "interval", "pairwise", "multi", "text"], AnyCase]
    compare: list[Short] = Field(default=[], max_length=2)
    rationale: Annotated[Literal["optional", "required"], AnyCase] = "optional"
    levels: list[LevelSpec] = Field(default=[], max_length=101)

    @property
    def title(self) -> str:
        words = self.key.replace("_", " ")
        return self.name or words[0].upper() + words[1:]

    @model_validator(mode="after")
    def _check(self) -> Self:
        labels = [level.label for level in self.levels]
        meanings = [meaning(label) for label in labels]
        if self.scale == "text" and labels:
            raise ValueError(f"{self.key} is a note, which has no levels")
        if self.scale != "text" and len(labels) < 2:
            raise ValueError(f"`levels` is missing or too short: {self.key} needs at least two")
        if self.scale == "multi":
            self._check_options()
        for position, label in enumerate(labels):
            if meanings[position] in meanings[:position]:
                raise ValueError(f"two levels of {self.key} have the label {quoted(label)}")
        steps = [after - before for before, after in pairwise(level_values(labels))]
        if self.scale in ("ordinal", "interval") and not (min(steps) > 0 or max(steps) < 0):
            raise ValueError(f"the levels of {self.key} are out of order. List them from lowest to highest")
        if self.scale != "pairwise" and self.compare:
            raise ValueError("only a pairwise criterion takes `compare`")
        if self.scale == "pairwise" and len(set(self.compare)) != 2:
            raise ValueError("a pairwise criterion names its two fields, as in `compare: [answer_a, answer_b]`")
        if self.scale == "pairwise" and (len(labels) > 3 or self._pair_is_out_of_order()):
            first, second = self.compare
            raise ValueError(f"list the levels of {self.key} in this order: {first} wins, {second} wins, then any tie")
        return self

    def _check_options(self) -> None:
        if len(self.levels) > MOST_OPTIONS:
            raise ValueError(f"{self.key} has more than the limit of {MOST_OPTIONS} levels to pick several from")
        for level in self.levels:
            if SEPARATORS.search(level.label) or meaning(level.label) == NO_OPTION:
                raise ValueError(f"{quoted(level.label)} cannot label one of several picks: `,`, `;` and `|` part them")
            if level.passes:
                raise ValueError(f"no single level of {self.key} can pass, because several are picked")

    def _pair_is_out_of_order(self) -> bool:
        """Position alone gives a pairwise level its meaning, so labels that plainly say otherwise are a mistake."""
        first, second, *tie = (meaning(level.label) for level in self.levels)
        names = {meaning(level.name) for level in self.levels[:2]}
        return (
            bool(TIES & {first, second, *names})
            or (first, second) in [tuple(map(meaning, self.compare[::-1])), ("b", "a")]
            or (first, second, *tie) in [(-1, 0, 1), (1, 0, -1), (0, 0.5, 1), (1, 0.5, 0)]
        )


class Rubric(Document):
    title: Short = ""
    guidelines: str = ""
    criteria: list[CriterionSpec] = Field(min_length=1, max_length=100)

    @model_validator(mode="after")
    def _check(self) -> Self:
        keys = [criterion.key.casefold() for criterion in self.criteria]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise ValueError(f"two criteria have the key {quoted(repeated[0])}")
        if all(criterion.scale == "text" for criterion in self.criteria):
            raise ValueError("a rubric needs a criterion that is scored, and these are all notes")
        return self

    def as_document(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)


def as_yaml(document: dict[str, Any]) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        """Text of several lines is written as a block, as people write it."""
        return super().represent_scalar(tag, value, '"' if "\x85" in value else "|" if "\n" in value else style)
