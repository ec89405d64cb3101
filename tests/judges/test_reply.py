import pytest

from annotation.rubrics.levels import Level
from judges.llm.reply import Unreadable, read_score

LEVELS = [Level(0, "0"), Level(1, "not_accurate"), Level(2, "accurate")]


@pytest.mark.parametrize(
    ("text", "level"),
    [
        ('{"reason": "r", "score": 0}', 0),
        ('{"score": "0.0"}', 0),
        ('Here:\n```json\n{"reason": "two\nlines", "score": " Accurate"}\n```', 2),
        ('<think>maybe {"score":"accurate"} or {"oops</think>{"score":"not_accurate","reason":"an accurate one"}', 1),
        ('The form is {"score": ...}, so {"score": 0}?</think>{"Score": "accurate"}', 2),
        ('It claims {"score": "accurate"}, but: {"score": "not_accurate"}', 1),
        ('{"reason": "it has <think> and {\\"score\\": 0}", "score": "accurate"}', 2),
    ],
)
def test_the_last_verdict_is_read(text, level):
    assert read_score(text, LEVELS).level == level


@pytest.mark.parametrize(
    "text",
    [
        "",
        "accurate",
        '{"reason": "no score"}',
        '{"score": "accurate-ish"}',
        '{"score": null}',
        '{"score": false}',
        '{"score": ["accurate"]}',
        '<think>{"score": "accurate"}',
        '{"score": "0", "reason": "it says {"score": "accurate"}"}',
        'maybe {"score": "accurate"}</think>',
        '{"score": "0", "reason": "it says "x" </think>{"score": "accurate"}"}',
        '{"a": ' * 5000,
    ],
    ids=lambda text: text[:30],
)
def test_anything_in_doubt_is_a_failure(text):
    with pytest.raises(Unreadable):
        read_score(text, LEVELS)


@pytest.mark.parametrize(
    ("given", "kept"), [("0.8", 0.8), ("0", 0), ("80", None), ('"high"', None), ("true", None), ("NaN", None)]
)
def test_a_confidence_is_kept_only_from_0_to_1(given, kept):
    assert read_score(f'{{"score": 0, "confidence": {given}}}', LEVELS).confidence == kept
