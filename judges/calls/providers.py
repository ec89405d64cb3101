"""What differs between the providers' APIs. Each SDK is loaded only when it is used."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any


@dataclass(frozen=True)
class Prompt:
    system: str  # the same for every item, so that a provider can cache it
    user: str
    schema: dict[str, Any] | None = None
    temperature: float = 0

    @property
    def text(self) -> str:
        return f"{self.system}\n{self.user}\n{json.dumps(self.schema)}"

    def blank(self) -> "Prompt":
        return replace(self, user="(The item is empty.)")


@dataclass(frozen=True)
class Texts:
    """What is to be embedded."""

    texts: tuple[str, ...]

    @property
    def text(self) -> str:
        return json.dumps(self.texts, ensure_ascii=False)

    def blank(self) -> "Texts":
        return Texts(("empty",))


@dataclass(frozen=True)
class Completion:
    text: str
    cut_off: bool
    refusal: str
    input_tokens: int
    output_tokens: int
    vectors: list[list[float]] = field(default_factory=list)


class OpenAI:
    path = "/chat/completions"
    # Parameters that some models reject, and the words by which their errors name them.
    optional = {
        "temperature": ["temperature"],
        "max_tokens": ["max_completion_tokens", "unsupported parameter: 'max_tokens'", "max_tokens' is not supported"],
        "response_format": ["response_format", "json_schema"],
    }

    def __init__(self, base_url: str, key: str) -> None:
        self.sdk = import_module("openai")
        # Left to itself, the SDK would send this process's own OpenAI key and organisation to any server.
        headers = {"OpenAI-Organization": self.sdk.Omit(), "OpenAI-Project": self.sdk.Omit()}
        self.client = self.sdk.OpenAI(base_url=base_url, default_headers=headers, **_options(self.sdk, key))

    @staticmethod
    def body(prompt: Prompt, *, model: str, max_tokens: int, without: Collection[str]) -> dict[str, Any]:
        schema = {"name": "verdict", "strict": True, "schema": prompt.schema}
        body = {
            "model": model,
            "messages": [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}],
            "temperature": prompt.temperature,
            # Ollama silently ignores the newer name, so the older one is tried first.
            "max_completion_tokens" if "max_tokens" in without else "max_tokens": max_tokens,
            "response_format": prompt.schema and {"type": "json_schema", "json_schema": schema},
        }
        return {name: value for name, value in body.items() if name not in without and value is not None}

    def read(self, reply: Any) -> Completion:
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        content, ending = choice["message"].get("content") or "", choice.get("finish_reason")
        if ending == "error":
            raise ValueError("The provider broke off.")
        return Completion(
            text=content if isinstance(content, str) else _text_of(content),
            cut_off=ending == "length",
            refusal=str(choice["message"].get("refusal") or ("content filter" if ending == "content_filter" else "")),
            input_tokens=int(usage.get("prompt_tokens") or 0),
            output_tokens=int(usage.get("completion_tokens") or 0),
        )


class Embeddings(OpenAI):
    path = "/embeddings"
    optional = {"encoding_format": ["encoding_format"]}

    @staticmethod
    def body(prompt: Any, *, model: str, max_tokens: int, without: Collection[str]) -> dict[str, Any]:
        return {"model": model, "input": prompt.texts} | ({} if without else {"encoding_format": "float"})

    def read(self, reply: Any) -> Completion:
        rows = sorted(reply["data"], key=lambda row: row.get("index", 0))
        tokens = int((reply.get("usage") or {}).get("prompt_tokens") or 0)
        return Completion("", False, "", tokens, 0, [list(map(float, row["embedding"])) for row in rows])


class Anthropic:
    path = "/v1/messages"
    optional = {"temperature": ["temperature"], "output_config": ["output_config", "output format", "output_format"]}

    def __init__(self, base_url: str, key: str) -> None:
        self.sdk = import_module("anthropic")
        self.client = self.sdk.Anthropic(base_url=base_url.removesuffix("/v1"), **_options(self.sdk, key))

    @staticmethod
    def body(prompt: Prompt, *, model: str, max_tokens: int, without: Collection[str]) -> dict[str, Any]:
        body = {
            "model": model,
            "system": prompt.system,
            "messages": [{"role": "user", "content": prompt.user}],
            "temperature": prompt.temperature,
            "max_tokens": max_tokens,
            "output_config": prompt.schema and {"format": {"type": "json_schema", "schema": prompt.schema}},
        }
        return {name: value for name, value in body.items() if name not in without and value is not None}

    def read(self, reply: Any) -> Completion:
        text, usage = _text_of(reply["content"]), reply.get("usage") or {}
        return Completion(
            text=text,
            cut_off=reply.get("stop_reason") == "max_tokens",
            refusal=(text or "no reason given") if reply.get("stop_reason") == "refusal" else "",
            input_tokens=int(usage.get("input_tokens") or 0),
            output_tokens=int(usage.get("output_tokens") or 0),
        )


PROVIDERS: dict[str, type[OpenAI | Anthropic]] = {"openai": OpenAI, "anthropic": Anthropic}
BYTES_PER_TOKEN = 4  # in English, roughly
FRAMING_TOKENS = 200  # more than any chat template adds


def likely_tokens(text: str) -> int:
    return len(text.encode()) // BYTES_PER_TOKEN + 1


def most_tokens(text: str) -> int:
    """No tokeniser makes more than one token of a byte."""
    return len(text.encode()) + FRAMING_TOKENS


def _options(sdk: Any, key: str) -> dict[str, Any]:
    # A redirect would take the items, and perhaps the key, to an address that no administrator chose.
    http_client = sdk.DefaultHttpxClient(follow_redirects=False)
    return {"api_key": key or "none", "max_retries": 0, "http_client": http_client}


def _text_of(blocks: Any) -> str:
    return "".join(block["text"] for block in blocks if block.get("type") == "text")
