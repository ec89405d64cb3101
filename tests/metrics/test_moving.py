"""A whole project, moved as an archive."""

import io
from zipfile import ZipFile

import pytest
from django.apps import apps

from annotation.errors import Refusal
from annotation.models import Project, User
from annotation.rounds.relabelling import open_relabelling, outdated_criteria
from judges.runs.actions import start_run
from metrics.transfer.layout import STAY_BEHIND, paths_to_project
from metrics.transfer.packing import pack_project
from metrics.transfer.tables import TABLES
from metrics.transfer.unpacking import unpack_project
from tests.support import services
from tests.support.installation import Installation
from tests.support.making import edit_rubric, exported, load, make_project, report, rule, start_round
from tests.support.samples import RUBRIC, answer_form, items_file, labels_file

OF_THE_SITE = {
    "User",
    "User_groups",
    "User_user_permissions",
    "Heartbeat",
    "UploadPart",
    "Token",
    "Connection",
    "Share",
}


def packed(project):
    pack_project(project=project, file=(file := io.BytesIO()), actor=None)
    return file


def unpacked(file, slug="moved", same_accounts=False, **options):
    return " ".join(unpack_project(slug=slug, name="desk.zip", file=file, same_accounts=same_accounts, **options))


def test_every_model_moves_or_is_known_not_to():
    ours = [
        x
        for x in apps.get_models(include_auto_created=True)
        if x._meta.app_label in ("annotation", "judges", "metrics")
    ]
    assert {x.__name__ for x in ours if x not in paths_to_project() and x not in STAY_BEHIND} <= OF_THE_SITE


@pytest.fixture
def busy(db, member):
    """Its ids start from no round number, and an annotator is in the middle of an item."""
    load(make_project("earlier"), labels=labels_file(a="012"))
    project = make_project()
    lead, annotator = member(project, "lead"), member(project, "annotator")
    load(
        project,
        items=items_file(45, system="x"),
        labels=labels_file(a="012" * 15, b="011" * 15, judge="0!2" * 15),
        metadata="system",
    )
    edit_rubric(project, RUBRIC.replace("misleading", "false"), accuracy=True)
    rule(project, lead, "q2", 0)
    start_round(project, 3, 1, criteria=["accuracy"])
    page = annotator.post("/p/desk/label/", answer_form(annotator.get("/p/desk/label/").text, 1))
    annotator.post("/p/desk/label/draft/", answer_form(page.text, 2, reason="Half a thought") | {"revision": 5})
    return project, annotator


def test_a_run_under_way_arrives_stopped(project, add_judge):
    load(project, items=items_file(2))
    start_run(judge=add_judge(project), actor=None)
    unpacked(packed(project))
    run = Project.objects.get(slug="moved").runs.get()
    assert (run.state, "was moved" in run.message, run.project.jobs.count()) == ("stopped", True, 0)


def test_a_moved_project_has_the_same_report_and_its_work_goes_on(busy):
    project, annotator = busy
    unpacked(packed(project), same_accounts=True)
    moved = Project.objects.get(slug="moved")
    assert report(moved) == report(project)
    assert [exported(moved, table) for table in TABLES] == [exported(project, table) for table in TABLES]
    assert not moved.fields.get(name="system").shown
    page = annotator.get("/p/moved/label/").text
    assert ("Half a thought" in page, "Rude." in page) == (True, False)
    annotator.post("/p/moved/label/", answer_form(page, 2))
    assert (moved.rounds.get().done, project.rounds.get().done) == (2, 1)
    load(moved, items='{"id": "new", "answer": "x"}')


def test_a_relabelling_under_way_is_not_asked_for_again_after_a_move(busy):
    project, _ = busy
    edit_rubric(project, RUBRIC.replace("misleading", "harmful"), accuracy=False)
    assert outdated_criteria(project)
    open_relabelling(project=project, actor=None)
    unpacked(packed(project))
    assert outdated_criteria(Project.objects.get(slug="moved")) == outdated_criteria(project) == {}


def test_a_namesake_is_not_let_in_unasked(busy):
    project, annotator = busy
    assert "Made the account annotator.2, because this installation has another" in unpacked(packed(project))
    assert annotator.get("/p/moved/label/").status_code == 404
    assert not User.objects.get(username="annotator.2").has_usable_password()


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("annotation.item.jsonl", lambda data: data.split(b"\n", 1)[1], "damaged"),
        ("annotation.annotation.jsonl", lambda data: data.replace(b"[1,", b"[999,", 1), "damaged"),
        ("annotation.ruling.jsonl", lambda data: b"[]\n", "damaged"),
        ("project.json", lambda data: data.replace(b'"rationale"', b'"reason"'), "whose tables differ"),
    ],
)
def test_a_damaged_archive_changes_nothing(busy, name, change, message):
    with ZipFile(packed(busy[0])) as whole, ZipFile(file := io.BytesIO(), "w") as damaged:
        for member in whole.namelist():
            damaged.writestr(member, change(whole.read(member)) if member == name else whole.read(member))
    with pytest.raises(Refusal, match=message):
        unpacked(file)
    assert (Project.objects.count(), User.objects.count()) == (2, 2)


def test_neither_a_dry_run_nor_a_name_that_is_taken_changes_anything(busy):
    assert "Items: 45" in unpacked(packed(busy[0]), dry_run=True)
    with pytest.raises(Refusal, match="already exists"):
        unpacked(packed(busy[0]), slug="earlier")
    assert (Project.objects.count(), User.objects.count()) == (2, 2)


@pytest.mark.skipif(not services.POSTGRES_URL, reason="Set ANCHORLINE_TEST_POSTGRES_URL.")
def test_the_demo_goes_from_sqlite_to_postgresql_and_back_with_an_identical_report(tmp_path):
    here, there = Installation(tmp_path, scaled_out=False), Installation(tmp_path, scaled_out=True)
    try:
        here.build_demo()
        first = here.report("demo")
        here.run("export", "demo", "--project", "out.zip")
        assert "needs its address and key" in there.run("import", "there", "--project", "out.zip").stderr
        assert there.report("there") == first
        there.run("export", "there", "--project", "back.zip", "--evidence", "evidence.zip")
        here.run("import", "back", "--project", "back.zip")
        assert here.report("back") == first
        assert "Verified" in here.run("verify", "evidence.zip").stdout
        assert b"! Detected" in ZipFile(tmp_path / "evidence.zip").read("report.html"), "The demo's audit is in it."
    finally:
        there.close()
