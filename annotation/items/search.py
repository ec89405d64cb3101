"""Which items meet a filter. The item browser and a round's draw both ask here."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, F, OuterRef, QuerySet

from annotation.bulk import chunks, snapshot
from annotation.files.rows import as_text
from annotation.items.word_index import indexed_up_to, items_with, searched_text
from annotation.models import Annotation, Flag, Item, Project, Rater, Ruling
from annotation.rubrics.queries import criteria_at, pooled

LOOKED_UP = 4  # words of a search. For any more, or for a phrase, the items that have those are read.
TERM = re.compile(r'["“]([^"“”]+)["”]|(\S+)')
STATUSES = {
    "unlabelled": "Not labelled",
    "labelled": "Labelled",
    "flagged": "Flagged",
    "ruled": "Ruled on",
    "gold": "Has a gold answer",
}


@dataclass(frozen=True)
class ItemFilter:
    text: str = ""  # every word or quoted phrase of it, in the id or a field
    split: str = ""
    status: str = ""
    label: str = ""  # that a person gave, as a criterion's key, a colon and a level's position
    round: str = ""  # its id
    field: str = ""
    value: str = ""


def find_items(project: Project, among: QuerySet[Item] | None, wanted: ItemFilter, *, with_metadata: bool) -> Any:
    """The ids in the order of import, as a list or as a query that has not run yet. None is among all."""
    everything = project.items.all()
    items = _narrowed(project, everything if among is None else among, wanted)
    ids, terms = items.order_by("pk").values_list("pk", flat=True), _terms(wanted.text)
    words = {word for term in terms for word in term.split()}
    if not words and not wanted.field:
        return list(ids) if wanted.label else ids
    fields = [field.name for field in project.fields.all() if field.shown or with_metadata]
    with snapshot():
        last = indexed_up_to(project) if words and not wanted.field else 0
        found = set(_matching(items.filter(pk__gt=last), terms, wanted, fields))
        if last:
            longest = sorted(words, key=len)[-LOOKED_UP:]
            indexed = set.intersection(*(items_with(project, word, with_metadata=with_metadata) for word in longest))
            if terms != set(longest):
                batches = (everything.filter(pk__in=chunk) for chunk in chunks(indexed, 900))
                indexed = {pk for batch in batches for pk in _matching(batch, terms, wanted, fields)}
            found |= indexed if items is everything else indexed.intersection(ids)
    return sorted(found)


def _terms(text: str) -> set[str]:
    found = (" ".join((phrase or word).split()) for phrase, word in TERM.findall(text.casefold()))
    return set(filter(None, found))


def _narrowed(project: Project, items: QuerySet[Item], wanted: ItemFilter) -> QuerySet[Item]:
    if wanted.split:
        items = items.filter(split=wanted.split)
    if wanted.round:
        items = items.filter(pk__in=project.items.filter(round_entries__round=int(wanted.round)))
    if not wanted.status and not wanted.label:
        return items
    criteria = criteria_at(project, project.rubric)
    by_people = Annotation.objects.filter(counts=True, rater__in=project.raters.filter(kind=Rater.Kind.HUMAN))
    if wanted.status:
        on_item = {"item": OuterRef("pk"), "version__in": pooled(criteria)}
        labels, rulings = by_people.filter(**on_item), Ruling.objects.filter(**on_item, stands=True)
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
        given = by_people.annotate(picked=F("level").bitand(answer) if version.is_multi else F("level"))
        items = items.filter(pk__in=given.filter(version__in=pooled([version]), picked=answer).values("item"))
    return items


def _matching(items: QuerySet[Item], terms: set[str], wanted: ItemFilter, fields: list[str]) -> Iterator[int]:
    """Python compares the text, because SQLite folds the case of ASCII letters alone."""
    value = wanted.value.casefold()
    as_stored = {term: json.dumps(term, ensure_ascii=False)[1:-1] for term in terms}
    for pk, key, content in items.values_list("pk", "key", "content").iterator(2000):
        if terms:
            raw, folded_key = content.casefold(), key.casefold()
            if not all(stored in raw or term in folded_key for term, stored in as_stored.items()):
                continue
        values = json.loads(content)
        if wanted.field and as_text(values.get(wanted.field)).casefold() != value:
            continue
        if not terms or all(map(searched_text(key, values, fields).__contains__, terms)):
            yield pk
