"""Texts to vectors of length 1, through a connection or a model in this process."""

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from math import hypot, isfinite
from typing import Any

from django.conf import settings

from annotation.errors import Refusal, quoted
from annotation.models import Item
from judges.calls.client import Unreadable
from judges.calls.providers import Completion, Texts
from judges.extras import require_extra
from judges.models import Call, Connection
from judges.runs.session import Session
from judges.versions.schema import LOCAL_MODEL

Vector = list[float]
_loading = threading.Lock()


@dataclass(frozen=True)
class Embedded:
    vectors: list[Vector]  # none after a failure
    calls: tuple[Call, ...] = ()


Embedder = Callable[[Sequence[str], Item], Embedded]


def check_embeddings(connection: Connection | None) -> None:
    if connection is None:
        require_extra("embeddings", "A local embedding model")
    elif connection.provider != Connection.Provider.OPENAI:
        raise Refusal(f"The connection {connection} is to Anthropic, which has no embeddings. Use another, or none.")


def embedder(session: Session, connection: Connection | None, model: str) -> Embedder:
    check_embeddings(connection)
    client = session.client(connection, model) if connection else None

    def embed(texts: Sequence[str], item: Item) -> Embedded:
        if client is None:
            with _loading:
                local = _local_model(model)
            return Embedded([_unit(vector.tolist()) for vector in local.embed(list(texts))])

        def read(completion: Completion) -> list[Vector]:
            if len(completion.vectors) != len(texts) or len(set(map(len, completion.vectors))) != 1:
                raise Unreadable("The reply does not have one embedding for each text.")
            return [_unit(vector) for vector in completion.vectors]

        answer = client.ask(Texts(tuple(texts)), read, item=item)
        return Embedded(answer.value or [], (answer.call,))

    return embed


def _unit(vector: Vector) -> Vector:
    if not (length := hypot(*vector)) or not isfinite(length):
        raise Unreadable("An embedding has no direction.")
    return [value / length for value in vector]


@cache
def _local_model(name: str) -> Any:
    """It is downloaded on first use."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    library = import_module("fastembed").TextEmbedding
    try:
        name = _register_default(library) if name.split("/")[-1] == LOCAL_MODEL else name
        return library(name, cache_dir=str(settings.HOME / "models"))
    except Exception as error:
        raise Refusal(f"The local model {quoted(name)} could not be loaded: {str(error)[:300]}") from None


@cache
def _register_default(library: Any) -> str:
    """The quantised build, which is a quarter of the size of the one that fastembed lists."""
    described, name = import_module("fastembed.common.model_description"), f"Xenova/{LOCAL_MODEL}"
    library.add_custom_model(
        name,
        pooling=described.PoolingType.MEAN,
        normalization=True,
        sources=described.ModelSource(hf=name),
        dim=384,
        model_file="onnx/model_quantized.onnx",
    )
    return name
