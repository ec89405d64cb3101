import csv
import io
import json

import pandas as pd
import pytest
from django.db import transaction
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from annotation.files.rows import RESERVED
from annotation.files.writing import FORMATS
from annotation.models import Annotation, Ruling, Sighting
from annotation.text import folded
from metrics.transfer.tables import TABLES
from tests.support.labelling import Annotator
from tests.support.making import exported, load, make_project, report, rule, start_round, stored
from tests.support.samples import RUBRIC, items_file, json_lines, labels_file

PIECES = [
    *"=+-@'\",;|\n\r\t 1\\{[",
    "SUM(A1)",
    "退款",
    "🙂",
    "\u2028",
    "\x85",
    "\ufeff",
    "007",
    "1.0",
    "NaN",
    "null",
    "id",
]
ANY = st.lists(st.sampled_from(PIECES) | st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=3), max_size=6)
TEXT = ANY.map("".join).filter(str.strip)
NAME = TEXT.map(str.strip)
FIELDS = st.lists(NAME.filter(lambda x: x.casefold() not in RESERVED), min_size=2, max_size=2, unique_by=str.casefold)
ROWS = st.lists(
    st.tuples(NAME, NAME, TEXT, TEXT), min_size=1, max_size=6, unique_by=(lambda x: x[0], lambda x: folded(x[1]))
)
JSON = st.recursive(
    st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=5,
)
WITH_NOTES = f"{RUBRIC}  - {{key: notes, scale: text}}"
QUICK = {"deadline": None, "derandomize": True, "database": None, "suppress_health_check": list(HealthCheck)}


def contents(project):
    labels = Annotation.objects.filter(item__project=project).order_by("pk")
    items = [(x.key, x.group, x.split, x.values) for x in project.items.order_by("pk")]
    return items, list(labels.values_list("item__key", "rater__name", "level", "state", "rationale"))


def download(client, name):
    return b"".join(client.get(f"/p/desk/export/{name}").streaming_content)


@settings(max_examples=25, **QUICK)
@given(fields=FIELDS, rows=ROWS)
@example(fields=["=a", "evalId"], rows=[("007", "41", 'said "退款",\r\nthen left 🙂 ', " =1+1")])
def test_any_text_survives_export_and_import_in_every_format(db, fields, rows):
    items = [{"id": key, "group": rater, fields[0]: text, fields[1]: why} for key, rater, text, why in rows]
    labels = [
        {"item": key, "rater": rater} | said
        for key, rater, text, why in rows
        for said in ({"criterion": "accuracy", "label": 0, "rationale": why}, {"criterion": "notes", "label": text})
    ]
    with transaction.atomic():
        project = make_project(rubric=WITH_NOTES)
        load(project, items=json_lines(items), labels=json_lines(labels))
        kept_items, kept_labels = contents(project)
        assert [{"id": key, "group": group} | values for key, group, _, values in kept_items] == items
        assert [(x[1], x[4]) for x in kept_labels] == [(rater, x) for _, rater, text, why in rows for x in (why, text)]
        for ending in FORMATS:
            copy = make_project(ending, WITH_NOTES)
            load(copy, items=exported(project, "items", ending), labels=exported(project, "labels", ending))
            assert contents(copy) == contents(project), ending
        transaction.set_rollback(True)


@settings(max_examples=15, **QUICK)
@given(values=st.lists(st.dictionaries(st.sampled_from(["data", "annotations"]), JSON), min_size=1, max_size=4))
def test_any_json_survives_the_formats_that_have_types(db, values):
    items = [{"id": str(n), "group": "g", "split": "test"} | more for n, more in enumerate(values)]
    with transaction.atomic():
        project = make_project()
        load(project, items=json_lines(items))
        for ending in ("jsonl", "parquet"):
            load(copy := make_project(ending), items=exported(project, "items", ending))
            kept = [x.values for x in copy.items.order_by("pk")]
            assert json.dumps(kept, sort_keys=True) == json.dumps(values, sort_keys=True), ending
        transaction.set_rollback(True)


