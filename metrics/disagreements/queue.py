"""The items on which raters differ, widest gap first, or those that a rater flagged, oldest first."""

from dataclasses import dataclass

import numpy as np
from django.db.models import IntegerField
from django.db.models.functions import Coalesce

from annotation.models import Flag, Project, Round
from annotation.rounds.policies import awaiting_policy
from annotation.rulings.queries import Cell, standing_rulings
from metrics.disagreements.filters import Filters
from metrics.fetching import fetch_ints
from metrics.labels import Labels, shelf_of
from metrics.loading import load_labels
from metrics.stats.data import Bools, Floats, Ints
from metrics.stats.gaps import mean_gaps, widest_gaps

ON_WHETHER_IT_APPLIES = 1e-6  # a gap, but narrower than any between two levels


@dataclass(frozen=True)
class Queue:
    cells: Ints  # rows of an item's id and a pool
    settled: Bools
    waiting: int = 0  # left out, because their round may yet settle them
    held_back: int = 0  # sealed items that both a person and a judge labelled

    @property
    def open(self) -> Ints:
        return self.cells[~self.settled]

    @property
    def ruled(self) -> Ints:
        return self.cells[self.settled]

    def after(self, cell: Cell) -> Cell | None:
        """The next open one, starting again from the top at the end."""
        is_here = (self.cells[:, 0] == cell[0]) & (self.cells[:, 1] == cell[1])
        others = np.flatnonzero(~self.settled & ~is_here)
        if not len(others):
            return None
        item, pool = self.cells[others[others.searchsorted(is_here.argmax()) % len(others)]].tolist()
        return item, pool


def disagreements(project: Project, filters: Filters) -> Queue:
    if filters.flagged:
        return _flagged(project, filters)
    loaded = load_labels(project, filters.criteria, with_judges=filters.judges, round=filters.round)
    key = "queue", filters.judge and filters.judge.pk, filters.gap, filters.levels, project.unsealed_at
    cells, held_back = shelf_of(loaded).get(key, lambda: _in_order(project, loaded, filters))
    settled = _among(cells, fetch_ints(standing_rulings(filters.criteria), "item", "version__pool"))
    waiting = _among(cells, _waiting(project, filters)) & ~settled
    if waiting.any():
        cells, settled = cells[~waiting], settled[~waiting]
    return Queue(cells, settled, int(waiting.sum()), held_back)


def _in_order(project: Project, loaded: list[Labels], filters: Filters) -> tuple[Ints, int]:
    """The cells, and the number of items that the seal holds back.

    A gap is a share of its scale's range. Among equal gaps, the more evenly split item comes first.
    """
    found, items = [], loaded[0].items
    held_back = np.zeros(len(items.ids), dtype=np.bool_)
    for labels in loaded:
        counts = np.column_stack([labels.ratings.counts, labels.not_applicable])
        differing = np.count_nonzero(counts, axis=1) > 1
        if filters.judges:
            (compared, differing), hidden = _add_judges(labels, counts, filters), items.under_seal(project)
            held_back |= compared & hidden
            differing &= ~hidden
        rows = np.flatnonzero(differing)
        rows = rows[_wanted(labels, counts[rows], filters)]
        distance = _distances(labels)
        gaps = -np.round([widest_gaps(counts[rows], distance), mean_gaps(counts[rows], distance)], 9)
        found.append(np.vstack([gaps, items.ids[rows], np.full(len(rows), labels.version.pool)]))
    table = np.hstack(found)
    return table[2:, np.lexsort(table[::-1])].T.astype(np.int64), int(held_back.sum())


def _among(cells: Ints, others: Ints) -> Bools:
    found = np.zeros(len(cells), dtype=np.bool_)
    for pool in np.unique(others[:, 1]):
        own = cells[:, 1] == pool
        found[own] = np.isin(cells[own, 0], others[others[:, 1] == pool, 0])
    return found


def _flagged(project: Project, filters: Filters) -> Queue:
    flags = Flag.objects.filter(item__project=project).order_by("pk")
    rows = (flags.filter(seat__round=filters.round) if filters.round else flags).values_list("item", "resolved_by")
    items = np.array(list(dict.fromkeys(item for item, _ in rows)), dtype=np.int64)
    still_open = np.isin(items, [item for item, lead in rows if lead is None])
    return Queue(np.column_stack([items, np.full_like(items, filters.criteria[0].pool)]), ~still_open)


def _waiting(project: Project, filters: Filters) -> Ints:
    entries = awaiting_policy(project).filter(assignments__done_at__isnull=False)
    may_wait = not filters.judges and project.rounds.exclude(policy=Round.Policy.LEAD).exists()
    item, only = fetch_ints(
        entries if may_wait else entries.none(), "item", Coalesce("criterion", 0, output_field=IntegerField())
    ).T
    each = [(item[np.isin(only, [0, x.criterion_id])], x.pool) for x in filters.criteria]
    return np.vstack([np.column_stack([items, np.full_like(items, pool)]) for items, pool in each])


def _add_judges(labels: Labels, counts: Ints, filters: Filters) -> tuple[Bools, Bools]:
    """Count the judges in. Return where one can be compared with people, and where it is not with most of them."""
    people = counts.copy()
    compared, differing = np.zeros((2, len(counts)), dtype=np.bool_)
    for judge in labels.judges:
        if filters.judge in (None, judge.rater):
            rows = np.flatnonzero((judge.labels >= 0) & people.any(axis=1))
            counts[rows, judge.labels[rows]] += 1
            compared[rows] = True
            differing[rows] |= 2 * people[rows, judge.labels[rows]] <= people[rows].sum(axis=1)
    return compared, differing


def _wanted(labels: Labels, counts: Ints, filters: Filters) -> Bools:
    size, wanted = labels.ratings.scale.size, np.ones(len(counts), dtype=np.bool_)
    answers = [labels.answer(level) for level in range(size)]
    for answer in filters.levels:
        wanted &= counts[:, answers.index(answer)] > 0 if answer in answers else False
    if filters.gap:
        distance = _distances(labels, by_position=True)
        gaps = widest_gaps(counts, distance)
        near = gaps <= distance[:-1, :-1][distance[:-1, :-1] > 0].min() + 1e-9
        full = gaps > 1 - 1e-9
        wanted &= {"near": near & ~full, "wide": full | ~near, "full": full}[filters.gap]
    return wanted


def _distances(labels: Labels, *, by_position: bool = False) -> Floats:
    """Between each two levels, with "does not apply" as one more."""
    scale, sets = labels.ratings.scale, labels.sets
    if sets is not None:
        distance = np.bitwise_count(sets[:, None] ^ sets) / np.maximum(np.bitwise_count(sets[:, None] | sets), 1)
    elif scale.ordered or labels.version.compare:
        steps = np.linspace(0, 1, scale.size) if by_position else scale.unit_values
        places = steps if scale.ordered else np.array([0, 1, 0.5])[: scale.size]  # A tie lies between.
        distance = np.abs(np.subtract.outer(places, places))
    else:
        distance = 1 - np.eye(scale.size)
    padded: Floats = np.pad(distance, (0, 1), constant_values=ON_WHETHER_IT_APPLIES)
    padded[-1, -1] = 0
    return padded
