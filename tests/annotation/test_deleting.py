from pathlib import Path

import pytest
from django.conf import settings
from django.db import connection

from annotation.jobs.queue import LeaseLost, enqueue, work_on
from annotation.models import Event, Job, Project
from annotation.projects.deleting import delete_project
from tests.support.making import load, make_project, stored
from tests.support.samples import items_file, labels_file
from tests.support.tables import all_rows, fill_every_table

OF_THE_SITE = {
    "annotation_token",
    "annotation_user",
    "annotation_heartbeat",
    "judges_connection",
    "judges_share",
    "django_session",
}


def test_deleting_asks_for_the_name(project, lead):
    load(project, labels=labels_file(ann="012"))
    assert "3 items and 3 labels" in lead.get("/p/desk/settings/delete/").text
    assert "Nothing was deleted" in lead.post("/p/desk/settings/delete/", {"typed_name": "Desk"}).text
    assert len(stored(project)) == 3
    assert "Deleted the project desk" in lead.post("/p/desk/settings/delete/", {"typed_name": "desk"}, follow=True).text
    assert not Project.objects.exists()
    assert list(Event.objects.values_list("actor", "detail")) == [(lead.user.pk, "Deleted the project desk.")]


def test_deleting_leaves_no_row_in_any_table_and_takes_none_of_another_project(db):
    fill_every_table(make_project("kept"))
    before = all_rows()
    fill_every_table(project := make_project())
    delete_project(project=project, typed_name="desk", actor=None)
    connection.check_constraints()
    after = all_rows()
    assert after["annotation_event"].pop()["detail"] == "Deleted the project desk."
    assert {table for table in after if after[table] != before[table]} - OF_THE_SITE == set()


def test_no_file_holds_a_deleted_projects_text(transactional_db, project):
    def files_with(text):
        return [path.name for path in Path(settings.HOME).rglob("*") if path.is_file() and text in path.read_bytes()]

    load(project, items=items_file(50, note="A confidential remark. " * 300))
    assert bool(files_with(b"confidential remark")) == (connection.vendor == "sqlite")
    delete_project(project=project, typed_name="desk", actor=None)
    assert files_with(b"confidential remark") == []


def deletes_its_project(project_id, lease):
    delete_project(project=Project.objects.get(pk=project_id), typed_name="desk", actor=None)
    with pytest.raises(LeaseLost):
        lease.renew()
    return False


def test_a_job_under_way_can_store_nothing_in_a_deleted_project(project, monkeypatch):
    monkeypatch.setattr("annotation.jobs.queue.import_string", lambda name: deletes_its_project)
    work_on(enqueue("any", project.pk, project=project).pk)
    assert (Job.objects.count(), Project.objects.count()) == (0, 0)
