"""Which items meet a filter. The item browser and a round's draw both ask here."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, F, OuterRef, QuerySet

from annotation.files.rows import as_text
from annotation.items.queries import shown_fields
from annotation.models import Annotation, Flag, Item, Project, Rater, Ruling
from annotation.rubrics.queries import current_criteria, pooled

STATUSES = {
    "unlabelled": "Not labelled",
    "labelled": "Labelled",
    "flagged": "Flagged",
    "ruled": "Ruled on",
    "gold": "Has a gold answer",
}


@dataclass(frozen=True)
class ItemFilter:
    text: str = ""  # every word of it, in the id or a field
    split: str = ""
    status: str = ""
    label: str = ""  # that a person gave, as a criterion's key, a colon and a level's position
    round: str = ""  # its id
    field: str = ""
    value: str = ""


def find_items(project: Project, among: QuerySet[Item], wanted: ItemFilter, *, with_metadata: bool) -> Any:
    """The ids in the order of import, as a list or as a query that has not run yet."""
    items = _narrowed(project, among, wanted).order_by("pk")
    if not wanted.text and not wanted.field:
        return items.values_list("pk", flat=True)
    return list(_matching(items, wanted, None if with_metadata else shown_fields(project)))


def _narrowed(project: Project, items: QuerySet[Item], wanted: ItemFilter) -> QuerySet[Item]:
    if wanted.split:
        items = items.filter(split=wanted.split)
    if wanted.round:
        items = items.filter(pk__in=project.items.filter(round_entries__round=int(wanted.round)))
    if not wanted.status and not wanted.label:
        return items
    criteria = current_criteria(project)
    on_item = {"item": OuterRef("pk"), "version__in": pooled(criteria)}
    labels = Annotation.objects.filter(**on_item, counts=True, rater__kind=Rater.Kind.HUMAN)
    rulings = Ruling.objects.filter(**on_item, stands=True)
    if wanted.status:
        conditions = {
            "unlabelled": ~Exists(labels),
            "labelled": Exists(labels),
            "flagged": Exists(Flag.objects.filter(item=OuterRef("pk"), resolved_by=None)),
            "ruled": Exists(rulings),
            "gold": Exists(rulings.filter(gold=True)),
        }
        items = items.filter(conditions[wanted.status])
    if wanted.label:
        key, _, position = wanted.label.rpartition(":")
        version = next(version for version in criteria if version.key == key)
        answer = 1 << int(position) if version.is_multi else int(position)
        given = labels.annotate(picked=F("level").bitand(answer) if version.is_multi else F("level"))
        items = items.filter(Exists(given.filter(version__pool=version.pool, picked=answer)))
    return items


def _matching(items: QuerySet[Item], wanted: ItemFilter, fields: list[str] | None) -> Iterator[int]:
    """Python compares the text, because SQLite folds the case of ASCII letters alone."""
    words, value = wanted.text.casefold().split(), wanted.value.casefold()
    as_stored = [json.dumps(word, ensure_ascii=False)[1:-1] for word in words]
    for pk, key, content in items.values_list("pk", "key", "content").iterator(2000):
        raw, key = content.casefold(), key.casefold()
        if not all(stored in raw or word in key for word, stored in zip(words, as_stored, strict=True)):
            continue
        values = json.loads(content)
        if wanted.field and as_text(values.get(wanted.field)).casefold() != value:
            continue
        text = "\n".join(
            [key, *_texts([x for name, x in values.items() if fields is None or name in fields])]
        ).casefold()
        if all(word in text for word in words):
            yield pk


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)
    else:
        yield as_text(value)
