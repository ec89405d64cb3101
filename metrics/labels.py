"""What was said on a criterion, as arrays. `loading.py` decides which labels go into them."""

from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass, field, replace

import numpy as np

from annotation.kept import Shelf
from annotation.models import CriterionVersion, Rater
from annotation.rubrics.levels import Level
from metrics.items import Items
from metrics.stats.classification import majority
from metrics.stats.data import FAILED, Bools, Ints, Ratings, Scale, positions
from metrics.stats.replicates import combine_replicates

NOT_APPLICABLE = -3


@dataclass(frozen=True)
class JudgeLabels:
    rater: Rater
    labels: Ints  # one per item, with its replicates combined; "does not apply" stands as FAILED
    abstained: int  # how many of those failures are "does not apply"


@dataclass(frozen=True)
class Labels:
    """Everything said on one criterion, under the versions that are pooled with `version`.

    On a `multi` scale the levels are the sets that someone picked: `sets` has the answer that each stands for, and
    `version` is a copy with those for its levels. Requests share the arrays, so change none.
    """

    version: CriterionVersion
    items: Items
    people: list[Rater]  # by name; `ratings.rater` indexes this
    ratings: Ratings
    batches: Ints  # for each rating, the id of the round's or the import's batch
    abstentions: Ints  # rows of an item's index and a batch's id, for each time that a person said "does not apply"
    not_applicable: Ints  # for each item, how many people said so
    judges: list[JudgeLabels]
    sets: Ints | None
    rulings: Ints  # rows of an item's index, and the level of its last ruling made with no judge in view or ABSENT
    # For figures from these labels, and for those that depend on the rulings too. A changed copy keeps nothing.
    shelf: Shelf = field(default=Shelf(), init=False)
    ruled_shelf: Shelf = field(default=Shelf(), init=False)

    def ruled_on(self, version: CriterionVersion, rulings: Ints, shelf: Shelf, ruled_shelf: Shelf) -> "Labels":
        """A copy with these rows of an item's id and a stored answer, and with `version` as it is now."""
        ids, levels = rulings[np.isin(rulings[:, 0], self.items.ids)].T
        if self.sets is not None:
            version, levels = _with_sets_for_levels(version, self.sets), _places_in(self.sets, levels)
        labels = replace(self, version=version, rulings=np.column_stack([self.items.ids.searchsorted(ids), levels]))
        vars(labels).update(shelf=shelf, ruled_shelf=ruled_shelf)
        return labels

    def reference(self) -> Ints:
        """For each item, that ruling, else the strict majority, else ABSENT."""

        def work_out() -> Ints:
            reference = majority(self.ratings, abstentions=self.not_applicable)
            reference[self.rulings[:, 0]] = self.rulings[:, 1]
            reference.flags.writeable = False
            return reference

        return self.ruled_shelf.get("reference", work_out)

    @property
    def passing(self) -> list[int]:
        return [level.position for level in self.version.levels if level.passes]

    @property
    def options(self) -> list[Level]:
        """The levels as the rubric has them, which on a `multi` scale are what the sets are made of."""
        return [Level.of(position, spec) for position, spec in enumerate(self.version.level_specs)]

    def answered_in(self, batch: int) -> Bools:
        """The items on which people's labels, or their "does not apply", come from this batch."""
        items = np.r_[self.ratings.item[self.batches == batch], self.abstentions[self.abstentions[:, 1] == batch, 0]]
        return np.bincount(items, minlength=len(self.items.ids)) > 0

    def places(self, item_ids: Ints, rater_ids: Ints) -> Ints:
        """For each rating, its place in these parallel arrays, or −1."""
        people = np.array([person.pk for person in self.people], dtype=np.int64)
        stride = max(self.items.ids.max(initial=0), item_ids.max(initial=0)) + 1
        wanted = people[self.ratings.rater] * stride + self.items.ids[self.ratings.item]
        return positions(rater_ids * stride + item_ids, wanted)

    def answer(self, level: int) -> int:
        """As it is stored."""
        return level if self.sets is None else int(self.sets[level])


def shelf_of(loaded: Sequence[Labels]) -> Shelf:
    """For figures from all of these, which came from one load. Rulings have no part in them."""
    shelves = [labels.shelf for labels in loaded]
    return shelves[0].within(tuple(x.place for x in shelves), as_of=tuple(x.as_of for x in shelves))


def from_rows(
    version: CriterionVersion, rows: Ints, items: Items, raters: list[Rater], ruled: Collection[int]
) -> Labels:
    """Each row has an item's id, a rater's, a replicate, a stored answer and a batch. `ruled` has answers of rulings.

    A row of an item or a rater that is not among these, having arrived after them, is left out.
    """
    pks = np.array([rater.pk for rater in raters], dtype=np.int64)
    item, rater = positions(items.ids, rows[:, 0]), positions(pks, rows[:, 1])
    known = slice(None) if min(item.min(initial=0), rater.min(initial=0)) >= 0 else (item >= 0) & (rater >= 0)
    item, rater, replicate, level, batch = (column[known] for column in (item, rater, *rows.T[2:]))
    scale = Scale(
        "ordinal" if version.scale == "ordinal" else "interval" if version.ordered else "nominal", version.values
    )
    sets, size = None, len(items.ids)
    if version.is_multi:
        sets = np.unique(np.r_[level, np.array([*ruled], dtype=np.int64), 1 << np.arange(len(version.levels))])
        sets = sets[sets >= 0]
        level, scale = _places_in(sets, level), Scale("sets", tuple(sets.tolist()))
    present = np.flatnonzero(np.bincount(rater)).tolist()
    people = [place for place in present if raters[place].kind == Rater.Kind.HUMAN]
    person = positions(np.array(people, dtype=np.int64), rater)

    def judge_labels(place: int) -> JudgeLabels:
        own = np.flatnonzero(rater == place)
        labels = combine_replicates(item[own], replicate[own], np.maximum(level[own], FAILED), scale=scale, items=size)
        labels.flags.writeable = False
        abstained = np.unique(item[own][level[own] == NOT_APPLICABLE])
        return JudgeLabels(raters[place], labels, int((labels[abstained] == FAILED).sum()))

    rated = np.flatnonzero((person >= 0) & (level >= 0))
    # In an order that no database sets, since the last digits of a sum depend on it.
    rated = rated[np.argsort(person[rated] * size + item[rated])]
    ratings = Ratings(scale, item[rated], person[rated], level[rated], items.groups)
    abstaining = (person >= 0) & (level == NOT_APPLICABLE)
    _ = ratings.per_item, ratings.patterns  # Nearly every page needs them, and they count towards what is kept.
    return Labels(
        version,
        items,
        [raters[place] for place in people],
        ratings,
        batch[rated],
        np.column_stack([item[abstaining], batch[abstaining]]),
        np.bincount(item[abstaining], minlength=size),
        [judge_labels(place) for place in present if raters[place].kind == Rater.Kind.JUDGE],
        sets,
        np.empty((0, 2), dtype=np.int64),
    )


def _places_in(sets: Ints, answers: Ints) -> Ints:
    return np.where(answers < 0, answers, sets.searchsorted(answers))


def _with_sets_for_levels(version: CriterionVersion, sets: Ints) -> CriterionVersion:
    twin = copy(version)
    twin.scale = CriterionVersion.Scale.NOMINAL
    twin.levels = [Level(position, version.in_words(answer)) for position, answer in enumerate(sets.tolist())]
    return twin
