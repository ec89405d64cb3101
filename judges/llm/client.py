"""Asking a model: waiting out a busy provider, leaving out what it rejects, and keeping a record of each exchange."""

import json
import random
import threading
import time
from dataclasses import dataclass

from annotation.errors import Refusal
from annotation.text import storable
from judges.connections.keys import key_of
from judges.llm.prompt import Prompt
from judges.llm.providers import PROVIDERS, Completion
from judges.models import JudgeVersion

WAITS = (0.5, 1, 2, 4, 8, 16)  # seconds before each new try, unless the provider asks for more
LONGEST_WAIT = 120
HINTS = {401: "Check the connection's key.", 404: "Check the model's name and the connection's base URL."}


class Interrupted(Exception):
    """The run stopped while a call was waiting for its next try."""


@dataclass(frozen=True)
class Exchange:
    """A request, and what came back. It has either a completion or an error."""

    request: str
    reply: str
    milliseconds: int
    status: int | None  # None if no reply came
    completion: Completion | None = None
    error: str = ""
    retry_after: float = 0

    @property
    def may_pass(self) -> bool:
        """Whether the same request could succeed later."""
        return self.status is None or self.status in (408, 409, 429) or self.status >= 500


class Client:
    """One judge's line to its model. Threads share it."""

    def __init__(self, judge: JudgeVersion, *, without: list[str], halt: threading.Event) -> None:
        self.spec, self.key, self.halt = judge.spec, key_of(judge.connection), halt
        self.provider = PROVIDERS[judge.connection.provider](judge.connection.base_url, self.key)
        self.without = frozenset(without)  # the parameters that this model has rejected

    def close(self) -> None:
        self.provider.client.close()

    def ask(self, prompt: Prompt, *, patient: bool = True) -> Exchange:
        """Raises Refusal for an error that no other item would escape."""
        waits, without = list(WAITS) if patient else [], self.without
        while True:
            exchange = self._send(prompt, without)
            if exchange.status in HINTS:
                raise Refusal(f"{exchange.error.rstrip('.')}. {HINTS[exchange.status]}")
            if exchange.completion:  # Only now is it clear that the parameters were at fault, and not the item.
                self.without |= without
            if rejected := self._rejected_parameters(exchange) - without:
                without |= rejected
            elif not exchange.may_pass or not waits:
                return exchange
            elif self.halt.wait(max(exchange.retry_after, waits.pop(0) * random.uniform(1, 1.25))):
                raise Interrupted

    def _rejected_parameters(self, exchange: Exchange) -> set[str]:
        said = exchange.error.lower() if exchange.status in (400, 422) else ""
        return {name for name, words in self.provider.optional.items() if any(word in said for word in words)}

    def _send(self, prompt: Prompt, without: frozenset[str]) -> Exchange:
        provider, started = self.provider, time.monotonic()
        body = provider.body(prompt, model=self.spec.model, max_tokens=self.spec.max_tokens, without=without)
        status, reply, completion, error, retry_after = None, "", None, "", 0.0
        try:
            status, reply = 200, self._redacted(provider.client.post(provider.path, body=body, cast_to=str))
        except provider.sdk.APIStatusError as failure:
            status, reply = failure.status_code, self._redacted(failure.response.text)
            error = f"The provider answered {status}: {self._redacted(_message(reply))[:400]}"
            asked = failure.response.headers.get("retry-after", "")
            retry_after = min(float(asked), LONGEST_WAIT) if asked.replace(".", "", 1).isdecimal() else 0
        except provider.sdk.APIConnectionError as failure:
            error = self._redacted(f"No reply from {provider.client.base_url}: {failure.__cause__ or failure}.")
        else:
            try:
                completion = provider.read(json.loads(reply))
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
                error = f"The provider's reply is not a completion: {_message(reply)[:200]}"
                if '"error"' in reply:  # Gateways pass on an upstream outage with status 200.
                    status = 502
        milliseconds = round(1000 * (time.monotonic() - started))
        return Exchange(
            json.dumps(body, ensure_ascii=False), reply, milliseconds, status, completion, error, retry_after
        )

    def _redacted(self, text: str) -> str:
        """Providers echo keys in their errors. A very short key is a placeholder, and would match ordinary words."""
        return storable(text.replace(self.key, "[key]") if len(self.key) >= 8 else text)


def _message(reply: str) -> str:
    try:
        error = json.loads(reply)["error"]
        return storable(str(error["message"] if isinstance(error, dict) else error))
    except (ValueError, LookupError, TypeError, RecursionError):
        return reply.strip()
