"""A slice of a run, on a worker: threads make the calls, and the worker's own thread stores what they bring back."""

import time
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import F

from annotation.errors import Refusal, quoted
from annotation.jobs.queue import Lease, stopping
from annotation.models import Item
from judges.calls.client import Client
from judges.calls.gate import Gate
from judges.calls.ledger import Interrupted, Ledger, Spent
from judges.calls.line import Line
from judges.calls.models import COMPLETED
from judges.models import Call, Connection, Run
from judges.runs.reuse import reusable_calls

STORE_EVERY_SECONDS = 0.25
DATABASE_PATIENCE_SECONDS = 12
LONGEST_BACKLOG = 2000
ROWS_AT_ONCE = 16  # SQLite keeps a statement for each number of rows, with the texts last given to it.

T = TypeVar("T")
R = TypeVar("R")


class Session:
    def __init__(self, run: Run, lease: Lease) -> None:
        self.run, self.lease, self.ledger = run, lease, Ledger(run)
        self.row = Run.objects.filter(pk=run.pk)
        self._gates: dict[int, Gate] = {}
        self._clients: dict[tuple[int, str, int], Client] = {}
        self._stored_at = time.monotonic()
        self.ledger.learn([], run.calls.filter(item=None, outcome__in=COMPLETED).defer("request"))

    def client(self, to: Connection, model: str, *, max_tokens: int = 0, timeout: float = 300) -> Client:
        if self.run.budget is not None and to.price_of(model) is None:
            raise Refusal(f"A budget needs the price of {quoted(model)}, which the connection {to} does not have.")
        if (key := (to.pk, model, max_tokens)) not in self._clients:
            gate = self._gates.setdefault(to.pk, Gate(to, self.ledger.halt))
            line = Line(to, model, max_tokens=max_tokens, timeout=timeout)
            line.slowest = self.run.slowest_replies.get(line.name, 0)
            without = self.run.rejected_parameters.get(model, [])
            self._clients[key] = Client(line, gate, self.ledger, without=without)
        return self._clients[key]

    def recall(self, items: Collection[Item], judges: Collection[str] = ()) -> None:
        """Load the calls on these items that need not be made again. Of two that ask the same, the later stays."""
        calls = reusable_calls(self.run, judges).filter(item__in=[item.pk for item in items])
        self.ledger.learn(items, calls.defer("request").order_by("pk"))
        if time.monotonic() - self._stored_at > 4 * STORE_EVERY_SECONDS:
            self._store(lambda: None)

    def each(
        self, tasks: Iterable[T], work: Callable[[T], R], store: Callable[[list[tuple[T, R]]], None], *, at_once: int
    ) -> None:
        """`work` runs on threads and touches no database. `store` runs in a transaction, with the calls saved.

        Raises Interrupted if tasks are left over, but only once all that was paid for has been stored.
        """
        ledger, left, backlog = self.ledger, iter(tasks), 2 * at_once
        pending: dict[Future[R], T] = {}
        cut: list[BaseException] = []
        with ThreadPoolExecutor(at_once) as pool:
            try:
                while True:
                    while not cut and len(pending) < backlog and (task := next(left, None)) is not None:
                        pending[pool.submit(self._guarded, work, task)] = task
                    if not pending:
                        break
                    for gate in self._gates.values():
                        _patiently(gate.book)
                    done, _ = wait(pending, timeout=STORE_EVERY_SECONDS)
                    # Enough is queued to keep every thread busy while results are stored.
                    backlog = min(2 * (at_once + len(done)), LONGEST_BACKLOG)
                    finished = [(pending.pop(future), future) for future in done]
                    cut += [error for future in done if (error := future.exception())]
                    results = [(task, future.result()) for task, future in finished if not future.exception()]
                    self._store(lambda: store(results))  # noqa: B023
            except BaseException:
                ledger.halt.set()
                raise
        if cut:
            raise ledger.fault or next((error for error in cut if isinstance(error, Spent)), cut[0])

    def map(self, work: Callable[[T], R], tasks: list[T], *, at_once: int) -> list[R]:
        results: dict[int, R] = {}
        self.each(range(len(tasks)), lambda place: work(tasks[place]), results.update, at_once=at_once)
        return [results[place] for place in range(len(tasks))]

    def close(self) -> None:
        self.ledger.halt.set()
        for client in self._clients.values():
            client.line.close()
        for gate in self._gates.values():
            gate.close()

    def _guarded(self, work: Callable[[T], R], task: T) -> R:
        if self.ledger.halt.is_set() or self.ledger.closing:
            raise Interrupted
        try:
            return work(task)
        except Exception as fault:
            self.ledger.fail(fault)
            raise Interrupted from None

    def _store(self, more: Callable[[], None]) -> None:
        ledger, calls = self.ledger, self.ledger.unsaved[:]
        rejected = {x.line.model: sorted(x.without) for x in self._clients.values() if x.without}
        slowest = self.run.slowest_replies | {x.line.name: x.line.slowest for x in self._clients.values()}
        spent = {"sent": F("sent") + len(calls), "cost": F("cost") + sum(call.cost for call in calls)}

        @transaction.atomic
        def write() -> int:
            self.lease.renew()
            for call in calls:
                call.pk = None  # An attempt that was rolled back gave it one.
            Call.objects.bulk_create(calls, batch_size=ROWS_AT_ONCE)
            more()
            self.row.update(**spent, answered=ledger.answered, rejected_parameters=rejected, slowest_replies=slowest)
            waiting = (why := ledger.waiting_for) and f"Waiting for the provider. {why}"
            return self.row.filter(state=Run.State.RUNNING).update(message=waiting)

        still_running = _patiently(write)
        del ledger.unsaved[: len(calls)]
        self._stored_at = time.monotonic()
        if stopping.is_set() or not still_running:
            ledger.halt.set()
        # A tuning job replays its calls at the start of each slice, and has to get beyond them.
        ledger.closing = self.lease.slice_is_over and (ledger.sent > self.run.sent or not self._clients)


def _patiently(action: Callable[[], Any]) -> Any:
    """Wait out a restart of the database, so that the calls in hand are not lost."""
    deadline = time.monotonic() + DATABASE_PATIENCE_SECONDS
    while True:
        try:
            return action()
        except (OperationalError, InterfaceError):
            if time.monotonic() > deadline or connection.in_atomic_block:
                raise
            connection.close()
            time.sleep(0.5)
