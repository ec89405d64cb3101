"""One set of labels, in each shape and format that a team might have it in."""

import io
import json
import zipfile

import pandas as pd
import pytest
from openpyxl import Workbook

from annotation.errors import Refusal
from annotation.files.documents import read_document
from annotation.files.reading import json_stream
from annotation.items.queries import shown_fields
from annotation.models import Ruling
from annotation.rubrics.schema import Rubric
from tests.support.making import bring, load, make_project, report, source, stored
from tests.support.samples import json_lines
from tests.support.workbooks import workbook

LONG = [
    {"item": "007", "criterion": "accuracy", "rater": "ana", "label": 2},
    {"item": "007", "criterion": "accuracy", "rater": "ben", "label": 0},
    {"item": "007", "criterion": "polite", "rater": "ana", "label": "No"},
    {"item": "007", "criterion": "polite", "rater": "ben", "label": "Yes"},
    {"item": "1e3", "criterion": "accuracy", "rater": "ana", "label": 1},
    {"item": "1e3", "criterion": "polite", "rater": "ben", "label": "No"},
]
EXPECTED = sorted(tuple(map(str, row.values())) for row in LONG)
WIDE = [["007", 2, 0, "No", "Yes"], ["1e3", 1, None, None, "No"]]
BY_RATER = {"ana": [["007", 2, "No"], ["1e3", 1, None]], "ben": [["007", 0, "Yes"], ["1e3", None, "No"]]}


def wide(*names):
    return pd.DataFrame(WIDE, columns=["id", *names])


FRAME, PEOPLE = pd.DataFrame(LONG).astype(str), {"people": "ana,ben"}
JOINED = wide("accuracy_ana", "accuracy_ben", "polite_ana", "polite_ben")
SHAPES = {
    "csv with pandas' index": (FRAME.to_csv(), {}),
    "tsv": (FRAME.to_csv(sep="\t", index=False), {}),
    "json array": (json.dumps(LONG, indent=2), {}),
    "json under a key": (json.dumps({"count": 6, "labels": LONG}), {}),
    "parquet": (FRAME.set_axis(list("abcdef")).to_parquet(), {}),
    "excel": (workbook(Notes=[["Read me"]], Labels=[["Q3"], [], list(LONG[0]), *(list(x.values()) for x in LONG)]), {}),
    "shift_jis": (FRAME.assign(備考="回答").to_csv(index=False).encode("shift_jis"), {"encoding": "shift_jis"}),
    "other names": (
        FRAME.set_axis(["ticket", "aspect", "who", "score"], axis=1).to_csv(index=False),
        {"id": "ticket", "column": ["criterion=aspect", "rater=who", "label=score"]},
    ),
    "wide, with gaps as floats": (JOINED.to_csv(index=False), PEOPLE),
    "wide, with decimal commas": (JOINED.to_csv(index=False, sep=";", decimal=","), PEOPLE),
    "wide parquet": (JOINED.to_parquet(), PEOPLE),
    "wide, rater first": (
        wide("Ana (accuracy)", "Ben (accuracy)", "Ana (Polite)", "Ben (Polite)").to_json(orient="records"),
        PEOPLE,
    ),
    "a merged header": (
        workbook(Q3=[["id", "accuracy", None, "polite", None], [None, "ana", "ben", "ana", "ben"], *WIDE]),
        PEOPLE,
    ),
    "a row for each rater": (
        json_lines(
            dict(zip(["rater", "id", "accuracy", "polite"], [k, *x], strict=True))
            for k in BY_RATER
            for x in BY_RATER[k]
        ),
        {},
    ),
    "a sheet for each rater": (
        workbook(**{name: [["id", "accuracy", "polite"], *rows] for name, rows in BY_RATER.items()}),
        {"column": ["rater=sheet"]},
    ),
}


@pytest.mark.once
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_labels_and_can_be_repeated(project, shape):
    content, options = SHAPES[shape]
    load(project, labels=content, **options)
    assert "Imported 0 labels" in load(project, labels=content, **options)
    assert stored(project) == EXPECTED


SHEET = "chat,answer,model,ana,ben,gpt,final\n007,Yes,m1,2,0,2,2\n008,No,m2,1.0,N/A,,\n"
ROLES = {"id": "chat", "people": "ana,ben", "judges": "gpt", "final": "final", "criterion": ["accuracy"]}


def test_one_sheet_brings_items_people_judges_and_rulings(project):
    bring(project, source(SHEET), **ROLES, metadata="model", read_as=["N/A=(not applicable)"])
    assert [x[2:] for x in stored(project)] == [
        *[("ana", "2"), ("ben", "0"), ("gpt", "2")],
        *[("ana", "1"), ("ben", "not_applicable")],
    ]
    assert (shown_fields(project), report(project)["accuracy"]["humans"]["raters"]) == (["answer"], 2)
    assert [(x.item.key, x.level, x.by) for x in Ruling.objects.all()] == [("007", 2, "An imported file")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (ROLES, "row 3, column “ben”: “N/A” is not a level of accuracy.*to be read as"),
        (ROLES | {"criterion": []}, "Say which of these the labels are on: accuracy, polite"),
        (ROLES | {"judges": "gtp", "read_as": ["N/A=(missing)"]}, "neither a column nor a rater named “gtp”"),
        ({"id": "chat"}, "add: --people ana,ben --judges gpt --final final"),
        ({}, "add: --id chat --people ana,ben .* --metadata model"),
        (ROLES | {"encoding": "klingon"}, "an encoding named “klingon”"),
    ],
)
def test_a_sheet_that_leaves_doubt_is_refused_with_its_cause(project, options, message):
    with pytest.raises(Refusal, match=message):
        bring(project, source(SHEET), **options)
    assert not project.items.exists()


