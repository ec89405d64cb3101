"""The rubric file."""

from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from annotation.errors import quoted
from annotation.files.documents import AnyCase, Document, Name
from annotation.rubrics.levels import level_values, meaning

Short = Annotated[str, Field(max_length=200)]


class LevelSpec(Document):
    label: Annotated[Short, Field(min_length=1)]
    name: Short = ""
    anchor: str = ""
    passes: bool = False
    fatal: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.passes and self.fatal:
            raise ValueError("a level cannot both pass and be fatal")
        return self


class CriterionSpec(Document):
    key: Name
    name: Short = ""
    question: str = ""
    scale: Annotated[Literal["nominal", "ordinal", "interval", "pairwise"], AnyCase]
    compare: list[Short] = Field(default=[], max_length=2)
    levels: list[LevelSpec] = Field(min_length=2, max_length=101)

    @model_validator(mode="after")
    def _check(self) -> Self:
        labels = [level.label for level in self.levels]
        meanings = [meaning(label) for label in labels]
        for position, label in enumerate(labels):
            if meanings[position] in meanings[:position]:
                raise ValueError(f"two levels of {self.key} have the label {quoted(label)}")
        steps = [after - before for before, after in pairwise(level_values(labels))]
        if self.scale in ("ordinal", "interval") and not (min(steps) > 0 or max(steps) < 0):
            raise ValueError(
                f"the levels of {self.key} are out of order. List them from lowest to highest, "
                "with numbers for all labels or for none"
            )
        if self.scale != "pairwise" and self.compare:
            raise ValueError("only a pairwise criterion takes `compare`")
        if self.scale == "pairwise" and len(set(self.compare)) != 2:
            raise ValueError("a pairwise criterion names its two fields, as in `compare: [answer_a, answer_b]`")
        if self.scale == "pairwise" and len(labels) > 3:
            raise ValueError("a pairwise criterion has a level for the first field, the second, and optionally a tie")
        return self


class Rubric(Document):
    title: Short = ""
    guidelines: str = ""
    criteria: list[CriterionSpec] = Field(min_length=1, max_length=100)

    @model_validator(mode="after")
    def _check(self) -> Self:
        keys = [criterion.key.casefold() for criterion in self.criteria]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise ValueError(f"two criteria have the key {quoted(repeated[0])}")
        return self

    def advice(self) -> list[str]:
        bare = [criterion.key for criterion in self.criteria if not all(level.anchor for level in criterion.levels)]
        why = "Raters agree more when each level says what earns it."
        return [f"Some levels have no anchor, in: {', '.join(bare)}. {why}"] if bare else []
