"""How items read, and how they are found."""

import json
import re

import pytest

from tests.support.labelling import words
from tests.support.making import load, rule, start_round
from tests.support.samples import json_lines, labels_file

CALL = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": '{"city": "<b>Oslo"}'}}
OPENAI = [
    {"role": "user", "content": [{"type": "text", "text": "Is it **cold**?"}, {"image_url": "http://h/p.png"}]},
    {"role": "assistant", "content": None, "tool_calls": [CALL], "refusal": "Maybe."},
    {"role": "tool", "tool_call_id": "c1", "content": "*-3*"},
]
ANTHROPIC = [
    {"role": "assistant", "content": [{"type": "tool_use", "id": "c1", "name": "weather", "input": {"days": 0}}]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "No.", "is_error": True}]},
]
OPENAI_READS = (
    'user Is it cold ? { "image_url": "http://h/p.png" } assistant Calls weather c1 {"city": "<b>Oslo"} '
    'Also { "refusal": "Maybe." } tool Result c1 *-3*'
)


@pytest.mark.parametrize(
    ("value", "reads"),
    [
        (OPENAI, OPENAI_READS),
        (json.dumps({"messages": OPENAI}), OPENAI_READS),
        (ANTHROPIC, 'assistant Calls weather c1 { "days": 0 } user Result c1 No. Also { "is_error": true }'),
        ([{"role": 1, "content": 0, "tool_calls": {"a": 1}}], '1 0 { "a": 1 }'),
        ('{"a": "**b**", "a": 2}', '{"a": "**b**", "a": 2}'),
    ],
    ids=["OpenAI", "as text", "Anthropic", "odd", "JSON as typed"],
)
def test_a_transcript_shows_its_tool_calls_and_loses_nothing(project, team, value, reads):
    load(project, items=json_lines([{"id": 1, "chat": value}]))
    start_round(project, 1)
    assert f"chat {reads} Accuracy" in team[0].open().says
    assert "<img" not in team[0].page


@pytest.fixture
def found(project, lead):
    texts = ["Straße und ÉCOLE", 'She said "hi"\nand left', "回答は正しい", "100% sure", "plain"]
    rows = ({"id": f"q{n}", "answer": text, "model": f"m{n % 2}"} for n, text in enumerate(texts))
    items = json_lines(row | {"split": "test" if n > 2 else "train"} for n, row in enumerate(rows))
    load(project, items=items, metadata="model", labels=labels_file(a="02.0", b="22", judge="00000"))
    rule(project, lead, "q0", 0)
    rule(project, lead, "q1", 2, gold=True)
    return lambda **query: "".join(re.findall(r'/">q(\d+)</a>', lead.get("/p/desk/items/", query).text))


@pytest.mark.parametrize(
    ("query", "items"),
    [
        ({}, "01234"),
        ({"text": "école STRASSE"}, "0"),
        ({"text": '"hi"'}, "1"),
        ({"text": '"und école" q0'}, "0"),
        ({"text": "“STRASSE  und”"}, "0"),
        ({"text": '"école und"'}, ""),
        ({"text": '"said'}, ""),
        ({"text": "正し"}, "2"),
        ({"text": "%"}, "3"),
        ({"text": "Q4"}, "4"),
        ({"text": "answer"}, ""),
        ({"text": "nand"}, ""),
        ({"text": "\0"}, ""),
        ({"field": "model", "value": "M1", "split": "test"}, "3"),
        ({"label": "accuracy:0"}, "03"),
        ({"label": "accuracy:9"}, ""),
        ({"status": "unlabelled"}, "24"),
        ({"status": "ruled"}, "01"),
        ({"status": "gold"}, "1"),
    ],
    ids=str,
)
def test_items_are_found_by_text_field_label_and_state(found, query, items):
    assert found(**query) == items


def test_the_pages_of_a_search_keep_its_filter(project, lead):
    load(project, items=json_lines({"id": n, "answer": "even" if n % 2 == 0 else "odd"} for n in range(60)))
    assert 'href="?text=even&amp;page=2"' in lead.get("/p/desk/items/", {"text": "even"}).text
    assert "26–30 of 30" in words(lead.get("/p/desk/items/", {"text": "even", "page": 2}).text)
