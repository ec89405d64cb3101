import json
from functools import cached_property
from typing import Any

from django.db import models

NO_CONTENT = "{}"


class Field(models.Model):
    """A column of the project's items: shown to people and judges alike, or else metadata that only leads see."""

    project = models.ForeignKey("annotation.Project", models.CASCADE, related_name="fields")
    name = models.CharField(max_length=200)
    shown = models.BooleanField()
    system_of = models.CharField(max_length=200, blank=True)  # for metadata: it names the system that wrote this field

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_field_per_name")]


class Item(models.Model):
    class Split(models.TextChoices):
        TRAIN = "train"
        VALIDATION = "validation"
        TEST = "test"

    project = models.ForeignKey("annotation.Project", models.CASCADE, related_name="items")
    key = models.CharField(max_length=500)  # the user's id
    group = models.CharField(max_length=500)
    split = models.CharField(max_length=10, choices=Split)
    # JSON as text: PostgreSQL's jsonb would reorder keys, and so change what raters see.
    content = models.TextField(default=NO_CONTENT)
    has_text = models.BooleanField(default=False)  # in a field that raters see

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_item_per_id")]

    @cached_property
    def values(self) -> dict[str, Any]:
        values: dict[str, Any] = json.loads(self.content)
        return values


class IndexPage(models.Model):
    """Some of the words of a stretch of items, and which items have each. See `word_index.py`."""

    project = models.ForeignKey("annotation.Project", models.CASCADE, related_name="index_pages", db_index=False)
    first = models.BigIntegerField()  # the ids at the two ends of the stretch
    last = models.BigIntegerField()
    shown = models.BooleanField()  # or else they are words of metadata
    words = models.TextField()  # a line each
    places = models.TextField()  # a line for each word, and in it a character for each item

    class Meta:
        indexes = [models.Index(fields=["project", "last"], name="index_pages_in_order")]
