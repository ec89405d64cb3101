"""A project's labels as arrays: the one place that decides which labels count."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import Case, Exists, IntegerField, OuterRef, Q, QuerySet, When
from django.db.models.functions import Coalesce

from annotation.models import Annotation, CriterionVersion, Item, Project, Rater, Round, Ruling, Standing
from annotation.rubrics.levels import Level
from annotation.rubrics.queries import pooled
from judges.sealing import taught_groups
from metrics.kept import Shelf, kept_for
from metrics.stats.classification import majority
from metrics.stats.data import ABSENT, FAILED, Bools, Ints, Ratings, Scale
from metrics.stats.replicates import combine_replicates

NOT_APPLICABLE = -3


@dataclass(frozen=True)
class Items:
    ids: Ints  # ascending; every other array counts items in this order
    groups: Ints
    in_test: Bools


@dataclass(frozen=True)
class JudgeLabels:
    rater: Rater
    labels: Ints  # one per item, with its replicates combined; "does not apply" stands as FAILED
    abstained: int  # how many of those failures are "does not apply"


@dataclass(frozen=True)
class Labels:
    """Everything said on one criterion, under the versions that are pooled with `version`.

    On a `multi` scale the levels are the sets that someone picked: `sets` has the answer that each stands for, and
    `version` is a copy with those for its levels.
    """

    version: CriterionVersion
    items: Items
    people: list[Rater]  # by name; `ratings.rater` indexes this
    ratings: Ratings
    not_applicable: Ints  # for each item, how many people said so
    judges: list[JudgeLabels]
    sets: Ints | None
    ruled: dict[int, int]  # for an item's index, the level of its last ruling made with no judge in view, or ABSENT
    # For figures from these labels. Requests share all of this, so change none. A changed copy gets its own.
    shelf: Shelf = field(default_factory=Shelf, init=False)

    def reference(self) -> Ints:
        """For each item, that ruling, else the strict majority, else ABSENT."""
        reference = majority(self.ratings, abstentions=self.not_applicable)
        reference[list(self.ruled)] = list(self.ruled.values())
        return reference

    @property
    def passing(self) -> list[int]:
        return [level.position for level in self.version.levels if level.passes]

    @property
    def options(self) -> list[Level]:
        """The levels as the rubric has them, which on a `multi` scale are what the sets are made of."""
        return [Level.of(position, spec) for position, spec in enumerate(self.version.level_specs)]

    def stored(self) -> QuerySet[Annotation]:
        """The rows behind the people's ratings, among others. `places` says which rating each row is."""
        versions = list(pooled([self.version]).values_list("pk", flat=True))
        return Annotation.objects.filter(version__in=versions, counts=True, rater__kind=Rater.Kind.HUMAN)

    def places(self, item_ids: Ints, rater_ids: Ints) -> Ints:
        """For each rating, its place in these parallel arrays, or −1."""
        if not len(item_ids):
            return np.full(len(self.ratings.item), -1)
        people = np.array([person.pk for person in self.people], dtype=np.int64)
        stride = max(people.max(initial=0), rater_ids.max()) + 1
        given, wanted = (
            item_ids * stride + rater_ids,
            self.items.ids[self.ratings.item] * stride + people[self.ratings.rater],
        )
        order = given.argsort()
        found = order[np.minimum(given[order].searchsorted(wanted), len(order) - 1)]
        return np.where(given[found] == wanted, found, -1)

    def answer(self, level: int) -> int:
        """As it is stored."""
        return level if self.sets is None else int(self.sets[level])


def load_labels(
    project: Project, versions: Sequence[CriterionVersion], *, with_judges: bool = True, round: Round | None = None
) -> list[Labels]:
    """The labels that count or, given a round, the people's labels of that round whether they count or not.

    Notes are left out.
    """
    versions = [version for version in versions if not version.is_note]
    rulings = [_rulings(version) for version in versions]

    def load() -> list[Labels]:
        # Labels are read first. Items and raters are never deleted, so those read next cover every label.
        tables = [_label_rows(project, version, with_judges, round) for version in versions]
        items = load_items(project.items.filter(pk__in=round.entries.values("item")) if round else project.items.all())
        raters = sorted(project.raters.all(), key=lambda rater: rater.name)
        return [_split_by_rater(*each, items, raters) for each in zip(versions, tables, rulings, strict=True)]

    # A judge's new version renames the old one, and a ruling on a `multi` scale may be of a set that nobody picked.
    key = (
        tuple(version.pk for version in versions),
        frozenset(pooled(versions).values_list("pk", flat=True)),
        with_judges and frozenset(project.raters.filter(kind=Rater.Kind.JUDGE).values_list("pk", "name")),
        tuple(frozenset(each.values()) for version, each in zip(versions, rulings, strict=True) if version.is_multi),
    )
    loaded = load() if round else kept_for(project.pk, key, load)
    return [_with_rulings(*each) for each in zip(loaded, versions, rulings, strict=True)]


def _with_rulings(kept: Labels, version: CriterionVersion, rulings: dict[int, int]) -> Labels:
    ids, levels = np.array(list(rulings.items()), dtype=np.int64).reshape(-1, 2).T
    if kept.sets is not None:
        version, levels = (
            _with_sets_for_levels(version, kept.sets),
            np.where(levels < 0, levels, kept.sets.searchsorted(levels)),
        )
    here = np.isin(ids, kept.items.ids)
    ruled = dict(zip(kept.items.ids.searchsorted(ids[here]).tolist(), levels[here].tolist(), strict=True))
    labels = replace(kept, version=version, ruled=ruled)
    object.__setattr__(labels, "shelf", kept.shelf)
    return labels


