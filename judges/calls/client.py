"""Asking a model: waiting out a busy provider, leaving out what it rejects, and recording each exchange."""

import json
import random
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, NoReturn, TypeVar

from annotation.errors import Refusal, quoted
from annotation.models import Item
from annotation.text import hashed, storable
from judges.calls.gate import Gate
from judges.calls.ledger import Interrupted, Ledger
from judges.calls.line import Exchange, Line
from judges.calls.providers import Completion, Prompt, Texts, likely_tokens, most_tokens
from judges.connections.models import Price
from judges.models import Call

WAITS = (0.5, 1, 2, 4, 8, 16)  # seconds before each new try, unless the provider asks for more
LONGEST_OUTAGE = 1800
HINTS = {401: "Check the connection's key.", 404: "Check the model's name and the connection's base URL."}

T = TypeVar("T")
Outcome = Call.Outcome


class Unreadable(Exception):
    """The reply does not hold what was asked for."""


@dataclass(frozen=True)
class Answer(Generic[T]):
    call: Call
    value: T | None  # None for a failure, whose cause the call has


class Client:
    """A run's use of one model. Threads share it."""

    def __init__(self, line: Line, gate: Gate, ledger: Ledger, *, without: list[str]) -> None:
        self.line, self.gate, self.ledger = line, gate, ledger
        self.price = gate.connection.price_of(line.model) or Price(0, 0)
        self.without = frozenset(without)  # the parameters that this model has rejected
        self._trial, self._proven = threading.Lock(), False

    def ask(
        self, prompt: Prompt | Texts, read: Callable[[Completion], T], *, item: Item | None, sample: str = "1"
    ) -> Answer[T]:
        """The same question with the same `sample` is answered from the record. A fault of the set-up halts the run."""
        asked = [self.line.identity, prompt.text, sample]
        digest = hashed(json.dumps(asked))[:32]
        if known := self.ledger.recalled(item, digest):
            return Answer(known, _read(self.line.provider.read(json.loads(known.reply)), read)[0])
        if self.ledger.closing:
            raise Interrupted

        def send(without: frozenset[str]) -> tuple[Exchange, Answer[T]]:
            return self._send(prompt, read, without, item, digest)

        with self._trial:  # Until the model has answered, calls go one at a time. That finds what it rejects.
            if not self._proven:
                return self._through_outages(prompt, send)
        return self._through_outages(prompt, send)

    def _through_outages(
        self, prompt: Prompt | Texts, send: Callable[[frozenset[str]], tuple[Exchange, Answer[T]]]
    ) -> Answer[T]:
        """An outage or a wrong setting says nothing about the judge. An empty item tells them from a bad item."""
        started, was_down = time.monotonic(), False
        while True:
            exchange, answer = self._with_retries(send, WAITS)
            if exchange.completion:
                return answer
            if exchange.status != 429 and self._answers(prompt.blank()):
                if not was_down:
                    return answer
                was_down = False  # The outage has just ended, so the item gets tries of its own.
            elif exchange.may_pass and self.ledger.answered and time.monotonic() - started < LONGEST_OUTAGE:
                self.ledger.outage, was_down = exchange.error, True
            else:
                self._halt(exchange.error)

    def _answers(self, blank: Prompt | Texts) -> bool:
        exchange, _ = self._with_retries(lambda without: self._send(blank, bool, without, None, ""), ())
        return bool(exchange.completion)

    def _with_retries(
        self, send: Callable[[frozenset[str]], tuple[Exchange, Answer[T]]], waits: tuple[float, ...]
    ) -> tuple[Exchange, Answer[T]]:
        without, left = self.without, list(waits)
        while True:
            exchange, answer = send(without)
            if exchange.status in HINTS:
                self._halt(f"{exchange.error.rstrip('.')}. {HINTS[exchange.status]}")
            if exchange.completion:  # Only now is it clear that the parameters were at fault, and not the item.
                self.without |= without
                self._proven = True
            if rejected := exchange.rejected - without:
                without |= rejected
            elif not exchange.may_pass or not left:
                return exchange, answer
            elif self.ledger.halt.wait(max(exchange.retry_after, left.pop(0) * random.uniform(1, 1.25))):
                raise Interrupted

    def _send(
        self,
        prompt: Prompt | Texts,
        read: Callable[[Completion], T],
        without: frozenset[str],
        item: Item | None,
        digest: str,
    ) -> tuple[Exchange, Answer[T]]:
        text = prompt.text
        most = self.price.of(most_tokens(text), self.line.max_tokens)
        with self.gate.passage(likely_tokens(text) + self.line.max_tokens), self.ledger.allowance(most):
            exchange, value = self.line.send(prompt, without), None
            call = Call(digest=digest, request=exchange.request, reply=exchange.reply, model=exchange.model)
            call.milliseconds, call.error = exchange.milliseconds, exchange.error
            call.outcome = Outcome.NO_REPLY if exchange.may_pass else Outcome.REJECTED
            if completion := exchange.completion:
                value, call.outcome, call.error = _read(completion, read)
                call.input_tokens, call.output_tokens = completion.input_tokens, completion.output_tokens
                call.confidence = getattr(value, "confidence", None)
            if call.input_tokens:
                call.cost = self.price.of(call.input_tokens, call.output_tokens)
                self.gate.note_tokens(call.input_tokens + call.output_tokens)
            elif completion or exchange.timed_out:  # It may be billed, and nobody said for how much.
                call.cost = most
            self.ledger.record(call, item)
        return exchange, Answer(call, value)

    def _halt(self, why: str) -> NoReturn:
        self.ledger.fail(Refusal(why))
        raise Interrupted


def _read(completion: Completion, read: Callable[[Completion], T]) -> tuple[T | None, str, str]:
    """The value, the outcome and the error."""
    if completion.cut_off:
        return None, Outcome.CUT_OFF, "Cut off: raise the output limit."
    if completion.refusal:
        return None, Outcome.REFUSED, f"The model refused: {quoted(completion.refusal)}"
    try:
        return read(completion), Outcome.ANSWERED, ""
    except Unreadable as error:
        return None, Outcome.UNREADABLE, storable(str(error))
