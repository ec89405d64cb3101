"""What this process has worked out from projects' labels and items, kept within a bound until they change."""

import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, Self, TypeVar

from annotation.labels.stamps import stamp_of
from annotation.models import Ruling

T = TypeVar("T")
MOST_BYTES = 256_000_000  # A million labels and their figures take about 40 MB.
WEIGHED = 8  # members of a collection, which speak for the rest

Key = tuple[Hashable, ...]


class Entry(NamedTuple):
    as_of: Key
    value: Any
    size: int


_entries: OrderedDict[Key, Entry] = OrderedDict()  # the longest unused first
_lock = threading.Lock()
_bytes = 0


@dataclass(frozen=True)
class Shelf:
    """Values that hold for as long as `as_of` does. With none, it keeps nothing.

    Take a shelf before reading what goes on it: a value may then be newer than its stamp, but never older.
    Requests share the values, so change none.
    """

    place: Key = ()
    as_of: Key = (None,)

    @classmethod
    def of_labels(cls, project: int) -> Self:
        """For what depends on the project's labels and items."""
        return cls((project, "labels"), (stamp_of(project, "labels"),))

    @classmethod
    def of_items(cls, project: int) -> Self:
        """For what depends on its items alone, and so outlasts a label."""
        return cls((project, "items"), (stamp_of(project, "items"),))

    @classmethod
    def of_rulings(cls, project: int) -> Self:
        """For what depends on its rulings as well as on its labels. Rulings are only ever added."""
        rulings = Ruling.objects.filter(version__criterion__project=project)
        return cls.of_labels(project).within("rulings", as_of=rulings.count())

    def within(self, name: Hashable, *, as_of: Hashable = ()) -> Self:
        """A part of this shelf, for values that also depend on `name` and on `as_of`, of which only the last counts."""
        return type(self)((*self.place, name), (*self.as_of, as_of))

    def get(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """`key` must hold all that the value depends on, and that the shelf does not."""
        found: T | None = self.find(key)
        return self.put(key, work_out()) if found is None else found

    def find(self, key: Hashable) -> Any:
        with _lock:
            entry = _entries.get(slot := (*self.place, key))
            if entry is None or entry.as_of != self.as_of:
                return None
            _entries.move_to_end(slot)
            return entry.value

    def put(self, key: Hashable, value: T) -> T:
        global _bytes
        slot = (*self.place, key)
        if None not in self.as_of and (size := _weigh((slot, value), set())) <= MOST_BYTES:
            with _lock:
                _drop(slot)
                _entries[slot], _bytes = Entry(self.as_of, value, size), _bytes + size
                while _bytes > MOST_BYTES:
                    _drop(next(iter(_entries)))
        return value


def forget() -> None:
    with _lock:
        for slot in list(_entries):
            _drop(slot)


def _drop(slot: Key) -> None:
    global _bytes
    if entry := _entries.pop(slot, None):
        _bytes -= entry.size


def _weigh(value: Any, seen: set[int]) -> int:
    """About how many bytes it holds on to. What it shares with another value counts for both."""
    if id(value) in seen or isinstance(value, type):
        return 0
    seen.add(id(value))
    size = sys.getsizeof(value)
    if hasattr(value, "nbytes"):  # A view of an array keeps the whole of it alive.
        return size + _weigh(value.base, seen)
    if hasattr(value, "__dict__"):
        return size + sum(_weigh(part, seen) for part in list(vars(value).values()))
    if isinstance(value, Mapping):
        return size + _weigh_members(value.keys(), seen) + _weigh_members(value.values(), seen)
    return size + (_weigh_members(value, seen) if isinstance(value, list | tuple | set | frozenset) else 0)


def _weigh_members(members: Any, seen: set[int]) -> int:
    some = [_weigh(member, seen) for member in islice(members, WEIGHED)]
    return sum(some) * len(members) // max(len(some), 1)
