"""What each method of tuning does, and the labels that it takes before a call is worth making."""

from dataclasses import dataclass
from typing import Self

from annotation.models import CriterionVersion, Item, Project
from annotation.rounds.unlabelled import unlabelled_items
from judges.models import JudgeVersion
from judges.sealing import Labelled, labelled, validation_items

Origin, Split = JudgeVersion.Origin, Item.Split
MOST_FOR_TRAINING = 500


@dataclass(frozen=True)
class Method:
    key: str
    about: str
    train: int  # the fewest labelled items that it takes
    validation: int = 0
    rounds: int = 0  # about how often it goes through the validation items
    proposals: int = 0  # and asks for instructions

    @property
    def name(self) -> str:
        return Origin(self.key).label

    @property
    def uses_dspy(self) -> bool:
        return self.rounds > 0


METHODS = {
    method.key: method
    for method in [
        Method("few-shot", "Adds 3 to 5 examples that cover the levels, ruled ones with reasons first.", 3),
        Method("memalign", "Distils guidelines from people’s labels, and recalls the nearest when it judges.", 10),
        Method("copro", "Rewrites the instructions, round after round, from their scores.", 0, 10, 12, 11),
        Method("miprov2", "Searches instructions and examples together.", 10, 35, 12, 12),
        Method(
            "gepa", "Rewrites the instructions from what people said of the items that it gets wrong.", 10, 10, 12, 20
        ),
    ]
}


@dataclass(frozen=True)
class Lack:
    criterion: CriterionVersion
    split: str
    why: str
    round_size: int  # 0 if the split has no item left to label


@dataclass(frozen=True)
class Material:
    """The labelled items that there are to tune on."""

    criterion: CriterionVersion
    train: list[Labelled]
    validation: list[Labelled]

    @classmethod
    def of(cls, project: Project, criterion: CriterionVersion) -> Self:
        train = labelled(project, criterion, Split.TRAIN, most=MOST_FOR_TRAINING)
        return cls(criterion, train, validation_items(project, criterion))


def lacks(project: Project, material: Material, method: Method) -> list[Lack]:
    found, criterion = [], material.criterion
    for split, word, items, fewest in [
        (Split.TRAIN, "training", material.train, method.train),
        (Split.VALIDATION, "validation", material.validation, method.validation),
    ]:
        levels = [each.level for each in items] if fewest else []
        needs = f"{method.name} needs {fewest} {word} items that people have settled on {criterion.name}"
        if len(levels) < fewest:
            more, why = fewest - len(levels), f"{needs}, and there are {len(levels)}."
        elif levels and (mix := _missing_mix(criterion, set(levels), by_passing=method.key == Origin.MEMALIGN)):
            more, why = 10, f"{needs}, {mix}."
        else:
            continue
        free = unlabelled_items(project, criterion, split=split).count()
        found.append(Lack(criterion, split, why, min(free, more + more // 4 + 1)))  # Some items get no majority.
    return found


def _missing_mix(criterion: CriterionVersion, levels: set[int], *, by_passing: bool) -> str:
    if by_passing and not criterion.is_multi and len({level.passes for level in criterion.levels}) == 2:
        passes = {criterion.levels[level].passes for level in levels}
        return "" if len(passes) == 2 else f"passes and fails mixed, and they all {'pass' if all(passes) else 'fail'}"
    return "" if len(levels) > 1 else "on two levels or more, and they all have one"
