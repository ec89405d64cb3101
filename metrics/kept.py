"""What this process has worked out from a project's labels. It is dropped when they change."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from annotation.labels.stamps import stamp_of

T = TypeVar("T")
MOST_LOADS = 6  # One of a million labels takes some tens of megabytes.
MOST_FIGURES = 200

_loads: dict[tuple[int, int, Hashable], Any] = {}  # by project, stamp and key, the longest unused first
_lock = threading.Lock()


def kept_for(project: int, key: Hashable, load: Callable[[], T]) -> T:
    """`key` must hold all that the value depends on, beside the project's labels and items."""
    if (stamp := stamp_of(project)) is None:
        return load()
    value: T | None = _loads.get((project, stamp, key))
    if value is None:
        value = load()
        if stamp_of(project) != stamp:
            return value
    with _lock:
        for other in [x for x in _loads if x[0] == project and (x[1] != stamp or x[2] == key)]:
            del _loads[other]
        _loads[project, stamp, key] = value
        if len(_loads) > MOST_LOADS:
            del _loads[next(iter(_loads))]
    return value


class Shelf:
    """Figures from one load. A key must hold all else that its figure depends on."""

    def __init__(self) -> None:
        self._figures: dict[Hashable, Any] = {}

    def get(self, key: Hashable, work_out: Callable[[], T]) -> T:
        figure: T | None = self._figures.get(key)
        if figure is None:
            if len(self._figures) >= MOST_FIGURES:
                self._figures.clear()
            figure = self._figures[key] = work_out()
        return figure
