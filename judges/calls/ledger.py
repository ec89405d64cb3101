"""A run's account of its calls: what it has spent, what it may still spend, and what it need not ask again.

Threads share it, and it touches no database.
"""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

from annotation.errors import counted
from annotation.models import Item
from judges.calls.models import COMPLETED
from judges.connections.prices import dollars
from judges.models import Call, Run

QUIET_SECONDS = 10


class Interrupted(BaseException):
    """No call can be made now. Like a cancellation, it passes through the optimisers' `except Exception`."""


class Spent(Interrupted):
    """The next call would pass the budget, or the cap on calls."""


class Ledger:
    def __init__(self, run: Run) -> None:
        self.run_id, self.budget, self.max_calls = run.pk, run.budget, run.max_calls
        self.sent, self.cost, self.answered = run.sent, run.cost, run.answered
        self.halt = threading.Event()  # nothing more is sent
        self.closing = False  # no new question is taken, but one that is being tried again may finish
        self.fault: Exception | None = None
        self.outage = ""  # the error of an outage that is being waited out
        self._heard_at = time.monotonic()
        self.unsaved: list[Call] = []
        self._changed, self._held = threading.Condition(), list[float]()
        # What is known of an item goes when the item does, so a long run keeps no more than a short one.
        self._by_item: WeakKeyDictionary[Item, dict[str, Call]] = WeakKeyDictionary()
        self._itemless: dict[str, Call] = {}

    @property
    def waiting_for(self) -> str:
        """Why the run stands still, if that is the provider's doing."""
        quiet = time.monotonic() - self._heard_at if self._held else 0
        return self.outage or f"No reply for {quiet:.0f} s." * (quiet > QUIET_SECONDS)

    def fail(self, fault: Exception) -> None:
        self.fault = self.fault or fault
        self.halt.set()

    @contextmanager
    def allowance(self, most: float) -> Iterator[None]:
        """Hold back the most that a call could cost until it is recorded, so that calls under way cannot overspend."""
        with self._changed:
            while self.budget is not None and self.cost + sum(self._held) + most > self.budget:
                if not self._held:
                    raise Spent(f"The next call could pass the budget of {dollars(self.budget)}.")
                self._changed.wait()
            if self.halt.is_set():
                raise Interrupted
            if self.max_calls is not None and self.sent >= self.max_calls:
                raise Spent(f"It reached the cap of {counted(self.max_calls, 'call')}.")
            self.sent += 1
            self._heard_at = self._heard_at if self._held else time.monotonic()
            self._held.append(most)
        try:
            yield
        finally:
            with self._changed:
                self._held.remove(most)
                self._changed.notify_all()

    def record(self, call: Call, item: Item | None) -> None:
        call.run_id, call.item_id = self.run_id, item.pk if item else None
        with self._changed:
            self.cost += call.cost
            self.unsaved.append(call)
            if call.outcome in COMPLETED:
                self.answered, self.outage, self._heard_at = True, "", time.monotonic()
                self._known(item)[call.digest] = call

    def recalled(self, item: Item | None, digest: str) -> Call | None:
        with self._changed:
            return self._known(item).get(digest)

    def learn(self, items: Iterable[Item], calls: Iterable[Call]) -> None:
        by_id = {item.pk: item for item in items}
        with self._changed:
            for item in by_id.values():  # An equal item from an earlier query may be about to go.
                self._by_item[item] = self._by_item.pop(item, {})
        for call in calls:
            with self._changed:
                self._known(by_id.get(call.item_id or 0))[call.digest] = call

    def wait_until_idle(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._held)

    def _known(self, item: Item | None) -> dict[str, Call]:
        return self._itemless if item is None else self._by_item.setdefault(item, {})
