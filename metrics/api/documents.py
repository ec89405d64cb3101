from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from annotation.files.documents import LIMIT_MB
from annotation.files.rows import as_text
from annotation.files.source import Source


@extend_schema_field({"oneOf": [{"type": "object", "additionalProperties": True}, {"type": "string"}]})
class Document(serializers.Field):
    """What a YAML file would hold: its text, which is `read`, or its keys, which are `checked`."""

    def __init__(self, kind: str, read: Callable[[Source], Any], check: Callable[[Any], Any]) -> None:
        super().__init__(help_text=f"A {kind} file: its keys as an object, or its YAML as text.")
        self.kind, self.read, self.check = kind, read, check

    def to_internal_value(self, data: Any) -> Any:
        source = Source(f"`{self.kind}`", data if isinstance(data, str) else as_text(data))
        source.check_size(LIMIT_MB)
        return self.read(source) if isinstance(data, str) else self.check(_as_typed(data))


def _as_typed(value: Any) -> Any:
    """In a file every value is text, so that the label 0 is “0”."""
    if isinstance(value, dict):
        return {key: _as_typed(inner) for key, inner in value.items() if inner is not None}
    return list(map(_as_typed, value)) if isinstance(value, list) else as_text(value)
