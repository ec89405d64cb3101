"""A rubric that would hold the labels in some files. Only a person can say what order its levels have."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from annotation.files.importing.answers import LIKE_A_GAP, is_list, picks
from annotation.files.importing.survey import CriterionFound, Survey
from annotation.files.tools.openai import PAIR
from annotation.rubrics.levels import NO_OPTION, meaning
from annotation.rubrics.schema import MOST_OPTIONS

MOST_LEVELS = 101
LONGEST_LEVEL = 60
MOST_ORDINAL = 11
# Words whose order is plain, from the lowest to the one that passes.
LADDERS = [
    ("fail", "pass"),
    ("false", "true"),
    ("i", "p", "c"),
    ("incorrect", "partial", "correct"),
    ("wrong", "partial", "correct"),
    ("bad", "ok", "good"),
]


@dataclass
class Proposal:
    key: str
    scale: str
    counts: dict[str, int] = field(default_factory=dict)  # for each level, in the order proposed
    passing: list[str] = field(default_factory=list)
    unsure: dict[str, int] = field(default_factory=dict)  # labels that look like no answer, or like a slip

    def as_document(self) -> dict[str, Any]:
        levels = [{"label": x} | ({"passes": True} if x in self.passing else {}) for x in self.counts]
        compare = {"compare": list(PAIR)} if self.scale == "pairwise" else {}
        return {"key": self.key, "scale": self.scale, **compare, **({"levels": levels} if levels else {})}


def propose_rubric(found: Survey) -> list[Proposal]:
    return [propose(criterion) for criterion in found.criteria]


def propose(found: CriterionFound) -> Proposal:
    key = re.sub(r"[^\w\-. ]+", " ", found.name).strip(" _-.")[:60].strip() or "score"
    several = any(is_list(x) or (";" in x and not set(picks(x)).isdisjoint(found.values)) for x in found.values)
    counts = merged(found.values, several=several)
    unsure = {text: count for text, count in counts.items() if meaning(text) in LIKE_A_GAP}
    numbers = {text: count for text, count in counts.items() if isinstance(meaning(text), float)}
    if sum(numbers.values()) > 0.8 * (sum(counts.values()) - sum(unsure.values())):  # The others are as `2?` is.
        unsure = {text: count for text, count in counts.items() if text not in numbers}
    counts = {text: count for text, count in counts.items() if text not in unsure}
    is_prose = any(len(text) > LONGEST_LEVEL for text in counts) or (
        all(count == 1 and len(text.split()) > 2 for text, count in counts.items())
    )
    if found.has_more or is_prose or len(counts) > (MOST_OPTIONS if several else MOST_LEVELS):
        return Proposal(key, "text")
    scale, order, passing = _arranged(list(counts), several=several)
    order += ["other"] * (len(order) < 2)
    return Proposal(key, scale, {text: counts.get(text, 0) for text in order}, passing, unsure)


def merged(values: dict[str, int], *, several: bool = False) -> dict[str, int]:
    """With one spelling for each label, the commonest first."""
    spelling: dict[str | float, str] = {}
    counts: Counter[str] = Counter()
    for value, count in Counter(values).most_common():
        for text in picks(value) if several else [value]:
            meant = meaning(text)
            plain = f"{meant:.15g}" if isinstance(meant, float) else text
            counts[spelling.setdefault(meant, plain)] += count
    return {text: count for text, count in counts.most_common() if not (several and text == NO_OPTION)}


def _arranged(labels: list[str], *, several: bool) -> tuple[str, list[str], list[str]]:
    """The scale, the levels in order, and those that pass."""
    by_meaning = {meaning(label): label for label in labels}
    if several:
        return "multi", labels, []
    if set(labels) <= set(PAIR):
        return "pairwise", list(PAIR), []
    if all(isinstance(meant, float) for meant in by_meaning):
        labels = labels if len(labels) > 1 else [*labels, "1" if labels == ["0"] else "0"]
        return "ordinal" if len(labels) <= MOST_ORDINAL else "interval", sorted(labels, key=float), []
    for ladder in LADDERS:
        if by_meaning.keys() <= set(ladder):
            order = [by_meaning.get(x, x) for x in ladder if x in by_meaning or x in (ladder[0], ladder[-1])]
            return "ordinal" if len(order) > 2 else "nominal", order, order[-1:] * (ladder[-1] != "true")
    return "nominal", labels, []
