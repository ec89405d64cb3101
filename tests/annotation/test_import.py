import json
from collections import Counter

import pytest

from annotation.errors import Refusal
from annotation.files.source import read_source
from annotation.items.queries import items_with_text, shown_fields
from annotation.models import Annotation
from tests.support.making import load, start_round, stored
from tests.support.samples import items_file, json_lines, labels_file

HEADER = "item,criterion,rater,label"
CLEAN = f"{HEADER},rationale\n007,accuracy,Zoë,0,“déjà vu”; 5 €\n007,polite,Zoë,No,\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "Last quarter;;;;\n\nItem; Criterion ;RATER;Label;Rationale\n"
        '007;Accuracy;Zoë;0,0;"“déjà vu”; 5 €"\n;;;;\n 007 ;polite;zoë;NO',
        CLEAN.replace(",0,", ",Wrong,"),
        json_lines(
            [
                {"item": "007", "criterion": "accuracy", "rater": "Zoë", "label": 0.0, "rationale": "“déjà vu”; 5 €"},
                {"item": "007", "criterion": "polite", "rater": "Zoë", "label": "No", "rationale": float("nan")},
            ]
        ),
    ],
    ids=["clean", "excel", "mac", "windows-1252", "utf-16", "typed", "by name", "json lines"],
)
def test_labels_read_the_same_however_they_were_saved(project, saved):
    load(project, labels=saved)
    assert stored(project) == [("007", "accuracy", "Zoë", "0"), ("007", "polite", "Zoë", "No")]
    assert set(Annotation.objects.values_list("rationale", flat=True)) == {"“déjà vu”; 5 €", ""}


