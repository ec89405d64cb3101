"""What real spreadsheets hold beside their labels. None of it may be lost, or taken for a label, unawares."""

import io
import json

import pytest
from openpyxl import load_workbook

from annotation.errors import Refusal
from annotation.files.importing.guess import guess_mapping
from annotation.files.importing.mapping import Reading
from annotation.files.importing.preview import preview
from annotation.items.queries import shown_fields
from annotation.models import Annotation
from tests.support.making import bring, source, stored
from tests.support.workbooks import workbook

pytestmark = pytest.mark.once
WIDE = {"people": "ana,ben", "criterion": ["accuracy"]}
HEADER = ["id", "answer", "ana", "ben"]


def month(name, *more, size=2):
    return [[*HEADER, *more], *([f"{name}{n}", f"Reply {name} {n}", n % 3, 1, *more] for n in range(size))]


def roles(content):
    return {name: x.role for name, x in guess_mapping(preview(source(content), Reading()), None).columns.items()}


def test_sheets_of_one_table_are_read_together_though_one_has_another_column(project):
    book = workbook(Jul=month("jul"), Aug=month("aug"), Sep=month("sep", "comment"), Help=[["Read me"], ["Be fair"]])
    notes = bring(project, source(book), **WIDE, metadata="comment")
    assert (project.items.count(), len(stored(project)), shown_fields(project)) == (6, 12, ["answer"])
    assert "the sheets “Jul”, “Aug”, “Sep” of" in notes
    assert "Not read, for having other columns: the sheets “Help”" in notes
    assert roles(book).items() >= {"sheet": "metadata", "ana": "human", "ben": "human"}.items()


def test_a_sheet_for_each_rater_may_have_notes_on_only_one(project):
    book = workbook(ana=[["id", "accuracy"], ["a", 2]], cy=[["id", "accuracy", "notes"], ["a", 1, "Thin."]])
    bring(project, source(book), column=["rater=sheet"])
    assert sorted(Annotation.objects.values_list("rater__name", "rationale")) == [("ana", ""), ("cy", "Thin.")]
    assert roles(workbook(ana=month("q", size=201), cy=month("q")))["sheet"] == "rater"


def test_sheets_that_may_not_be_one_table_are_refused_until_they_are_named(project):
    book = workbook(Jul=month("jul", "topic"), Aug=month("aug", "comment"))
    with pytest.raises(Refusal, match=r"“Jul” and “Aug” may or may not be one table.*“comment”, “topic”"):
        bring(project, source(book), **WIDE)
    bring(project, source(book), **WIDE, sheet="jul, Aug")
    assert project.items.count() == 4


def test_a_formula_with_no_saved_value_is_refused_but_a_blank_cell_with_a_style_is_a_gap(project):
    with pytest.raises(Refusal, match="row 3, column “ben”: its formula has no saved value"):
        bring(project, source(workbook(Q3=[HEADER, ["a", "x", 1, 1], ["b", "y", 2, "=C3"]])), **WIDE)
    book = load_workbook(io.BytesIO(workbook(Q3=[HEADER, ["a", "x", 1]])))
    book.active["D2"].number_format = "0.0"
    book.save(file := io.BytesIO())
    bring(project, source(file.getvalue()), **WIDE)
    assert stored(project) == [("a", "accuracy", "ana", "1")]


def test_an_average_is_no_rater_and_a_total_is_no_item(project):
    sheet = "id,answer,ana,ben,Average\n1,x,2,2,2\n2,y,1,1,1\nTotal,,1.5,1.5,1.5\n"
    assert roles(sheet)["Average"] == "metadata"
    assert "as totals" in bring(project, source(sheet), **WIDE)
    assert project.items.count() == 2
    with pytest.raises(Refusal, match="row 3: “mean” looks like a row of totals"):
        bring(project, source("id,ana,ben\nkind,2,2\nmean,0,0\n"), **WIDE)


def test_a_raters_notes_are_their_reasons_and_are_not_shown(project):
    sheet = "id,answer,ana,ben,Ana’s notes,ben_comment\na,x,2,1,Fine.,Thin.\n"
    bring(project, source(sheet), **WIDE)
    assert shown_fields(project) == ["answer"]
    assert sorted(Annotation.objects.values_list("rater__name", "rationale")) == [("ana", "Fine."), ("ben", "Thin.")]
    with pytest.raises(Refusal, match="would give the reasons of “ben”"):
        bring(project, source(sheet.replace("Ana’s", "Ben")), **WIDE)


@pytest.mark.parametrize("name", ["id", "Ticket"])
def test_a_title_that_starts_with_item_is_no_header(name):
    found = preview(source(f"Item,Help desk\nOwner,Zoe\n\n{name},ana,ben\na,2,1\nb,1,1\n"), Reading())
    assert found.columns == {name: ["a", "b"], "ana": ["2", "1"], "ben": ["1", "1"]}


def test_a_final_answer_that_does_not_apply_is_counted(project):
    sheet = source("id,ana,ben,final\na,2,1,2\nb,1,1,N/A\n")
    notes = bring(project, sheet, **WIDE, final="final", read_as=["N/A=(not applicable)"])
    assert "because the final answer is no level: 1 label." in notes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('annotation_id,annotator,id,lead_time,tone\n1,41,7,4.1,"[{""rating"":5}]"\n', "Export the project as JSON"),
        (json.dumps([{"id": 1, "data": {}, "annotations": [{"completed_by": None}] * 2}]), "2 annotations have no"),
    ],
)
def test_a_label_studio_file_that_leaves_doubt_is_refused(project, content, message):
    with pytest.raises(Refusal, match=message):
        bring(project, source(content))
