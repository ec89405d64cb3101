"""Each person against each other, drawn so that a hundred people still fit on a screen."""

from collections.abc import Sequence

import numpy as np
from django.utils.text import Truncator

from annotation.models import Rater
from metrics.pages.charts import CHARACTER, Chart
from metrics.reports.figures import number
from metrics.stats.kappa import KappaGrid

FEWEST_SHARED = 5
ROOM, LARGEST_CELL, WITH_NUMBERS = 900, 64, 36


def heat_map(grid: KappaGrid, people: Sequence[Rater], order: Sequence[int]) -> Chart | None:
    """The lower triangle, with the people in this `order`. A square's area and its shade both show kappa."""
    places = grid.raters.searchsorted(order)
    shown = (grid.defined & (grid.shared >= FEWEST_SHARED))[np.ix_(places, places)]
    if not shown.any():
        return None
    step = max(9, min(LARGEST_CELL, ROOM // len(order)))
    font = min(13, step)
    names = [Truncator(people[person].name).chars(20) for person in order]
    left = 10 + round(CHARACTER * font / 13 * max(map(len, names)))
    cells = []
    for row, column in np.argwhere(np.tril(shown, k=-1)).tolist():
        kappa, shared = (x[places[row], places[column]] for x in (grid.kappa, grid.shared))
        size = step - 2 if step >= WITH_NUMBERS else max(3, round((step - 1) * min(abs(kappa), 1) ** 0.5))
        first, second, inset = people[order[row]], people[order[column]], (step - size) / 2
        cells.append(
            {
                "box": f"{left + column * step + inset:g} {(row - 1) * step + inset:g}",
                "size": size,
                "shade": "below" if kappa < 0 else f"shade-{min(4, int(kappa * 5))}",
                "kappa": number(kappa),
                "title": f"{first.name} and {second.name}: {number(kappa)} on {shared:,} items",
                "pair": f"first={first.pk}&second={second.pk}",
            }
        )
    side = step * (len(order) - 1)
    return {
        "cells": cells,
        "numbers": step >= WITH_NUMBERS,
        "middle": step // 2 - 1,
        "font": font,
        "slant": -45 if step >= WITH_NUMBERS else -90,
        "rows": [(name, left - 6, place * step + step // 2) for place, name in enumerate(names[1:])],
        "columns": [(name, left + place * step + step // 2, side + 8) for place, name in enumerate(names[:-1])],
        "width": left + side + 4,
        "height": side + left + 8,
    }
