"""The rubric file."""

from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from annotation.errors import quoted
from annotation.files.documents import AnyCase, Document, Name
from annotation.rubrics.levels import digit_keys, level_values, meaning

Short = Annotated[str, Field(max_length=200)]
TIES = {"tie", "tied", "draw", "equal", "same", "both", "neither", "="}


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
            raise ValueError(f"the levels of {self.key} are out of order. List them from lowest to highest")
        if self.scale != "pairwise" and self.compare:
            raise ValueError("only a pairwise criterion takes `compare`")
        if self.scale == "pairwise" and len(set(self.compare)) != 2:
            raise ValueError("a pairwise criterion names its two fields, as in `compare: [answer_a, answer_b]`")
        if self.scale == "pairwise" and (len(labels) > 3 or self._pair_is_out_of_order()):
            first, second = self.compare
            raise ValueError(f"list the levels of {self.key} in this order: {first} wins, {second} wins, then any tie")
        return self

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
        return self

    def advice(self) -> list[str]:
        bare = [criterion.key for criterion in self.criteria if not all(level.anchor for level in criterion.levels)]
        why = "Raters agree more when each level says what earns it."
        advice = [f"Some levels have no anchor, in: {', '.join(bare)}. {why}"] if bare else []
        for criterion in self.criteria:
            key, labels = criterion.key, [level.label for level in criterion.levels]
            words = [label for label in labels if isinstance(meaning(label), str)]
            if criterion.compare:
                sides = (
                    f"{quoted(label)} means {name} wins" for label, name in zip(labels, criterion.compare, strict=False)
                )
                advice.append(f"In {key}, {' and '.join(sides)}.")
            if criterion.scale in ("ordinal", "interval") and 0 < len(words) < len(labels):
                where = f"{quoted(words[0])} is scored as {labels.index(words[0]) + 1}, its place on the scale"
                advice.append(
                    f"In {key}, {where}. Raters can say that a criterion does not apply without a level for it."
                )
            if not all(digit_keys(labels)):
                advice.append(f"{key} has {len(labels)} levels, and digit keys reach only the first nine, by position.")
        return advice
