"""The items on which raters differ, widest gap first."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotation.labels.viewing import sealed
from annotation.models import CriterionVersion, Project, Ruling
from metrics.labels import Labels, load_labels
from metrics.stats.data import Floats
from metrics.stats.gaps import mean_gaps, widest_gaps

ON_WHETHER_IT_APPLIES = 1e-6  # a gap, but narrower than any between two levels


@dataclass(frozen=True)
class Queue:
    """Pairs of an item's id and a criterion version's id."""

    open: list[tuple[int, int]]
    ruled: list[tuple[int, int]]
    held_back: int  # sealed items that both a person and a judge labelled


def disagreements(project: Project, versions: Sequence[CriterionVersion], *, with_judges: bool) -> Queue:
    """A gap is a share of its scale's range. Among equal gaps, the more evenly split item comes first."""
    hidden = list(project.items.filter(sealed(project)).values_list("pk", flat=True)) if with_judges else []
    found, held_back = [], set()
    for labels in load_labels(project, versions, with_judges=with_judges):
        counts = np.column_stack([labels.ratings.counts, labels.not_applicable])
        eligible = counts.any(axis=1)
        if with_judges:
            people = counts.sum(axis=1)
            for judge in labels.judges:
                scored = np.flatnonzero(judge.labels >= 0)
                counts[scored, judge.labels[scored]] += 1
            eligible &= counts.sum(axis=1) > people
            is_hidden = np.isin(labels.items.ids, hidden)
            held_back.update(labels.items.ids[eligible & is_hidden].tolist())
            eligible &= ~is_hidden
        differing = eligible & (np.count_nonzero(counts, axis=1) > 1)
        counts, distance = counts[differing], _distances(labels)
        gaps = -np.round([widest_gaps(counts, distance), mean_gaps(counts, distance)], 9)
        found.append(np.vstack([gaps, labels.items.ids[differing], np.full(len(counts), labels.version.pk)]))
    table = np.hstack(found)
    items, version_ids = table[2:, np.lexsort(table[::-1])].astype(np.int64).tolist()
    rulings = set(Ruling.objects.filter(version__in=versions).values_list("item", "version"))
    queue = Queue([], [], len(held_back))
    for cell in zip(items, version_ids, strict=True):
        (queue.ruled if cell in rulings else queue.open).append(cell)
    return queue


def _distances(labels: Labels) -> Floats:
    """Between each two levels, with "does not apply" as one more."""
    scale = labels.ratings.scale
    if scale.ordered or labels.version.compare:
        places = scale.unit_values if scale.ordered else np.array([0, 1, 0.5])[: scale.size]  # A tie lies between.
        distance = np.abs(np.subtract.outer(places, places))
    else:
        distance = 1 - np.eye(scale.size)
    distance = np.pad(distance, (0, 1), constant_values=ON_WHETHER_IT_APPLIES)
    distance[-1, -1] = 0
    return distance
