"""Items to calibrate on: a clear top mark, a clear fail, and some in between."""

import random
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotation.items.queries import items_with_text
from annotation.models import CriterionVersion, Item, Project, Round, RoundItem
from annotation.rubrics.queries import scored_criteria
from annotation.rulings.queries import standing_rulings
from metrics.fetching import fetch_ids, fetch_ints
from metrics.items import Items
from metrics.loading import load_labels
from metrics.stats.data import ABSENT, Bools, Ints, distinct, positions

TOP, FAIL, BETWEEN, UNGRADED = "A clear top mark", "A clear fail", "In between", "Not graded yet"
KINDS = (TOP, FAIL, BETWEEN, UNGRADED)


@dataclass(frozen=True)
class Known:
    """What has been settled on each item so far: by a ruling, or else by most of the people who labelled it."""

    items: Items
    answers: dict[CriterionVersion, Ints]  # as they are stored, or ABSENT
    undisputed: Bools

    @cached_property
    def kinds(self) -> Ints:
        """Places in `KINDS`. A fatal level fails an item whatever the rest says."""
        graded, fatal, below_top, above_bottom = np.zeros((4, len(self.items.ids)), dtype=np.bool_)
        for version, answers in self.answers.items():
            given, code = distinct(answers - ABSENT)
            for place, answer in enumerate((given + ABSENT).tolist()):
                if answer != ABSENT:
                    own, merit = code == place, _merit(version, answer)
                    graded |= own
                    fatal |= own & any(level.fatal for level in version.picked(answer))
                    below_top |= own & (merit not in (None, 1))
                    above_bottom |= own & (merit not in (None, 0))
        cases = {UNGRADED: ~graded, FAIL: fatal | below_top & ~above_bottom, TOP: above_bottom & ~below_top}
        return np.select(list(cases.values()), list(map(KINDS.index, cases)), KINDS.index(BETWEEN))

    def kind_of(self, item: Item) -> str:
        return KINDS[self._at(self.kinds, item, KINDS.index(UNGRADED))]

    def answer(self, item: Item, version: CriterionVersion) -> int | None:
        return None if (answer := self._at(self.answers[version], item, ABSENT)) == ABSENT else answer

    def _at(self, values: Ints, item: Item, if_new: int) -> int:
        return int(next(iter(values[self.items.ids == item.pk]), if_new))


def known_answers(project: Project) -> Known:
    criteria = scored_criteria(project)
    loaded = load_labels(project, criteria, with_judges=False)
    items, answers, undisputed = loaded[0].items, {}, np.ones(len(loaded[0].items.ids), dtype=np.bool_)
    rulings = fetch_ints(standing_rulings(criteria).exclude(level=None), "item", "version__pool", "level")
    for version, labels in zip(criteria, loaded, strict=True):
        reference, (patterns, pattern) = labels.reference(), labels.ratings.patterns
        own = (
            reference.copy()
            if labels.sets is None
            else np.where(reference < 0, ABSENT, labels.sets[np.maximum(reference, 0)])
        )
        ruled = rulings[(rulings[:, 1] == version.pool) & np.isin(rulings[:, 0], items.ids)]
        own[positions(items.ids, ruled[:, 0])] = ruled[:, 2]
        answers[version] = own
        undisputed &= (np.count_nonzero(patterns, axis=1) <= 1)[pattern]
    return Known(items, answers, undisputed)


def propose(project: Project, known: Known, size: int, seed: int, *, fresh: bool) -> list[int]:
    """Ungraded items fill what graded ones cannot.

    Calibration makes an item's answers known, so those of earlier calibration rounds are left out, and test items
    and those that a round is waiting on come last. `fresh` asks for items to grade as hidden checks: in no round at
    all, and with no gold answer yet.
    """
    items, criteria = known.items, list(known.answers)
    entries = RoundItem.objects.filter(round__project=project)
    wanted = items.among(fetch_ids(entries.filter(free__gt=0).exclude(round__state=Round.State.CLOSED), "item"))
    left_out = [
        fetch_ids(entries if fresh else entries.filter(round__purpose=Round.Purpose.CALIBRATION), "item"),
        fetch_ids(project.items.filter(key__in={key for version in criteria for key in version.example_items})),
        *([fetch_ids(standing_rulings(criteria).filter(gold=True), "item")] if fresh else []),
    ]
    usable = items.matching("with text", items_with_text(project)) & ~items.among(np.concatenate(left_out))
    shuffled = np.flatnonzero(usable).tolist()
    random.Random(seed).shuffle(shuffled)
    order = np.array(shuffled, dtype=np.int64)
    order = order[np.lexsort((items.in_test[order], wanted[order]))]
    top, fail, between, ungraded = (order[known.kinds[order] == kind] for kind in range(len(KINDS)))
    top, fail = (x[np.argsort(~known.undisputed[x], kind="stable")] for x in (top, fail))
    chosen: list[int] = items.ids[np.r_[top[:1], fail[:1], between, ungraded, fail[1:], top[1:]][:size]].tolist()
    return chosen


def _merit(version: CriterionVersion, answer: int) -> float | None:
    """From 0 for the worst level to 1 for the best, or None where the rubric does not say which is which."""
    passing = [level.position for level in version.levels if level.passes]
    if version.ordered:
        place = answer / (len(version.levels) - 1)
        return 1 - place if 0 in passing and len(version.levels) - 1 not in passing else place
    return float(answer in passing) if passing else None
