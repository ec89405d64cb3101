"""Checks the labels in a file's rows, and stages them."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from annotation.errors import quoted
from annotation.files.importing.answers import FAILED, NOTE, SCORED, Vocabulary
from annotation.files.importing.mapping import KINDS, Mapping, Words
from annotation.files.importing.staging import StagedTable, Staging
from annotation.files.rows import MAX_ROW_CHARACTERS, as_text
from annotation.files.source import Source
from annotation.models import Project
from annotation.rubrics.levels import meaning
from annotation.rubrics.queries import current_criteria
from annotation.text import folded

MAX_RATERS = 50_000
LONGEST_NAME = 200
FINAL = 0  # the number that stands for the final answers' rater
NO_LEVEL = -1
KIND_WORDS = {"": "human", "person": "human", "llm": "judge"} | {kind: kind for kind in KINDS}
COLUMNS = {
    "item": "TEXT",
    "version": "BIGINT",
    "rater": "INTEGER",
    "replicate": "INTEGER",
    "state": "TEXT",
    "level": "INTEGER",
    "rationale": "TEXT",
    "ruling": "TEXT",  # JSON, for an exported ruling
}


@dataclass(frozen=True)
class NamedRater:
    number: int
    name: str
    kind: str
    stated: bool  # whether its kind was given, and not just the default
    place: str  # where it first appears, with the file


class StagedLabels(StagedTable):
    def __init__(self, stage: Staging, project: Project, words: Words) -> None:
        super().__init__(stage, "staged_labels", COLUMNS, ["item", "version", "rater", "replicate"])
        self.criteria = {version.pk: version for version in current_criteria(project)}
        self.vocabulary = Vocabulary(list(self.criteria.values()), words)
        self.kinds = {folded(name): kind for name, kind in words.kinds.items()}
        self.raters: dict[str, NamedRater] = {}
        self.named: set[str] = set()  # all raters, those with only gaps too
        self.remarks: Counter[str] = Counter()

    def reader(self, source: Source, mapping: Mapping) -> Callable[[str, str, dict[str, Any]], None]:
        """A function that takes a row's place, id and values."""
        labels_in, here = mapping.label_reader(), ""

        @lru_cache(maxsize=20_000)  # Most rows say what an earlier one did.
        def meant(criterion: str, rater: str, label: str, kind: str, replicate: str, state: str, *how: bool) -> Any:
            return self._meant(f"{source.name}, {here}", criterion, rater, label, kind, replicate, state, *how)

        def add(place: str, key: str, values: dict[str, Any]) -> None:
            nonlocal here
            for criterion, rater, label, kind, why, replicate, state, column, ruling in labels_in(values):
                here, text = f"{place}, column {quoted(column)}" if column else place, as_text(label)
                try:
                    stored, remark = meant(
                        as_text(criterion),
                        as_text(rater),
                        text,
                        as_text(kind),
                        as_text(replicate),
                        as_text(state),
                        bool(column and kind and rater),
                        bool(ruling),
                    )
                except ValueError as error:
                    raise source.refusal(here, str(error)) from None
                if remark:
                    self.remarks[remark] += 1
                if stored:
                    why = label if stored[3] == NOTE else why
                    why = why if isinstance(why, str) and not why.isspace() else as_text(why)
                    if len(why) > MAX_ROW_CHARACTERS:
                        raise source.refusal(here, f"a text is over the limit of {MAX_ROW_CHARACTERS:,} characters.")
                    self.add(here, (key, *stored, why, ruling and json.dumps(ruling)), characters=len(why))

        return add

    def _meant(
        self,
        place: str,
        criterion: str,
        name: str,
        label: str,
        kind: str,
        replicate: str,
        state: str,
        wide: bool,
        ruled: bool,
    ) -> tuple[tuple[int, int, int, str, int] | None, str]:
        """What to stage, if anything, and a remark to count."""
        if not name:
            raise ValueError("`rater` is empty.")
        if len(name) > LONGEST_NAME:
            raise ValueError(f"`rater` must be text of at most {LONGEST_NAME} characters, not {quoted(name)}.")
        self.named.add(folded(name))
        stated = self.kinds.get(folded(name), kind.lower())
        if stated not in KIND_WORDS:
            raise ValueError(f"the kind is {quoted(kind)}, but must be human, judge or final.")
        if (version := self.vocabulary.criterion(criterion)) is None:
            return None, "Left out, with their criterion"
        kind, remark = KIND_WORDS[stated], ""
        state, level = self.vocabulary.answer(version, label, state)
        if not state and kind == "judge" and not version.is_note:
            if wide and not label:
                return None, "Taken as never asked, because a judge's cell is empty"
            # A judge that was asked and gave nothing has failed. Dropping the row would flatter it.
            state, remark = FAILED, "Counted as failures, because a judge's label is empty"
        if kind == "final" and ruled and not label:
            state = SCORED  # with no level: there is no single answer
        if kind == "final" and state not in ("", SCORED):
            return None, "Not made rulings, because the final answer is no level"
        if not state:
            return None, "" if wide else "Skipped, because a person's label is empty"
        rater = FINAL if kind == "final" else self._rater(name, kind, bool(stated), place)
        number = _replicate(replicate) if kind == "judge" else 1
        return (version.pk, rater, number, state, NO_LEVEL if level is None else level), remark

    def _rater(self, name: str, kind: str, stated: bool, place: str) -> int:
        rater = self.raters.setdefault(folded(name), NamedRater(len(self.raters) + 1, name, kind, stated, place))
        if kind != rater.kind:
            raise ValueError(f"{quoted(name)} is a {kind} here, but a {rater.kind} in {rater.place}.")
        if len(self.raters) > MAX_RATERS:
            raise ValueError(f"there are more than the limit of {MAX_RATERS:,} raters.")
        return rater.number

    def rater(self, number: int) -> NamedRater:
        return next(rater for rater in self.raters.values() if rater.number == number)

    def check_repeats(self) -> None:
        for later, first in self.repeats("state", "level", "rationale"):
            item, version, rater = self.get(later, "item, version, rater")
            who = "there is another final" if rater == FINAL else f"{quoted(self.rater(rater).name)} has another"
            cause = (
                f"{who} answer on {self.criteria[version].key} for {quoted(item)} on {self.where(first, beside=later)}."
            )
            raise self.refusal(later, f"{cause} Only a judge can answer twice, under another `replicate`.")


def _replicate(text: str) -> int:
    number = meaning(text) if text else 1.0
    if not isinstance(number, float) or not number.is_integer() or not 0 <= number <= 1000:
        raise ValueError(f"the replicate is {quoted(text)}, but must be a whole number up to 1,000.")
    return int(number)
