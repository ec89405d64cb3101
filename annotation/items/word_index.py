"""The search index: each distinct word of a project's items, and the items that have it.

A search looks through the words in place of the text. So it finds any part of a word in any script, just as reading the
items would, and alike on both databases, whose own full-text indexes differ. A job builds it, a stretch at a time.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Max

from annotation.bulk import chunks, insert_rows
from annotation.files.rows import as_text
from annotation.items.queries import shown_fields
from annotation.jobs.queue import Lease, enqueue, stopping
from annotation.models import IndexPage, Project

HANDLER = "annotation.items.word_index.work_on_search_index"
WORTH_INDEXING = 1000  # items; fewer are read in no time
STRETCH_CHARACTERS, STRETCH_IDS = 8_000_000, 50_000
PAGE_WORDS = 150
FIRST_PLACE = ord(" ")  # An item is the character that lies as far past this one as its id lies past `first`.
COLUMNS = ("project_id", "first", "last", "shown", "words", "places")


def searched_text(key: str, values: dict[str, Any], fields: Collection[str]) -> str:
    return "\n".join([key, *_texts([value for name, value in values.items() if name in fields])]).casefold()


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)
    else:
        yield as_text(value)


def indexed_up_to(project: Project) -> int:
    """The id of the last item in the index. A project's later items always have higher ones."""
    return project.index_pages.aggregate(id=Max("last"))["id"] or 0


def items_with(project: Project, part: str, *, with_metadata: bool) -> set[int]:
    """Those in the index that have this in one of their words. It must be case-folded."""
    pages = project.index_pages.filter(words__contains=part, **{} if with_metadata else {"shown": True})
    found: dict[int, set[str]] = defaultdict(set)
    for first, words, places in pages.values_list("first", "words", "places").iterator(200):
        for word, line in zip(words.split("\n"), places.split("\n"), strict=True):
            if part in word:
                found[first - FIRST_PLACE].update(line)
    return {start + ord(place) for start, places in found.items() for place in places}


def update_index(project: Project, *, afresh: bool = False) -> None:
    """Call this in each transaction that adds items, and `afresh` in one that changes their text or who sees it."""
    if project.items.all()[WORTH_INDEXING - 1 :].exists():
        enqueue(HANDLER, project.pk, project=project)  # First: it waits for a stretch that is being stored.
        if afresh:
            project.index_pages.all().delete()


def work_on_search_index(pk: int, lease: Lease) -> bool:
    while (job := lease.job.first()) and job.project and not (stopping.is_set() or lease.slice_is_over):
        if not (pages := _next_stretch(job.project)):
            return True
        with transaction.atomic():
            lease.renew()
            if lease.job.filter(requests=job.requests).exists():  # or else the items changed while they were read
                insert_rows(IndexPage, COLUMNS, pages)
    return False


def _next_stretch(project: Project) -> list[Sequence[Any]]:
    shown, first, last, size = set(shown_fields(project)), 0, 0, 0
    places: dict[bool, dict[str, list[str]]] = {True: defaultdict(list), False: defaultdict(list)}
    items = project.items.filter(pk__gt=indexed_up_to(project)).order_by("pk")
    for pk, key, content in items.values_list("pk", "key", "content").iterator(200):
        first = first or pk
        if pk - first >= STRETCH_IDS or size > STRETCH_CHARACTERS:
            break
        last, size, values, place = pk, size + len(content), json.loads(content), chr(FIRST_PLACE + pk - first)
        texts = searched_text(key, values, shown), searched_text("", values, values.keys() - shown)
        for text, by_word in zip(texts, places.values(), strict=True):
            for word in set(text.split()):
                by_word[word].append(place)
    return [
        (project.pk, first, last, is_shown, "\n".join(words), "\n".join("".join(by_word[word]) for word in words))
        for is_shown, by_word in places.items()
        for words in chunks(sorted(by_word), PAGE_WORDS)
    ]
