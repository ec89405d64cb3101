"""The items on which raters differ, widest gap first, or those that a rater flagged, oldest first."""

from dataclasses import dataclass

import numpy as np

from annotation.labels.viewing import sealed
from annotation.models import Flag, Project
from annotation.rounds.policies import awaiting_policy
from annotation.rulings.queries import Cell, standing_rulings
from metrics.disagreements.filters import Filters
from metrics.labels import Labels, load_labels
from metrics.stats.data import Bools, Floats, Ints
from metrics.stats.gaps import mean_gaps, widest_gaps

ON_WHETHER_IT_APPLIES = 1e-6  # a gap, but narrower than any between two levels


@dataclass(frozen=True)
class Queue:
    cells: list[Cell]
    settled: set[Cell]
    waiting: int = 0  # left out, because their round may yet settle them
    held_back: int = 0  # sealed items that both a person and a judge labelled

    @property
    def open(self) -> list[Cell]:
        return [cell for cell in self.cells if cell not in self.settled]

    @property
    def ruled(self) -> list[Cell]:
        return [cell for cell in self.cells if cell in self.settled]

    def after(self, cell: Cell) -> Cell | None:
        """The next open one, starting again from the top at the end."""
        start = self.cells.index(cell) + 1 if cell in self.cells else 0
        later = self.cells[start:] + self.cells[:start]
        return next((x for x in later if x not in self.settled and x != cell), None)


def disagreements(project: Project, filters: Filters) -> Queue:
    """A gap is a share of its scale's range. Among equal gaps, the more evenly split item comes first."""
    if filters.flagged:
        return _flagged(project, filters)
    hidden = list(project.items.filter(sealed(project)).values_list("pk", flat=True)) if filters.judges else []
    found, held_back = [], set()
    for labels in load_labels(project, filters.criteria, with_judges=filters.judges, round=filters.round):
        counts = np.column_stack([labels.ratings.counts, labels.not_applicable])
        differing = np.count_nonzero(counts, axis=1) > 1
        if filters.judges:
            compared, differing = _add_judges(labels, counts, filters)
            is_hidden = np.isin(labels.items.ids, hidden)
            held_back.update(labels.items.ids[compared & is_hidden].tolist())
            differing &= ~is_hidden
        rows = np.flatnonzero(differing)
        rows = rows[_wanted(labels, counts[rows], filters)]
        distance = _distances(labels)
        gaps = -np.round([widest_gaps(counts[rows], distance), mean_gaps(counts[rows], distance)], 9)
        found.append(np.vstack([gaps, labels.items.ids[rows], np.full(len(rows), labels.version.pool)]))
    table = np.hstack(found)
    cells = list(zip(*table[2:, np.lexsort(table[::-1])].astype(np.int64).tolist(), strict=True))
    settled = set(standing_rulings(filters.criteria).values_list("item", "version__pool"))
    waiting = set() if filters.judges else _waiting(project, filters) - settled
    shown = [cell for cell in cells if cell not in waiting]
    return Queue(shown, settled, len(cells) - len(shown), len(held_back))


def _flagged(project: Project, filters: Filters) -> Queue:
    flags = Flag.objects.filter(item__project=project).order_by("pk")
    rows = (flags.filter(seat__round=filters.round) if filters.round else flags).values_list("item", "resolved_by")
    pool = filters.criteria[0].pool
    cells = list(dict.fromkeys((item, pool) for item, _ in rows))
    return Queue(cells, set(cells) - {(item, pool) for item, lead in rows if lead is None})


def _waiting(project: Project, filters: Filters) -> set[Cell]:
    entries = awaiting_policy(project).filter(assignments__done_at__isnull=False).values_list("item", "criterion")
    return {(item, x.pool) for item, only in entries for x in filters.criteria if only in (None, x.criterion_id)}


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