@pytest.mark.parametrize("text", ["é", "🙂🙂🙂 ∑∫≈ç√ ░▒▓ ÃÂ", "回答 مرحبا", "\x1b[31m\x07"])
def test_valid_utf8_is_never_read_as_something_else(project, text):
    load(project, items=f"id,answer\n1,{text}")
    assert project.items.get().values == {"answer": text}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("q0,accuracy,a,1\nq1,accuracy,a,2?", "row 3: “2\\?” is not a level of accuracy, which has: 0, 1, 2"),
        ("q0,tone,a,1", "row 2: “tone” is not a criterion"),
        ("q0,accuracy,,1", "row 2: `rater` is empty"),
        ("q0,accuracy,a,1\nq9,accuracy,a,1", "row 3: the project has no item with the id “q9”"),
        ("q0,accuracy,a,1\nq0,accuracy,a,2", "row 3: “a” has another answer .* on row 2"),
        ("q0,accuracy,a,1,5", "row 2: it has 5 cells"),
        ('q0,accuracy,a,1\n"q1,accuracy,a,1\nq2,accuracy,a,1', "row 3: a quote is never closed"),
        ("", "the file has no rows"),
    ],
)
def test_a_bad_label_names_its_row_and_undoes_the_items_too(project, rows, message):
    with pytest.raises(Refusal, match=f"^labels.csv.*{message}"):
        load(project, items=items_file(3), labels=f"{HEADER}\n{rows}")
    assert (project.items.count(), project.fields.count(), project.raters.count()) == (0, 0, 0)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,answer\n1,x", "the header has no column named `id`"),
        ("id,a\n1,two\nlines", "row 3: it has 1 cell, and the header 2"),
        ("id,a,a\n1,x,y", "row 1: two columns are named “a”"),
        ("id,a\n1,x\n1,y", "row 3: the id “1” is also on row 2"),
        ("id,a,split\n1,x,holdout", "row 2: the split is “holdout”"),
        ("id,a,group,split\n1,x,g,train\n2,y,g,test", "row 3: .*must share a split"),
        ('{"id": 1}\n{"id": 2,}', "line 2: this is not valid JSON"),
        ('{"id": 1}\n{"text": "x"}', "line 2: `id` is missing"),
        ('{"id": 1, "a": ' + "[" * 60 + "]" * 60 + "}", "line 1: values are nested past the limit of 50"),
        ('{"id": 1, "a": ' + "[" * 100_000, "line 1: values are nested past the limit of 50"),
        ("id," + ",".join(map(str, range(600))) + "\n1", "limit of 500 columns"),
        ("id,a\n1," + "x" * 5_000_001, "row 2: a cell is over the limit"),
        (b"PK\x03\x04\x14\x00\x81\x8d", "cannot be read as an Excel workbook"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_bad_file_of_items_names_its_row(project, content, message):
    with pytest.raises(Refusal, match=f"^items.csv.*{message}"):
        load(project, items=content)
    assert not project.items.exists()


def test_a_file_past_the_size_limit_is_refused(tmp_path):
    (tmp_path / "big").write_bytes(b"x" * 1_000_001)
    with (tmp_path / "big").open("rb") as file, pytest.raises(Refusal, match="limit of 1 MB"):
        read_source("big", file, limit_mb=1)


def test_a_misspelt_metadata_column_is_refused_rather_than_shown(project):
    with pytest.raises(Refusal, match="no column named “modle”"):
        load(project, items=items_file(1, model="secret"), metadata="modle")


def test_metadata_stays_hidden_when_a_later_file_does_not_say_so(project):
    load(project, items=items_file(1, model="secret"), metadata="Model")
    load(project, items='{"id": "later", "answer": "x", "MODEL": "secret"}')
    assert shown_fields(project) == ["question", "answer"]


def test_nul_is_replaced_with_a_notice(project):
    assert "replaced" in load(project, items='{"id": "a\\u0000", "answer": "x\\u0000\\ud83d"}')
    assert (project.items.get().key, project.items.get().values) == ("a\ufffd", {"answer": "x\ufffd\ufffd"})


def test_importing_twice_changes_nothing_and_says_so(project):
    files = {"items": items_file(2), "labels": labels_file(a="01", b="1.")}
    load(project, **files)
    notes = load(project, **files)
    assert "unchanged: 2 items" in notes
    assert "unchanged: 3 labels" in notes
    assert (project.items.count(), Annotation.objects.count()) == (2, 3)


def test_a_changed_label_needs_asking_for_and_keeps_the_earlier_one(project):
    load(project, labels=labels_file(a="0"))
    with pytest.raises(Refusal, match="row 2: “a” already has a different label"):
        load(project, labels=labels_file(a="2"))
    load(project, labels=labels_file(a="2"), replace=True)
    assert list(Annotation.objects.order_by("pk").values_list("level", "counts")) == [(0, False), (2, True)]


def test_an_empty_label_is_a_gap_for_a_person_and_a_failure_for_a_judge(project):
    notes = load(project, labels=f"{HEADER},kind\nq0,accuracy,a,,human\nq0,accuracy,j,,judge")
    assert stored(project) == [("q0", "accuracy", "j", "failed")]
    assert "Skipped" in notes
    assert "Counted as failures" in notes


def test_items_fill_in_what_labels_created(project):
    load(project, labels=labels_file(a="01"))
    load(project, items=items_file(2, chat=7), group_by="chat")
    assert {(item.group, item.values["answer"]) for item in project.items.all()} == {
        ("7", "Answer 0."),
        ("7", "Answer 1."),
    }
    assert len(stored(project)) == 2


def test_identical_text_shares_a_group_and_groups_are_split_30_20_50(project):
    rows = [{"id": n, "answer": f"text {n // 2}", "model": n} for n in range(4000)]
    load(project, items=json.dumps(rows), metadata="model")
    splits = set(project.items.values_list("group", "split"))
    assert len(splits) == 2000
    assert Counter(split for _, split in splits) == pytest.approx(
        {"train": 600, "validation": 400, "test": 1000}, rel=0.1
    )


def test_an_item_with_only_metadata_is_given_to_no_rater(project, lead):
    notes = load(project, items="id,answer,model\n1,x,m\n2,,m", metadata="model")
    assert ("first on row 3" in notes, items_with_text(project).count()) == (True, 1)
    lead.post("/p/desk/items/fields/", {"shown": ["answer", "model"]})
    assert items_with_text(project).count() == 2
    load(project, items="id,answer,model\n3,y,m", metadata="model")
    assert {item.key for item in items_with_text(project)} == {"1", "3"}


def test_items_can_be_corrected_until_raters_have_been_given_them(project):
    assert "They fall into 1 group." in load(project, items="id,answer,group\n1,typo,topic\n2,y,topic")
    corrected = "id,answer\n1,x\n2,y"
    with pytest.raises(Refusal, match="option to replace"):
        load(project, items=corrected)
    load(project, items=corrected, group_by="id", replace=True)
    assert {(item.group, item.values["answer"]) for item in project.items.all()} == {("1", "x"), ("2", "y")}
    start_round(project, 2, 1)
    with pytest.raises(Refusal, match="give this one a new id"):
        load(project, items="id,answer\n1,other", replace=True)


def test_misnamed_columns_are_pointed_out_and_can_be_corrected(project):
    row = "\nq0,accuracy,j,1,judge,Because."
    assert "Ignored columns: reason, type." in load(project, labels=f"{HEADER},type,reason{row}")
    load(project, labels=f"{HEADER},kind,rationale{row}", replace=True)
    assert Annotation.objects.values_list("rater__kind", "rationale").get(counts=True) == ("judge", "Because.")
