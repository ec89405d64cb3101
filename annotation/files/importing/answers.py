"""Which criterion and which answer a file's words stand for."""

from collections.abc import Sequence

from annotation.errors import quoted
from annotation.files.importing.mapping import DOES_NOT_APPLY, MISSING, Words
from annotation.models import Annotation, CriterionVersion
from annotation.rubrics.levels import SEPARATORS, find_level, find_levels, meaning

SCORED, FAILED, NOTE = Annotation.State.SCORED.value, Annotation.State.FAILED.value, Annotation.State.NOTE.value
NOT_APPLICABLE = Annotation.State.NOT_APPLICABLE.value
LIKE_A_GAP = ("n/a", "na", "#n/a", "nan", "null", "-", "?")
SIDES = ("left", "right")


class Vocabulary:
    """Its methods raise ValueError with the cause."""

    def __init__(self, criteria: Sequence[CriterionVersion], words: Words) -> None:
        self.criteria = {version.key.casefold(): version for version in criteria}
        scored = [version.key for version in criteria if not version.is_note]
        self.renamed = {"": scored[0]} if len(scored) == 1 else {}
        self.renamed |= {name.casefold(): key for name, key in words.criteria.items()}
        self.read_as = {
            (key.casefold(), meaning(text)): instead
            for key, texts in words.read_as.items()
            for text, instead in texts.items()
        }

    def criterion(self, name: str) -> CriterionVersion | None:
        """None for one that is left out."""
        key = self.renamed.get(name.casefold(), name)
        if not key and name.casefold() in self.renamed:
            return None
        if key.casefold() not in self.criteria:
            keys = ", ".join(version.key for version in self.criteria.values())
            if not key:
                raise ValueError(f"`criterion` is missing. Say which of these the labels are on: {keys}.")
            raise ValueError(f"{quoted(key)} is not a criterion of the rubric, which has: {keys}.")
        return self.criteria[key.casefold()]

    def answer(self, version: CriterionVersion, label: str, state: str) -> tuple[str, int | None]:
        """The state, which is empty for a gap, and the level."""
        if version.is_note:
            return NOTE if label else "", None
        if (state := state.lower().replace(" ", "_")) and (state not in Annotation.State.values or state == NOTE):
            raise ValueError(f"the state is {quoted(state)}, but must be scored, not_applicable or failed.")
        if state and bool(label) != (state == SCORED):
            raise ValueError(f"the state is {state}, so the label must {'' if label else 'not '}be empty.")
        if not label:
            return state, None
        level = level_of(version, label)
        instead = self.read_as.get((version.key.casefold(), meaning(label)))
        if instead is None and level is None:  # What is said of all criteria never overrides a declared level.
            instead = self.read_as.get(("", meaning(label)))
        if instead in ("", MISSING, DOES_NOT_APPLY):
            return NOT_APPLICABLE if instead == DOES_NOT_APPLY else "", None
        if (level := level if instead is None else level_of(version, instead)) is None:
            labels = ", ".join(level.label for level in version.levels)
            hint = f" Leave it empty, or say that it is to be read as {MISSING} or as {DOES_NOT_APPLY}."
            cause = f"{quoted(instead or label)} is not a level of {version.key}, which has: {labels}."
            raise ValueError(cause + hint * (meaning(label) in LIKE_A_GAP))
        return SCORED, level


def level_of(version: CriterionVersion, label: str) -> int | None:
    if version.is_multi:
        return find_levels(version.levels, [label] if find_level(version.levels, label) else picks(label))
    if level := find_level(version.levels, label):
        return level.position
    sides = [name.casefold() for name in (*version.compare, *SIDES)] if version.compare else []
    return sides.index(label.casefold()) % 2 if label.casefold() in sides else None


def is_list(label: str) -> bool:
    return label.startswith("[") and label.endswith("]")


def picks(label: str) -> list[str]:
    """From `a; b`, or from a list in the way that JSON or Python writes one."""
    texts = [x.strip().strip("\"'") for x in label[1:-1].split(",")] if is_list(label) else SEPARATORS.split(label)
    return [text.strip() for text in texts if text.strip()]
