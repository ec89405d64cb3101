"""Items to calibrate on: a clear top mark, a clear fail, and some in between."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotation.items.queries import items_with_text
from annotation.models import CriterionVersion, Item, Project, Round, RoundItem
from annotation.rubrics.queries import scored_criteria
from annotation.rulings.queries import standing_rulings
from metrics.labels import load_labels

TOP, FAIL, BETWEEN, UNGRADED = "A clear top mark", "A clear fail", "In between", "Not graded yet"


@dataclass(frozen=True)
class Known:
    """What has been settled on an item so far: by a ruling, or else by most of the people who labelled it."""

    answers: dict[int, int]  # by criterion version id
    undisputed: bool


def known_answers(project: Project) -> dict[int, Known]:
    criteria = scored_criteria(project)
    answers: dict[int, dict[int, int]] = {}
    disputed = set()
    for labels in load_labels(project, criteria, with_judges=False):
        reference, ids = labels.reference(), labels.items.ids
        for item, level in zip(ids[reference >= 0].tolist(), reference[reference >= 0].tolist(), strict=True):
            answers.setdefault(item, {})[labels.version.pk] = labels.answer(level)
        disputed.update(ids[np.count_nonzero(labels.ratings.counts, axis=1) > 1].tolist())
    current = {version.pool: version.pk for version in criteria}
    for item, pool, level in (
        standing_rulings(criteria).exclude(level=None).values_list("item", "version__pool", "level")
    ):
        answers.setdefault(item, {})[current[pool]] = level or 0
    return {item: Known(given, item not in disputed) for item, given in answers.items()}


def kind_of(criteria: Sequence[CriterionVersion], known: Known | None) -> str:
    """A fatal level fails an item whatever the rest says."""
    if known is None:
        return UNGRADED
    answered = [(version, known.answers[version.pk]) for version in criteria if version.pk in known.answers]
    merits = [merit for version, answer in answered if (merit := _merit(version, answer)) is not None]
    if any(level.fatal for version, answer in answered for level in version.picked(answer)):
        return FAIL
    return TOP if set(merits) == {1} else FAIL if set(merits) == {0} else BETWEEN


def propose(project: Project, known: dict[int, Known], size: int, seed: int) -> list[int]:
    """Ungraded items fill what graded ones cannot.

    Calibration makes an item's answers known, so those of earlier calibration rounds are left out, and test items
    and those that a round is waiting on come last.
    """
    entries = RoundItem.objects.filter(round__project=project)
    used = entries.filter(round__purpose=Round.Purpose.CALIBRATION).values("item")
    wanted = set(entries.filter(free__gt=0).exclude(round__state=Round.State.CLOSED).values_list("item", flat=True))
    criteria, kinds = scored_criteria(project), defaultdict(list)
    examples = {key for version in criteria for key in version.example_items}
    unknown = items_with_text(project).exclude(pk__in=used).exclude(key__in=examples)
    candidates = list(unknown.order_by("pk").values_list("pk", "split"))
    random.Random(seed).shuffle(candidates)
    candidates.sort(key=lambda row: (row[0] in wanted, row[1] == Item.Split.TEST))
    for item, _ in candidates:
        kinds[kind_of(criteria, known.get(item))].append(item)
    top, fail = (sorted(kinds[kind], key=lambda item: not known[item].undisputed) for kind in (TOP, FAIL))
    return [*top[:1], *fail[:1], *kinds[BETWEEN], *kinds[UNGRADED], *fail[1:], *top[1:]][:size]


def _merit(version: CriterionVersion, answer: int) -> float | None:
    """From 0 for the worst level to 1 for the best, or None where the rubric does not say which is which."""
    passing = [level.position for level in version.levels if level.passes]
    if version.ordered:
        place = answer / (len(version.levels) - 1)
        return 1 - place if 0 in passing and len(version.levels) - 1 not in passing else place
    return float(answer in passing) if passing else None
