"""Who and what the files' labels name, found by reading them to the end."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from annotation.files.importing.label_reader import KIND_WORDS, LONGEST_NAME, MAX_RATERS
from annotation.files.importing.mapping import Mapping, Plain, Planned
from annotation.files.importing.scan import Progress, Reader, scan
from annotation.files.rows import MAX_COLUMNS, as_text
from annotation.files.source import Source
from annotation.text import folded

MOST_VALUES = 300  # that are told apart on one criterion
LONGEST_VALUE = 201


class RaterFound(Plain):
    name: str
    kind: str  # empty where the file does not say
    labels: int = 0


class CriterionFound(Plain):
    name: str  # empty where the file names none
    values: dict[str, int]  # how often each label is used
    has_more: bool


class Survey(Plain):
    raters: list[RaterFound]
    criteria: list[CriterionFound]
    columns: list[str]
    notices: list[str] = []


class _Tally:
    def __init__(self) -> None:
        self.raters: dict[str, RaterFound] = {}
        self.given: Counter[str] = Counter()
        self.spelling: dict[str, str] = {}
        self.values: dict[str, Counter[str]] = defaultdict(Counter)

    def reader(self, source: Source, mapping: Mapping) -> Reader:
        labels_in = mapping.label_reader()

        def add(place: str, key: str, values: dict[str, Any]) -> None:
            for said in labels_in(values):
                self._add(as_text(said.rater), as_text(said.kind), as_text(said.criterion), as_text(said.label))
            if len(self.raters) > MAX_RATERS or len(self.values) > MAX_COLUMNS:
                limits = f"{MAX_RATERS:,} raters or {MAX_COLUMNS} criteria"
                raise source.refusal(place, f"there are more than the limit of {limits}. Check the columns.")

        return add

    def _add(self, rater: str, kind: str, criterion: str, label: str) -> None:
        who = folded(rater)
        if rater and who not in self.raters:
            stated = KIND_WORDS.get(kind.lower(), "") if kind else ""
            self.raters[who] = RaterFound(name=rater[:LONGEST_NAME], kind=stated)
        self.given[who] += bool(label)
        counts = self.values[self.spelling.setdefault(criterion.casefold(), criterion[:LONGEST_NAME])]
        if label and (len(counts) <= MOST_VALUES or label in counts):
            counts[label[:LONGEST_VALUE]] += 1


def survey(files: Sequence[Planned], progress: Progress = lambda share: None) -> Survey:
    tally, columns = _Tally(), dict[str, None]()
    for index, (source, mapping) in enumerate(files):
        if mapping.with_labels:
            columns |= scan(files, index, [tally.reader(source, mapping)], progress)
    return Survey(
        raters=[rater.model_copy(update={"labels": tally.given[name]}) for name, rater in tally.raters.items()],
        criteria=[
            CriterionFound(name=name, values=dict(counts), has_more=len(counts) > MOST_VALUES)
            for name, counts in tally.values.items()
        ],
        columns=list(columns),
        notices=[notice for source, _ in files for notice in source.notices],
    )
