"""The items' fields as arrays, in the order of `Items.ids`."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from annotation.files.rows import as_text
from annotation.models import Project
from annotation.rounds.drawing import NO_VALUE
from metrics.labels import Items
from metrics.stats.data import Floats, Ints


def field_values(project: Project, items: Items, names: Sequence[str]) -> tuple[list[str], Ints]:
    """The values that these fields take, sorted, and for each field (row) and item the place of its value."""
    seen: dict[str, int] = {}
    codes = np.zeros((len(names), len(items.ids)), dtype=np.int64)
    for place, values in _contents(project, items):
        codes[:, place] = [seen.setdefault(as_text(values.get(name))[:200] or NO_VALUE, len(seen)) for name in names]
    return sorted(seen), np.argsort([seen[value] for value in sorted(seen)])[codes]


def log_lengths(project: Project, items: Items, names: Sequence[str]) -> dict[str, Floats]:
    """For each field, the base-2 logarithm of each item's number of characters."""
    lengths = np.ones((len(names), len(items.ids)))
    for place, values in _contents(project, items) if names else ():
        lengths[:, place] = [len(as_text(values.get(name))) or 1 for name in names]
    return dict(zip(names, np.log2(lengths), strict=True))


def _contents(project: Project, items: Items) -> Iterator[tuple[int, dict[str, Any]]]:
    places = {pk: place for place, pk in enumerate(items.ids.tolist())}
    for pk, content in project.items.values_list("pk", "content").iterator(2000):
        if pk in places:
            yield places[pk], json.loads(content)