def _label_rows(project: Project, version: CriterionVersion, with_judges: bool, round: Round | None) -> Ints:
    """A row of item id, rater id, replicate and level for each label."""
    labels = Annotation.objects.filter(version__in=list(pooled([version]).values_list("pk", flat=True)))
    people = Q(rater__in=project.raters.filter(kind=Rater.Kind.HUMAN))
    judges = Q(counts=True) & ~people if with_judges else Q(pk__in=[])
    if round:
        own = Q(batch=round.batch_id, replaced=False, standing__in=[round.standing, Standing.TIE_BREAK])
        labels = labels.filter(own | judges, item__in=round.entries.values("item"))
    else:
        labels = labels.filter(Q() if with_judges else people, counts=True)
    level = Coalesce(
        "level", Case(When(state="failed", then=FAILED), default=NOT_APPLICABLE), output_field=IntegerField()
    )
    table = fetch_ints(labels, "item", "rater", "replicate", level)
    return _without_own_examples(project, version, table) if with_judges else table


def fetch_ints(rows: QuerySet[Any], *columns: Any) -> Ints:
    """Whole numbers from the database, a row for each row. The ORM's own rows would double the time."""
    with connection.cursor() as cursor:
        cursor.execute(*rows.values_list(*columns).query.sql_with_params())
        fetched = chain.from_iterable(iter(lambda: cursor.fetchmany(20_000), []))
        return np.fromiter(chain.from_iterable(fetched), dtype=np.int64).reshape(-1, len(columns))


def _without_own_examples(project: Project, version: CriterionVersion, rows: Ints) -> Ints:
    """A judge is not measured on the groups that the examples in its prompts came from."""
    for wording in pooled([version]):
        if keys := wording.example_items:
            items = taught_groups(project, keys).values_list("pk", flat=True)
            told = Exists(Annotation.objects.filter(version=wording, rater=OuterRef("pk"), counts=True))
            judges = project.raters.filter(told, kind=Rater.Kind.JUDGE, imported=False).values_list("pk", flat=True)
            rows = rows[~(np.isin(rows[:, 0], list(items)) & np.isin(rows[:, 1], list(judges)))]
    return rows


def _rulings(version: CriterionVersion) -> dict[int, int]:
    rulings = Ruling.objects.filter(version__pool=version.pool, judge_in_view=False).order_by("pk")
    last = {item: (level, reopens) for item, level, reopens in rulings.values_list("item", "level", "reopens")}
    return {item: ABSENT if level is None else level for item, (level, reopens) in last.items() if not reopens}


def load_items(items: QuerySet[Item]) -> Items:
    rows = list(items.order_by("pk").values_list("pk", "group", "split"))
    codes: dict[str, int] = {}
    test = Item.Split.TEST.value
    return Items(
        ids=np.array([pk for pk, _, _ in rows], dtype=np.int64),
        groups=np.array([codes.setdefault(group, len(codes)) for _, group, _ in rows], dtype=np.int64),
        in_test=np.array([split == test for _, _, split in rows], dtype=np.bool_),
    )


def _with_sets_for_levels(version: CriterionVersion, sets: Ints) -> CriterionVersion:
    twin = copy(version)
    twin.scale = CriterionVersion.Scale.NOMINAL
    twin.levels = [Level(position, version.in_words(answer)) for position, answer in enumerate(sets.tolist())]
    return twin


def _split_by_rater(
    version: CriterionVersion, rows: Ints, rulings: dict[int, int], items: Items, raters: list[Rater]
) -> Labels:
    item, rater_id, replicate, level = items.ids.searchsorted(rows[:, 0]), rows[:, 1], rows[:, 2], rows[:, 3]
    sets = None
    if version.is_multi:
        sets = np.unique(
            np.concatenate([level, np.array([*rulings.values()], dtype=np.int64), 1 << np.arange(len(version.levels))])
        )
        sets = sets[sets >= 0]
        level = np.where(level < 0, level, sets.searchsorted(level))
        version = _with_sets_for_levels(version, sets)
    scale = Scale(
        "ordinal" if version.scale == "ordinal" else "interval" if version.ordered else "nominal", version.values
    )
    scale = scale if sets is None else Scale("sets", tuple(sets.tolist()))
    present = np.bincount(rater_id, minlength=max((rater.pk for rater in raters), default=0) + 1) > 0
    people = [rater for rater in raters if present[rater.pk] and rater.kind == Rater.Kind.HUMAN]
    position = np.full(len(present), -1)
    position[[rater.pk for rater in people]] = np.arange(len(people))
    person = position[rater_id]

    def judge_labels(judge: Rater) -> JudgeLabels:
        own = rater_id == judge.pk
        levels = np.maximum(level[own], FAILED)
        labels = combine_replicates(item[own], replicate[own], levels, scale=scale, items=len(items.ids))
        labels.flags.writeable = False
        abstained = np.unique(item[own][level[own] == NOT_APPLICABLE])
        return JudgeLabels(judge, labels, int((labels[abstained] == FAILED).sum()))

    rated = np.flatnonzero((person >= 0) & (level >= 0))
    # In an order that no database sets, since the last digits of a sum depend on it.
    rated = rated[np.argsort(person[rated] * len(items.ids) + item[rated], kind="stable")]
    return Labels(
        version,
        items,
        people,
        Ratings(scale, item[rated], person[rated], level[rated], items.groups),
        np.bincount(item[(person >= 0) & (level == NOT_APPLICABLE)], minlength=len(items.ids)),
        [judge_labels(rater) for rater in raters if present[rater.pk] and rater.kind == Rater.Kind.JUDGE],
        sets,
        {},
    )
