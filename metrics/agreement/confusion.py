"""Confusion tables whose cells open their items, and the items of one cell."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from django.urls import reverse

from annotation.projects.access import ProjectRequest
from annotation.rubrics.levels import Level
from metrics.labels import Labels
from metrics.stats.data import Bools, Ints, Ratings

REFERENCE, ANYONE = "reference", "anyone"
MOST_LEVELS = 16


@dataclass(frozen=True)
class Confusion:
    levels: list[Level]
    with_failures: bool
    rows: list[tuple[Level, list[dict[str, Any]]]]
    left_out: int  # levels that were used, but too seldom to get a row


def confusion(
    request: ProjectRequest, labels: Labels, counts: Ints, *, first: int | str, second: int | str
) -> Confusion:
    """`counts` has a row per level of the `first` side, and a column per level of the `second`, then any failures."""
    version, size = labels.version, len(counts)
    used = counts.sum(axis=1) + counts.sum(axis=0)[:size]
    commonest = np.argsort(-used, kind="stable")[: min(MOST_LEVELS, np.count_nonzero(used))]
    shown = list(range(size)) if size <= 7 else sorted(commonest.tolist())

    def cell(row: int, column: int) -> dict[str, Any]:
        where = {"criterion": version.key, "first": first, "second": second, "row": labels.answer(row)}
        where["column"] = labels.answer(column) if column < size else "failed"
        url = reverse("cell", args=[request.project.slug], query=where)
        return {"count": int(counts[row, column]), "url": url, "match": row == column}

    columns = [*shown, *range(size, counts.shape[1])]
    rows = [(version.levels[row], [cell(row, column) for column in columns]) for row in shown]
    return Confusion(
        [level for level, _ in rows], counts.shape[1] > size, rows, int(np.count_nonzero(np.delete(used, shown)))
    )


def among_people(ratings: Ratings) -> Ints:
    """For each two levels, the items on which one person gave the one and another person the other."""
    patterns, pattern = ratings.patterns
    items, used = np.bincount(pattern, minlength=len(patterns)), (patterns > 0).astype(np.float64)
    counts = used.T @ (used * items[:, None])
    np.fill_diagonal(counts, items @ (patterns > 1))
    return counts.astype(np.int64)


def with_both(ratings: Ratings, row: int, column: int) -> Bools:
    """The items that `among_people` counts in this cell."""
    patterns, pattern = ratings.patterns
    both: Bools = ((patterns[:, row] > 0) & (patterns[:, column] > (row == column)))[pattern]
    return both
