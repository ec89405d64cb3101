"""What the shapes of requests and replies are made of."""

from collections.abc import Mapping
from typing import Any

from rest_framework import serializers

LARGEST = 2**31 - 1


class Shape(serializers.Serializer):
    """A misspelt key is refused. If it were passed over, a filter would not filter, and metadata would be shown."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := [name for name in data if name not in self.fields]):
            raise serializers.ValidationError(
                {unknown[0]: [f"This is not one of: {', '.join(self.fields) or 'none'}."]}
            )
        return super().to_internal_value(data)


class Problem(Shape):
    detail = serializers.CharField(help_text="The cause, in words.")


class Notes(Shape):
    notes = serializers.ListField(child=serializers.CharField(), help_text="What happened, in sentences.")


def text(about: str = "", **options: Any) -> serializers.CharField:
    return serializers.CharField(help_text=about or None, **options)


def optional(about: str = "", **options: Any) -> serializers.CharField:
    return text(about, required=False, allow_blank=True, **options)


def whole(about: str = "", *, least: int = 0, most: int = LARGEST, **options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(help_text=about or None, min_value=least, max_value=most, **options)


def flag(about: str = "") -> serializers.BooleanField:
    return serializers.BooleanField(help_text=about or None, default=False)


def names(about: str = "") -> serializers.ListField:
    return serializers.ListField(child=text(), help_text=about or None, required=False, max_length=500)
