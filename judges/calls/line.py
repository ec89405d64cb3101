"""One request to one model through its provider's SDK, with the key kept out of all that comes back."""

import json
import time
from dataclasses import dataclass
from typing import Any

from annotation.text import storable
from judges.calls.providers import PROVIDERS, Completion, Embeddings
from judges.connections.keys import key_of
from judges.models import Connection

LONGEST_WAIT = 120
SHORTEST_TIMEOUT = 20


@dataclass
class Exchange:
    """A request, and what came back. It has either a completion or an error."""

    request: str
    reply: str = ""
    milliseconds: int = 0
    status: int | None = None  # None if no reply came
    completion: Completion | None = None
    model: str = ""
    error: str = ""
    rejected: frozenset[str] = frozenset()  # the parameters that the error names
    retry_after: float = 0
    timed_out: bool = False

    @property
    def may_pass(self) -> bool:
        """Whether the same request could succeed later. An empty account is also answered with 429."""
        busy = self.status is None or self.status in (408, 409, 429) or self.status >= 500
        return busy and "insufficient_quota" not in self.reply


class Line:
    def __init__(self, connection: Connection, model: str, *, max_tokens: int, timeout: float) -> None:
        """With no output tokens, it is a line to an embedding model."""
        self.model, self.max_tokens, self.timeout, self.key = model, max_tokens, timeout, key_of(connection)
        kind = PROVIDERS[connection.provider] if max_tokens else Embeddings
        self.provider = kind(connection.base_url, self.key)
        self.identity = [connection.base_url, model, max_tokens]
        self.slowest = 0.0  # seconds, of the replies so far
        self._last_timeout = 0.0

    @property
    def name(self) -> str:
        """A model that writes instructions is slower than the same one giving scores, and has another output limit."""
        return f"{self.model} {self.max_tokens}"

    def close(self) -> None:
        self.provider.client.close()

    def send(self, prompt: Any, without: frozenset[str]) -> Exchange:
        provider, started = self.provider, time.monotonic()
        body = provider.body(prompt, model=self.model, max_tokens=self.max_tokens, without=without)
        exchange = Exchange(json.dumps(body, ensure_ascii=False))
        options = {"timeout": provider.sdk.Timeout(self._patience(), connect=10)}
        try:
            reply = provider.client.post(provider.path, body=body, cast_to=str, options=options)
        except provider.sdk.APIStatusError as failure:
            self._note_error(exchange, failure.response)
        except provider.sdk.APIConnectionError as failure:
            exchange.error = self._redacted(
                f"No reply from {provider.client.base_url}: {failure.__cause__ or failure}."
            )
            exchange.timed_out = type(failure.__cause__).__name__ == "ReadTimeout"
            if exchange.timed_out:
                self._last_timeout = max(self._last_timeout, time.monotonic() - started)
        else:
            self._note_reply(exchange, reply)
            self.slowest = max(self.slowest, time.monotonic() - started)
        exchange.milliseconds = round(1000 * (time.monotonic() - started))
        return exchange

    def _patience(self) -> float:
        """A call that takes ten times the slowest so far has most likely hung. Each timeout adds a quarter."""
        if not self.slowest:  # Until the first reply, nothing tells a slow model from a hung one.
            return self.timeout
        return min(self.timeout, max(SHORTEST_TIMEOUT, 10 * self.slowest, 1.25 * self._last_timeout))

    def _note_reply(self, exchange: Exchange, reply: str) -> None:
        exchange.status, exchange.reply = 200, self._redacted(reply)
        try:
            parsed = json.loads(exchange.reply)
            exchange.completion = self.provider.read(parsed)
            exchange.model = storable(str(parsed.get("model") or ""))[:200]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
            exchange.error = f"The provider's reply is not a completion: {self._message(exchange.reply)[:200]}"
            if '"error"' in reply:  # Gateways pass on an upstream outage with status 200.
                exchange.status = 502

    def _note_error(self, exchange: Exchange, response: Any) -> None:
        exchange.status, exchange.reply = response.status_code, self._redacted(response.text)
        exchange.error = f"The provider answered {exchange.status}: {self._message(exchange.reply)[:400]}"
        asked = response.headers.get("retry-after", "")
        exchange.retry_after = min(float(asked), LONGEST_WAIT) if asked.replace(".", "", 1).isdecimal() else 0
        said = exchange.error.lower() if exchange.status in (400, 422) else ""
        optional = self.provider.optional.items()
        exchange.rejected = frozenset(name for name, words in optional if any(word in said for word in words))

    def _message(self, reply: str) -> str:
        try:
            error = json.loads(reply)["error"]
            return self._redacted(str(error["message"] if isinstance(error, dict) else error))
        except (ValueError, LookupError, TypeError, RecursionError):
            return reply.strip()

    def _redacted(self, text: str) -> str:
        """Providers echo keys in their errors. A very short key is a placeholder, and would match ordinary words."""
        return storable(text.replace(self.key, "[key]") if len(self.key) >= 8 else text)