@pytest.mark.parametrize("filled", [False, True])
def test_pandas_reads_every_table_alike_in_every_format(project, lead, filled):
    if filled:
        load(project, items='{"id": "q0", "chat": [1]}', labels=labels_file(a="0", judge="!"))
        rule(project, lead, "q0", 1, gold=True)
    for table in TABLES:
        as_csv, as_lines, as_parquet = (io.BytesIO(download(lead, f"{table}.{ending}")) for ending in FORMATS)
        first, second = pd.read_csv(as_csv), pd.read_parquet(as_parquet)
        assert (list(first), len(first), len(as_lines.readlines())) == (list(second), len(second), len(second))
        assert bool(len(first)) == (filled and table != "calls")


def test_an_export_of_judges_beside_people_counts_as_comparing_them(project, lead):
    def compared():
        return list(project.criteria.exclude(first_compared_at=None).values_list("key", flat=True))

    load(project, labels=labels_file(a="0", judge="1"))
    download(lead, "items.csv")
    assert compared() == []
    download(lead, "labels.csv")
    assert compared() == ["accuracy"]


def test_no_cell_can_run_as_a_formula(project, lead):
    load(
        project,
        labels=json_lines([{"item": "@x", "criterion": "polite", "rater": "+a", "label": "No", "rationale": "=1+1"}]),
    )
    data = download(lead, "labels.csv")
    [row] = csv.DictReader(io.StringIO(data.decode("utf-8-sig")))
    assert data.startswith(b"\xef\xbb\xbf")
    assert (row["item"], row["rater"], row["rationale"]) == ("'@x", "'+a", "'=1+1")


def test_an_export_gives_the_same_report_elsewhere_and_is_logged(project, lead):
    load(project, labels=labels_file(a="0122x" * 9, b="01120" * 9, judge="0!210" * 9))
    copy = make_project("copy")
    load(copy, labels=download(lead, "labels.csv"))
    assert (stored(copy), report(copy)) == (stored(project), report(project))
    assert project.events.filter(kind__startswith="export", actor=lead.user).exists()


def test_indentation_survives_csv(project, lead):
    load(project, items='id,code\n1,"    if x:\n        y()"')
    copy = make_project("copy")
    load(copy, items=download(lead, "items.csv"))
    assert copy.items.get().values == {"code": "    if x:\n        y()"}


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_labels_and_rulings_import_as_they_were_exported(project, lead, ending):
    load(project, labels=labels_file(a="01201", b="12001", judge="01220"))
    rule(
        project, lead, "q0", 1, replaces=rule(project, lead, "q0", 0).pk, gold=True, cause="rater_slip", reason="=A\n b"
    )
    rule(project, lead, "q1", None)
    Ruling.objects.filter(pk=rule(project, lead, "q2", 2).pk).update(judge_in_view=True)
    copy = make_project("copy")
    for table in ("labels", "gold", "rulings", "rulings"):
        load(copy, labels=exported(project, table, ending))
    said = Ruling.objects.order_by("pk").values_list("item__key", "level", "cause", "reason", "judge_in_view", "gold")
    assert list(said.filter(item__project=copy)) == list(said.filter(item__project=project, stands=True))
    assert report(copy) == report(project)


@pytest.mark.parametrize("labels_already", [False, True])
@pytest.mark.parametrize(
    ("file", "still_blind"),
    [
        ("items.csv", "012345"),
        ("gold.csv", "01345"),
        *((x, "345") for x in ("labels.csv", "evidence.zip", "project.zip")),
    ],
)
def test_what_a_lead_has_exported_they_cannot_label_blind(project, lead, member, file, still_blind, labels_already):
    load(project, items=items_file(6), labels=labels_file(a="0", judge="01"))
    rule(project, member(project, "lead", "other"), "q2", 0)
    start_round(project, 6)
    if labels_already:
        Annotator(lead).open()
    b"".join(lead.get(f"/p/desk/export/{file}").streaming_content)
    assert labels_already or not Sighting.objects.exists()
    load(project, labels=labels_file(later="0000"))
    assert sorted(Annotator(lead).finish()) == [f"q{n}" for n in still_blind]
    in_view = [rule(project, lead, item, 1).judge_in_view for item in ("q1", "q3")]
    assert in_view == [still_blind == "345", False]
