"""What differs between two rubrics, and whether labels given under one can count under the other."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Literal

from annotation.rubrics.levels import meaning
from annotation.rubrics.schema import CriterionSpec, LevelSpec, Rubric

MOST_WORDS_COMPARED = 3000


@dataclass(frozen=True)
class Line:
    what: str
    before: str
    after: str

    @property
    def pieces(self) -> Iterator[tuple[str, str]]:
        """The text in runs that are `same`, `del` or `ins`."""
        before, after = (re.findall(r"\w+|\s+|.", text) for text in (self.before, self.after))
        if len(before) + len(after) > MOST_WORDS_COMPARED:
            before, after = (text.splitlines(keepends=True) for text in (self.before, self.after))
        matcher = SequenceMatcher(None, before, after)
        runs = matcher.get_opcodes() if matcher.ratio() > 0.5 else [("replace", 0, len(before), 0, len(after))]
        for tag, a, b, c, d in runs:
            kinds = [("same", before[a:b])] if tag == "equal" else [("del", before[a:b]), ("ins", after[c:d])]
            yield from ((kind, "".join(words)) for kind, words in kinds if words)


@dataclass(frozen=True)
class Change:
    """What became of one criterion. `reshaped` means that old labels cannot be read on the new scale."""

    key: str
    name: str
    kind: Literal["added", "removed", "reworded", "reshaped", "guidelines"]
    lines: list[Line]

    @property
    def may_keep_meaning(self) -> bool:
        return self.kind in ("reworded", "guidelines")


@dataclass(frozen=True)
class Diff:
    general: list[Line]
    criteria: list[Change]


def compare_rubrics(old: Rubric | None, new: Rubric) -> Diff:
    before = {spec.key: spec for spec in old.criteria} if old else {}
    after = {spec.key: spec for spec in new.criteria}
    general = _differing(
        Line("Title", old.title if old else "", new.title),
        Line("Guidelines", old.guidelines if old else "", new.guidelines),
        Line("Order", ", ".join(k for k in before if k in after), ", ".join(k for k in after if k in before)),
    )
    changes = []
    for key, spec in after.items():
        if key not in before:
            changes.append(Change(key, spec.title, "added", _lines(None, spec)))
        elif spec != before[key]:
            kind: Literal["reworded", "reshaped"] = "reworded" if _same_shape(before[key], spec) else "reshaped"
            changes.append(Change(key, spec.title, kind, _lines(before[key], spec)))
        elif old and old.guidelines != new.guidelines:
            changes.append(Change(key, spec.title, "guidelines", []))
    changes += [Change(key, x.title, "removed", _lines(x, None)) for key, x in before.items() if key not in after]
    return Diff(general, changes)


def _same_shape(old: CriterionSpec, new: CriterionSpec) -> bool:
    """A label is stored as a position, so the levels must be as many, and none may have moved."""
    if (old.scale, old.compare, len(old.levels)) != (new.scale, new.compare, len(new.levels)):
        return False
    for words in ("label", "name", "anchor"):
        before, after = ([meaning(getattr(level, words)) for level in spec.levels] for spec in (old, new))
        renumbered = all(isinstance(x, float) for x in before + after) and set(before) != set(after)
        if not renumbered and any(
            x != y and y != "" and y in before and x in after for x, y in zip(before, after, strict=True)
        ):
            return False
    return True


def _lines(old: CriterionSpec | None, new: CriterionSpec | None) -> list[Line]:
    def facts(spec: CriterionSpec | None) -> dict[str, str]:
        if spec is None:
            return {}
        required = "required" if spec.rationale == "required" else ""
        scale = f"{spec.scale}: {' or '.join(spec.compare)}" if spec.compare else spec.scale
        return {"Name": spec.name, "Question": spec.question, "Scale": scale, "Reason": required}

    before, after = facts(old), facts(new)
    lines = [Line(what, before.get(what, ""), after.get(what, "")) for what in before | after]
    for was, now in zip_longest(old.levels if old else [], new.levels if new else []):
        label = (now or was).label
        lines.append(Line(f"Level {label}", _level(was), _level(now)))
        lines.append(Line(f"Examples of {label}", _examples(was), _examples(now)))
    return _differing(*lines)


def _level(level: LevelSpec | None) -> str:
    if level is None:
        return ""
    marks = " (passes)" * level.passes + " (fatal)" * level.fatal
    return f"{level.label} {level.name}".strip() + marks + (level.anchor and f": {level.anchor}")


def _examples(level: LevelSpec | None) -> str:
    return "\n\n".join(f"{x.text}\n{x.why and f'Why: {x.why}'}".strip() for x in (level.examples if level else []))


def _differing(*lines: Line) -> list[Line]:
    return [line for line in lines if line.before != line.after]
