"""A project's labels as arrays: the one place that decides which labels count."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from django.db import connection

from annotation.models import Annotation, CriterionVersion, Item, Project, Rater, Ruling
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
    """Everything said on one criterion."""

    version: CriterionVersion
    items: Items
    people: list[Rater]  # by name; `ratings.rater` indexes this
    ratings: Ratings
    not_applicable: Ints  # for each item, how many people said so
    judges: list[JudgeLabels]

    def reference(self) -> Ints:
        """For each item, its last ruling made with no judge in view, else the strict majority, else ABSENT."""
        reference = majority(self.ratings, abstentions=self.not_applicable)
        rulings = Ruling.objects.filter(
            version=self.version, judge_in_view=False, item__lte=self.items.ids.max(initial=0)
        )
        for item, level in rulings.order_by("pk").values_list("item", "level"):
            reference[self.items.ids.searchsorted(item)] = ABSENT if level is None else level
        return reference


def load_labels(project: Project, versions: Sequence[CriterionVersion], *, with_judges: bool = True) -> list[Labels]:
    # Labels are read first. Items and raters are never deleted, so those read next cover every label.
    tables = [_label_rows(project, version, with_judges) for version in versions]
    items = _items(project)
    raters = sorted(project.raters.all(), key=lambda rater: rater.name)
    return [_split_by_rater(version, rows, items, raters) for version, rows in zip(versions, tables, strict=True)]


def _label_rows(project: Project, version: CriterionVersion, with_judges: bool) -> Ints:
    """A row of item id, rater id, replicate and level for each label. The ORM would double the time."""
    query = (
        f"SELECT item_id, rater_id, replicate, COALESCE(level, CASE state WHEN 'failed' THEN {FAILED} "
        f'ELSE {NOT_APPLICABLE} END) FROM {Annotation._meta.db_table} WHERE "current" AND version_id = %s'
    )
    people = f" AND rater_id IN (SELECT id FROM {Rater._meta.db_table} WHERE project_id = %s AND kind = 'human')"
    with connection.cursor() as cursor:
        cursor.execute(*((query, [version.pk]) if with_judges else (query + people, [version.pk, project.pk])))
        rows = chain.from_iterable(iter(lambda: cursor.fetchmany(20_000), []))
        return np.fromiter(chain.from_iterable(rows), dtype=np.int64).reshape(-1, 4)


def _items(project: Project) -> Items:
    rows = list(project.items.order_by("pk").values_list("pk", "group", "split"))
    codes: dict[str, int] = {}
    test = Item.Split.TEST.value
    return Items(
        ids=np.array([pk for pk, _, _ in rows], dtype=np.int64),
        groups=np.array([codes.setdefault(group, len(codes)) for _, group, _ in rows], dtype=np.int64),
        in_test=np.array([split == test for _, _, split in rows], dtype=np.bool_),
    )


def _split_by_rater(version: CriterionVersion, rows: Ints, items: Items, raters: list[Rater]) -> Labels:
    scale = Scale(
        "ordinal" if version.scale == "ordinal" else "interval" if version.ordered else "nominal", version.values
    )
    item, rater_id, replicate, level = items.ids.searchsorted(rows[:, 0]), rows[:, 1], rows[:, 2], rows[:, 3]
    present = np.bincount(rater_id, minlength=max((rater.pk for rater in raters), default=0) + 1) > 0
    people = [rater for rater in raters if present[rater.pk] and rater.kind == Rater.Kind.HUMAN]
    position = np.full(len(present), -1)
    position[[rater.pk for rater in people]] = np.arange(len(people))
    person = position[rater_id]

    def judge_labels(judge: Rater) -> JudgeLabels:
        own = rater_id == judge.pk
        levels = np.maximum(level[own], FAILED)
        labels = combine_replicates(item[own], replicate[own], levels, scale=scale, items=len(items.ids))
        abstained = np.unique(item[own][level[own] == NOT_APPLICABLE])
        return JudgeLabels(judge, labels, int((labels[abstained] == FAILED).sum()))

    rated = (person >= 0) & (level >= 0)
    return Labels(
        version,
        items,
        people,
        Ratings(scale, item[rated], person[rated], level[rated], items.groups),
        np.bincount(item[(person >= 0) & (level == NOT_APPLICABLE)], minlength=len(items.ids)),
        [judge_labels(rater) for rater in raters if present[rater.pk] and rater.kind == Rater.Kind.JUDGE],
    )
