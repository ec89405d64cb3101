import pytest

from annotation.errors import Refusal
from annotation.files.documents import read_document
from annotation.rubrics.advice import advise
from annotation.rubrics.schema import Rubric
from tests.support.making import source
from tests.support.samples import PAIRWISE, RUBRIC


def read(text):
    return read_document(source(text, "rubric.yaml"), Rubric)


def criterion(body):
    return f"criteria:\n  - key: k\n    {body}\n"


def test_an_unquoted_anchor_keeps_its_commas():
    assert read(RUBRIC).criteria[0].levels[1].anchor == "True, but a condition is missing."


def test_labels_stay_as_they_were_typed():
    labels = ["No", "off", "None", "null", "N/A", "007"]
    rubric = read(criterion(f"scale: nominal\n    levels: [{', '.join(f'{{label: {x}}}' for x in labels)}]"))
    assert [level.label for level in rubric.criteria[0].levels] == labels
    assert "no anchor" in advise(rubric)[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file is empty"),
        ("just words", "line 1: expected `key: value` pairs"),
        ("criteria:\n\t- key: k", "line 2: this is not valid YAML"),
        (criterion("scale: ordinal"), "line 2: `levels` is missing"),
        (criterion("scale: ordinal\n    levles: []"), "line 4: “levles” is not a key here; perhaps you meant `levels`"),
        (criterion("scale: stars\n    levels: [{label: 1}, {label: 2}]"), "line 3: `scale`: .*not “stars”"),
        (criterion("scale: ordinal\n    scale: nominal"), "line 4: the key “scale” is given twice"),
        (criterion("scale: ordinal\n    levels: [{label: 1}, {label: 1.0}]"), "two levels of k have the label “1.0”"),
        (criterion("scale: ordinal\n    levels: [{label: 1}, {label: 3}, {label: 2}]"), "out of order"),
        (criterion("scale: ordinal\n    levels: [{label: 1}, {label: 2, passes}]"), "“passes” has no value"),
        (criterion("scale: pairwise\n    levels: [{label: a}, {label: b}]"), "names its two fields"),
        (PAIRWISE.replace("{label: b}, {label: tie}", "{label: Tie}, {label: b}"), "old wins, new wins, then any tie"),
        (PAIRWISE.replace("label: a", "label: new").replace("label: b", "label: old"), "in this order"),
        ("a: &a [*a]", "past the limit"),
        ("a: " + "[" * 5000, "nested more than"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_rubric_is_refused_with_its_line_and_cause(text, message):
    with pytest.raises(Refusal, match=f"^rubric.yaml.*{message}"):
        read(text)
