"""Backups, restores and upgrades."""

import json
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest
from django.db import connection, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from anchorline.backups import writing
from anchorline.backups.restoring import restore_backup
from anchorline.backups.writing import write_backup
from annotation.errors import Refusal
from annotation.models import Project
from judges.connections.actions import save_connection
from tests.support import services
from tests.support.installation import Installation, Visitor, eventually
from tests.support.making import load, make_project, stored
from tests.support.samples import RUBRIC, json_lines, labels_file
from tests.support.tables import all_rows, fill_every_table
from tests.support.workload import LABELS, PASSWORD, Workload, prepare, query

MANAGE = Path(__file__).parents[2] / "manage.py"


@pytest.fixture
def project(transactional_db):
    made = make_project()
    load(made, labels=labels_file(ann="012"))
    return made


@pytest.fixture
def path(tmp_path):
    return tmp_path / "backup.zip"


def restore(path):
    said = []
    restore_backup(path, replace=True, say=said.append)
    return said


def contents(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_every_row_comes_back_but_for_keys_links_and_sign_ins(project, lead, model, path):
    load(project, items=json_lines([{"id": "007", "text": "a\tb\\N\r\n\u2028 退款 🙂", "more": {"n": [1.5, None]}}]))
    fill_every_table(project)
    key = save_connection(name="local", provider="openai", base_url=model.url, key="sk-very-secret").encrypted_key
    project.runs.update(state="finished")
    expected = all_rows()
    write_backup(path)
    assert path.stat().st_mode & 0o077 == 0
    assert not [secret for secret in (key, "very-secret", lead.session.session_key) if secret in str(contents(path))]
    make_project("later")
    restore(path)
    for table in ["django_session", "annotation_link", "annotation_token", "annotation_heartbeat"]:
        expected[table] = []
    for table, column in [("judges_connection", "encrypted_key"), ("annotation_job", "holder")]:
        expected[table] = [row | {column: ""} for row in expected[table]]
    assert all_rows() == expected
    load(make_project("next"), labels=labels_file(ann="012"))  # New rows get ids that are free.


def test_a_backup_is_of_one_moment_and_keeps_no_writer_waiting(project, path, monkeypatch):
    def write(slug):
        with closing(connection):
            load(make_project(slug), labels=labels_file(ann="0"))

    def lines_after_a_write(model, lines=writing._lines):
        with ThreadPoolExecutor(1) as other:
            other.submit(write, model._meta.db_table).result(timeout=10)
        return lines(model)

    with monkeypatch.context() as patch:
        patch.setattr(writing, "_lines", lines_after_a_write)
        write_backup(path)
    assert Project.objects.count() > 20
    restore(path)
    assert (Project.objects.get().slug, len(stored(project))) == ("desk", 3)


def test_a_restore_replaces_nothing_unless_told_to_and_then_keeps_a_copy(project, path):
    write_backup(path)
    make_project("later")
    with pytest.raises(Refusal, match="not empty"):
        restore_backup(path, replace=False, say=print)
    (said,) = restore(path)
    assert Project.objects.count() == 1
    restore(Path(re.search(r"is in (.+)\.", said)[1]))
    assert Project.objects.count() == 2


@pytest.mark.parametrize(
    ("member", "change", "message"),
    [
        (None, None, "is damaged, or is not"),
        ("manifest.json", lambda text: text.replace(b"0001_initial", b"0900_later", 1), "newer release"),
        ("manifest.json", lambda text: text.replace(b'"slug"', b'"slug; --"'), "not those of any release"),
        ("tables/annotation_item.jsonl", lambda text: text.split(b"\n", 1)[1], "has 2 rows, and should have 3"),
        (
            "tables/annotation_item.jsonl",
            lambda text: text.replace(b"]\n", b",1]\n", 1),
            "annotation_item.jsonl, row 1",
        ),
        ("tables/annotation_item.jsonl", lambda text: text.replace(b"[", b"[9999", 1), "is damaged"),
    ],
)
def test_a_damaged_or_newer_backup_is_refused_and_changes_nothing(member, change, message, project, path):
    write_backup(path)
    if member:
        members = contents(path)
        with ZipFile(path, "w") as archive:
            for name, text in members.items():
                archive.writestr(name, change(text) if name == member else text)
    else:
        path.write_bytes(path.read_bytes()[:-200])
    make_project("later")
    before = all_rows()
    with pytest.raises(Refusal, match=message):
        restore(path)
    assert all_rows() == before


def test_a_backup_takes_the_place_of_a_backup_and_of_no_other_file(project, path):
    write_backup(path)
    write_backup(path)
    path.write_text("Someone's labels")
    with pytest.raises(Refusal, match="is not a backup"):
        write_backup(path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["Someone's labels"]


def test_a_backup_of_another_installation_is_not_overwritten(project, path):
    write_backup(path)
    before = path.read_bytes()
    with transaction.atomic():
        MigrationRecorder(connection).migration_qs.update(applied=timezone.now())  # as in one that was made later
        with pytest.raises(Refusal, match="another installation"):
            write_backup(path)
        transaction.set_rollback(True)
    assert path.read_bytes() == before


def test_a_backup_that_is_told_to_stop_leaves_no_file(project, path, monkeypatch):
    monkeypatch.setattr(writing, "_lines", lambda model: os.kill(os.getpid(), signal.SIGTERM))
    with pytest.raises(SystemExit):
        write_backup(path)
    assert list(path.parent.iterdir()) == []


@pytest.mark.once
def test_nothing_is_not_backed_up_and_the_compose_recipe_restores_over_a_damaged_database(project, path):
    write_backup(path)
    here, database = Installation(path.parent, scaled_out=False), path.parent / "home/anchorline.sqlite3"
    assert "nothing to back up" in here.run("backup", path, ok=False).stderr
    assert not database.exists()
    database.write_bytes(damaged := b"not a database" * 500)
    assert "database file is damaged" in here.run("status", ok=False).stderr
    recipe = re.search(r"sh -c '(.+)' < monday.zip", (MANAGE.parent / "docs/backups.md").read_text())[1]
    env = here.env | {"PATH": f"{Path(sys.executable).parent}:{os.defpath}", "TMPDIR": str(path.parent)}
    subprocess.run(["sh", "-c", recipe], input=path.read_bytes(), env=env, check=True)
    assert len(query(here, LABELS)) == 3
    assert [file.read_bytes() for file in database.parent.glob("backups/damaged-*/*.sqlite3")] == [damaged]


@pytest.mark.skipif(not (services.POSTGRES_URL and services.REDIS_URL), reason="Needs PostgreSQL and Redis.")
def test_a_backup_of_a_busy_server_restores_into_the_other_database_where_the_run_waits_to_be_resumed(
    installation, model, path, tmp_path_factory, request
):
    prepare(installation, model, items=60, annotators=2)
    work = Workload(installation, model, installation.serve().url, items=60)
    work.start_run("j")
    work.resumes()
    before = set(query(installation, LABELS))
    installation.run("backup", path)
    assert "Stop it first" in installation.run("restore", path, "--replace", ok=False).stderr
    work.finish()
    assert work.failures() == []

    other = Installation(tmp_path_factory.mktemp("other"), scaled_out=not installation.scaled_out)
    request.addfinalizer(other.close)
    assert re.search("(?s)Stopped 1 judge run.*1 project, 3 accounts", other.run("restore", path).stderr)
    assert before <= set(query(other, LABELS)) < set(query(installation, LABELS))
    url = other.serve(worker=False).url
    assert "Stop it first" in other.run("restore", path, "--replace", ok=False).stderr
    if other.scaled_out:
        other.start("worker")
    lead = Visitor(url).sign_in("lead", PASSWORD)
    page = lead.get(work.runs["j"].path).text
    assert "was restored while this was under way" in page
    lead.send_form(re.search(r'action="([^"]+/runs/[^"]+)"', page)[1], {"resume": ""})
    eventually(lambda: "Finished" in lead.get(work.runs["j"].path).text)
    verdicts = [row for row in query(other, LABELS) if row[1] == "j"]
    assert sorted(verdicts) == sorted((f"q{n}", "j", n % 3) for n in range(60))


def test_an_upgrade_keeps_a_copy_that_restores_and_a_newer_database_is_refused(installation, path):
    def manage(*args):
        subprocess.run([sys.executable, MANAGE, *args], env=installation.env, check=True, capture_output=True)

    installation.run("project", "create", "desk", "--rubric", installation.write("rubric.yaml", RUBRIC))
    installation.run("import", "desk", "--labels", installation.write("labels.csv", labels_file(ann="012")))
    labels = query(installation, LABELS)
    manage("migrate", "metrics", "zero")  # as a release before those tables would have left it
    if installation.scaled_out:
        manage("shell", "-c", f"import anchorline.backups.writing as w; w.write_backup(w.Path({str(path)!r}))")
    else:
        path = re.search(r"Upgrading .* it is in (.+)\.", installation.run("report", "desk").stderr)[1]
    assert "metrics" not in dict(json.loads(contents(path)["manifest.json"])["migrations"])
    installation.run("restore", path, "--replace")
    assert query(installation, LABELS) == labels
    assert query(installation, "SELECT name FROM django_migrations WHERE app = 'metrics'") != []

    query(installation, "INSERT INTO django_migrations (app, name, applied) VALUES ('judges', '0900_x', '2030-01-01')")
    for command in (["serve", "--port", "0"], ["report", "desk"]):
        assert "comes from a newer release" in installation.run(*command, ok=False).stderr
