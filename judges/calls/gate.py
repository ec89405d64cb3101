"""A connection's limits, held across all workers.

Threads wait here, in memory. Several times a second, the run's own thread books what they need in the database: a
share of the calls at once, and a time for each call that is to start soon.
"""

import threading
import time
import uuid
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

from django.db import transaction
from django.utils import timezone

from annotation.jobs.queue import LEASE
from judges.calls.ledger import Interrupted
from judges.models import Connection, Share

BOOK_AHEAD = 0.5  # seconds
LATEST = 0.25  # A time that was missed by more is given up, or the calls would bunch.


class Gate:
    def __init__(self, connection: Connection, halt: threading.Event) -> None:
        self.connection, self.halt, self.holder = connection, halt, uuid.uuid4().hex
        self._changed, self._times = threading.Condition(), deque[float]()
        self._slots = inf if connection.concurrency is None else 0
        self._busy = self._waiting = self._started = 0
        self._tokens = 0.0  # of a call, as a running mean

    @contextmanager
    def passage(self, tokens: int) -> Iterator[None]:
        with self._changed:
            self._tokens = self._tokens or tokens
            self._waiting += 1
            while (delay := self._delay()) > 0 and not self.halt.is_set():
                self._changed.wait(min(delay, 0.1))
            self._waiting -= 1
            if self.halt.is_set():
                raise Interrupted
            if self._times:
                self._times.popleft()
            self._busy += 1
            self._started += 1
        try:
            yield
        finally:
            with self._changed:
                self._busy -= 1
                self._changed.notify()

    def note_tokens(self, tokens: int) -> None:
        """The mean rises at once and falls slowly, so that it errs towards the limit."""
        self._tokens += (tokens - self._tokens) * (0.5 if tokens > self._tokens else 0.1)

    def book(self) -> None:
        connections = Connection.objects.filter(pk=self.connection.pk)
        self.connection = connections.get()
        if self.connection.concurrency is None and not self._spacing():
            self._slots = inf
            return
        with transaction.atomic():
            self.connection = connections.select_for_update(no_key=True).get()
            slots, times = self._book_slots(), self._book_times()
            connections.update(booked_until=self.connection.booked_until)
        with self._changed:
            self._slots = slots
            self._times.extend(times)
            self._changed.notify_all()

    def close(self) -> None:
        Share.objects.filter(holder=self.holder).delete()

    def _spacing(self) -> float:
        """Seconds from one call's start to the next."""
        limits = self.connection
        return max(60 / (limits.requests_per_minute or inf), 60 * self._tokens / (limits.tokens_per_minute or inf))

    def _delay(self) -> float:
        if self._busy >= self._slots:
            return inf
        if not self._spacing():
            return 0
        while self._times and self._times[0] < time.time() - LATEST:
            self._times.popleft()
        return self._times[0] - time.time() if self._times else inf

    def _book_slots(self) -> float:
        """An even share of the limit, as far as the others have given it up."""
        limit, shares, now = self.connection.concurrency, self.connection.shares, timezone.now()
        if limit is None:
            return inf
        shares.filter(expires_at__lt=now).delete()
        others = list(shares.exclude(holder=self.holder).values_list("slots", flat=True))
        slots = max(0, min(max(1, limit // (len(others) + 1)), limit - sum(others)))
        with self._changed:
            self._slots = min(self._slots, slots)
            held = max(slots, self._busy)
        shares.update_or_create(holder=self.holder, defaults={"slots": held, "expires_at": now + LEASE})
        return slots

    def _book_times(self) -> list[float]:
        """A worker that holds no time gets the next one however far off it is, so that workers take turns."""
        spacing, now, times = self._spacing(), time.time(), list[float]()
        with self._changed:
            in_hand = sum(at > now - LATEST for at in self._times)
            wanted, self._started = self._waiting + 2 * self._started - in_hand, 0
            first = bool(self._waiting and not in_hand)
        at = max(self.connection.booked_until, now)
        while spacing and len(times) < wanted and (at < now + BOOK_AHEAD or (first and not times)):
            times.append(at)
            at += spacing
        self.connection.booked_until = at
        return times
