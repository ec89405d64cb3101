"""A project's items and their fields as arrays, which are kept until the next import."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import QuerySet

from annotation.files.rows import as_text
from annotation.kept import Shelf
from annotation.labels.viewing import sealed
from annotation.models import Item, Project, Round
from annotation.rounds.drawing import NO_VALUE
from metrics.fetching import fetch_ids
from metrics.stats.data import Bools, Floats, Ints


@dataclass(frozen=True)
class Items:
    ids: Ints  # ascending; every other array counts items in this order
    groups: Ints
    in_test: Bools
    shelf: Shelf

    def among(self, ids: Any) -> Bools:
        return np.isin(self.ids, ids)

    def matching(self, name: Any, query: QuerySet[Any], column: str = "pk") -> Bools:
        """Those in a query whose answer can change with an import or a choice of fields, and with nothing else."""
        return self.shelf.get(("matching", name), lambda: self.among(fetch_ids(query, column)))

    def in_split(self, project: Project, split: str) -> Bools:
        return self.matching(("split", split), project.items.filter(split=split))

    def under_seal(self, project: Project) -> Bools:
        """Those that `sealed` in `annotation/labels/viewing.py` names."""
        return self.matching(("sealed", project.unsealed_at), project.items.filter(sealed(project)))


def load_items(project: Project, round: Round | None = None, on: Shelf | None = None) -> Items:
    """All, or a round's, which are fixed when it opens."""
    shelf = (on or Shelf.of_items(project.pk)).within(round and round.pk)
    items = project.items.filter(pk__in=round.entries.values("item")) if round else project.items.all()

    def load() -> Items:
        rows = list(items.order_by("pk").values_list("pk", "group", "split"))
        codes, test = dict[str, int](), Item.Split.TEST.value
        return Items(
            ids=np.array([pk for pk, _, _ in rows], dtype=np.int64),
            groups=np.array([codes.setdefault(group, len(codes)) for _, group, _ in rows], dtype=np.int64),
            in_test=np.array([split == test for _, _, split in rows], dtype=np.bool_),
            shelf=shelf,
        )

    return shelf.get("items", load)


def field_values(project: Project, items: Items, names: Sequence[str]) -> tuple[list[str], Ints]:
    """The values that these fields take, sorted, and for each field (row) and item the place of its value."""

    def read() -> tuple[list[str], Ints]:
        seen, places, given = dict[str, int](), [], []
        for place, values in _contents(project, items):
            places.append(place)
            given += [seen.setdefault(as_text(values.get(name))[:200] or NO_VALUE, len(seen)) for name in names]
        codes = np.zeros((len(names), len(items.ids)), dtype=np.int64)
        codes[:, places] = np.reshape(given, (-1, len(names))).T
        return sorted(seen), np.argsort([seen[value] for value in sorted(seen)])[codes]

    return items.shelf.get(("values", *names), read)


def log_lengths(project: Project, items: Items, names: Sequence[str]) -> dict[str, Floats]:
    """For each field, the base-2 logarithm of each item's number of characters."""

    def read() -> dict[str, Floats]:
        lengths = {name: np.ones(len(items.ids)) for name in names}
        for place, values in _contents(project, items) if names else ():
            for name in names:
                lengths[name][place] = len(as_text(values.get(name))) or 1
        return {name: np.log2(each) for name, each in lengths.items()}

    return items.shelf.get(("lengths", *names), read)


def _contents(project: Project, items: Items) -> Iterator[tuple[int, dict[str, Any]]]:
    places = {pk: place for place, pk in enumerate(items.ids.tolist())}
    for pk, content in project.items.values_list("pk", "content").iterator(2000):
        if pk in places:
            yield places[pk], json.loads(content)