def test_a_dry_run_says_what_would_happen_and_stores_nothing(project):
    assert "Imported 6 labels" in load(project, labels=json_lines(LONG), dry_run=True)
    assert (project.items.count(), project.raters.count(), project.events.filter(kind="import").count()) == (0, 0, 0)


@pytest.mark.once
@pytest.mark.parametrize("quote", ["", '"'])
@pytest.mark.parametrize("as_file", ["to_csv", "to_parquet", "to_json"])
def test_words_that_look_like_gaps_or_booleans_stay_labels(db, quote, as_file):
    words = ["No", "None", "N/A", "off", "null", "NaN"]
    levels = ", ".join(f"{{label: {quote}{word}{quote}}}" for word in words)
    project = make_project(rubric=f"criteria: [{{key: k, scale: nominal, levels: [{levels}]}}]")
    frame = pd.DataFrame({"item": range(len(words)), "rater": "a", "label": words})
    load(project, labels=getattr(frame, as_file)(**{"orient": "records"} if as_file == "to_json" else {}))
    assert [label for *_, label in stored(project)] == words


def test_excel_keeps_an_id_as_it_is_shown(project):
    book, file = Workbook(), io.BytesIO()
    for row in [["id", "answer"], [7, "x"], [12345678901, "y"]]:
        book.active.append(row)
    book.active["A2"].number_format = "000"
    book.save(file)
    load(project, items=file.getvalue())
    assert {item.key for item in project.items.all()} == {"007", "12345678901"}


def test_a_workbook_that_unpacks_past_the_limit_is_refused_unread(project, monkeypatch):
    monkeypatch.setattr("annotation.files.reading.excel.LIMIT_MB", 1)
    file = io.BytesIO(workbook(Q3=[["id"], [1]]))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 1_000_000)
    with pytest.raises(Refusal, match="unpacked, the workbook is larger than the limit"):
        load(project, items=file.getvalue())


def test_a_text_that_a_file_repeats_counts_towards_the_limit_each_time(project, monkeypatch):
    for reader in ("excel", "parquet"):
        monkeypatch.setattr(f"annotation.files.reading.{reader}.LIMIT_MB", 1)
    frame = pd.DataFrame({"id": range(100), "answer": "x" * 20_000})
    for content in (frame.to_parquet(), workbook(Q3=[list(frame), *frame.to_numpy().tolist()])):
        with pytest.raises(Refusal, match="the limit of 1 MB"):
            load(project, items=content)


def test_a_name_is_one_rater_however_its_accent_and_spaces_were_typed(project):
    load(project, labels="item,criterion,rater,label\n1,polite,Zoë Ng,No\n2,polite,zoe\u0308\xa0 ng,No")
    assert [rater for _, _, rater, _ in stored(project)] == ["Zoë Ng"] * 2


@pytest.mark.once
@pytest.mark.parametrize("block", [1, 7, 100])
def test_json_reads_the_same_wherever_its_blocks_end(project, monkeypatch, block):
    monkeypatch.setattr(json_stream, "BLOCK", block)
    rows = [{"id": str(n), "text": '🙂"\\' * n, "n": [1234567.5e-3 * n, True, None, {"k": -n}]} for n in range(1, 40)]
    load(project, items=json.dumps(rows, indent=1))
    assert [{"id": item.key} | item.values for item in project.items.order_by("pk")] == rows


def test_a_late_accent_in_windows_1252_is_still_found(project):
    rows = "".join(f"{n},{'x' * 1000}\n" for n in range(300))
    load(project, items=f"id,answer\n{rows}last,déjà".encode("cp1252"))
    assert project.items.get(key="last").values == {"answer": "déjà"}


@pytest.mark.parametrize(
    ("encoding", "text"), [("cp1251", "Это неверный ответ"), ("shift_jis", "この回答は正しくない")]
)
def test_another_scripts_encoding_is_refused_until_it_is_named(project, encoding, text):
    items = f"id,answer\n1,{text}".encode(encoding)
    with pytest.raises(Refusal, match=r"line 2: .* name its encoding"):
        load(project, items=items)
    load(project, items=items, encoding=encoding)
    assert project.items.get().values == {"answer": text}


def test_after_a_megabyte_of_ascii_utf_8_is_read_and_anything_else_is_refused_by_its_line(project):
    items = "id,answer\n" + "".join(f"{n},{'x' * 100_000}\n" for n in range(11)) + "last,déjà"
    with pytest.raises(Refusal, match=r"line 13: .* name its encoding"):
        load(project, items=items.encode("cp1252"))
    load(project, items=items)
    assert project.items.get(key="last").values == {"answer": "déjà"}


@pytest.mark.once
def test_the_commands_propose_a_rubric_and_take_the_mapping(installation):
    sheet = installation.write("q3.csv", SHEET)
    mapping = ["--id", "chat", "--people", "ana,ben", "--judges", "gpt", "--final", "final"]
    proposed = installation.run("rubric", "propose", sheet, *mapping)
    [criterion] = read_document(source(proposed.stdout), Rubric).criteria
    assert (criterion.scale, [x.label for x in criterion.levels]) == ("ordinal", ["0", "1", "2"])
    assert "“N/A”" in proposed.stderr
    installation.run("project", "create", "q3", "--rubric", installation.write("rubric.yaml", proposed.stdout))
    command = ["import", "q3", sheet, *mapping, "--metadata", "model", "--read-as", "N/A=(missing)"]
    for extra in (["--dry-run"], []):
        assert "Imported 4 labels by 2 human raters and 1 judge" in installation.run(*command, *extra).stderr
