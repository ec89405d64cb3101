"""The search index finds what reading every item finds, whatever has changed."""

import random

import pytest

from annotation.items import word_index
from annotation.items.actions import choose_shown_fields
from annotation.items.search import ItemFilter, find_items
from tests.support.judging import work_off
from tests.support.making import load, make_project
from tests.support.samples import json_lines

WORDS = [
    "Straße",
    "ÉCOLE",
    "école",
    '"hi"',
    "回答は正しい",
    "100%",
    "a_b",
    "a\\b",
    "Spain",
    "pain",
    "\x1f",
    "\u2028",
    "🙂",
]


@pytest.fixture(autouse=True)
def small_stretches(monkeypatch):
    monkeypatch.setattr("annotation.items.search.LOOKED_UP", 2)
    for name, value in {"WORTH_INDEXING": 1, "STRETCH_CHARACTERS": 400, "STRETCH_IDS": 9, "PAGE_WORDS": 4}.items():
        monkeypatch.setattr(word_index, name, value)


def found(project, text, *, with_metadata=True, **more):
    ids = find_items(project, None, ItemFilter(text=text, **more), with_metadata=with_metadata)
    return list(project.items.filter(pk__in=ids).order_by("pk").values_list("key", flat=True))


def test_it_finds_what_reading_the_items_finds(project):
    rng, other = random.Random(0), make_project("other")

    def text():
        return rng.choice([" ", "\n", ""]).join(rng.choices(WORDS, k=rng.randrange(1, 4)))

    for batch in range(4):
        rows = (
            {"id": f"Q{batch}-{n}", "answer": text(), "chat": [{"k": text()}, n], "note": text()} for n in range(15)
        )
        load(project, items=json_lines(rows), metadata="note")
        load(other, items=json_lines([{"id": batch, "answer": " ".join(WORDS)}]))
        if batch < 3:  # The last items are not in the index yet.
            work_off()
    parts = [word[at : at + 3] for word in [*WORDS, "q1-1", "answer"] for at in (0, 1)] + ['"pain é"', '"e s"']
    searches = [
        {
            "text": " ".join(rng.sample(parts, rng.randrange(1, 4))),
            "with_metadata": n % 2,
            "split": "test" * (n % 3 == 0),
        }
        for n in range(120)
    ]
    assert word_index.indexed_up_to(project) == project.items.get(key="Q2-14").pk
    with_index = [found(project, **search) for search in searches]
    project.index_pages.all().delete()
    assert with_index == [found(project, **search) for search in searches]
    assert len(set(map(len, with_index))) > 15


@pytest.mark.parametrize("rebuilt", [False, True])
def test_it_follows_a_corrected_item_and_a_field_that_is_hidden(project, rebuilt):
    load(project, items=json_lines([{"id": 1, "answer": "old", "model": "secret"}]))
    work_off()
    assert found(project, "old secret", with_metadata=False) == ["1"]
    load(project, items=json_lines([{"id": 1, "answer": "new", "model": "secret"}]), replace=True)
    if rebuilt:
        work_off()
    assert (found(project, "old"), found(project, "new")) == ([], ["1"])
    choose_shown_fields(project=project, shown=["answer"], systems={}, actor=None)
    if rebuilt:
        work_off()
    assert (found(project, "secret", with_metadata=False), found(project, "secret")) == ([], ["1"])
    assert project.index_pages.exists() == rebuilt


def test_a_stretch_whose_items_changed_while_it_was_read_is_read_again(project, monkeypatch):
    load(project, items=json_lines([{"id": 1, "answer": "old"}]))
    read = word_index._next_stretch

    def overtaken(project):
        monkeypatch.setattr(word_index, "_next_stretch", read)
        pages = read(project)
        load(project, items=json_lines([{"id": 1, "answer": "new"}]), replace=True)
        return pages

    monkeypatch.setattr(word_index, "_next_stretch", overtaken)
    work_off()
    assert (found(project, "old"), found(project, "new"), project.index_pages.exists()) == ([], ["1"], True)
