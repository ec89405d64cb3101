"""What is not needed is not loaded."""

import sys
from contextlib import closing

import psutil
import pytest

from tests.support.installation import Installation, Visitor, eventually
from tests.support.samples import RUBRIC, answer_form, items_file
from tests.support.workload import LABELS, PASSWORD, prepare, query

HEAVY = {"numpy", "scipy", "sklearn", "openai", "anthropic"}


@pytest.fixture
def site(tmp_path):
    with closing(Installation(tmp_path, scaled_out=False)) as made:
        yield made


def test_commands_without_statistics_or_a_model_load_neither_numpy_nor_an_sdk(site):
    site.env["PYTHONPROFILEIMPORTTIME"], write = "1", site.write
    log = site.run_all(
        ["project", "create", "desk", "--rubric", write("rubric.yaml", RUBRIC)],
        ["import", "desk", "--items", write("items.jsonl", items_file(3))],
        ["import", "desk", "--labels", write("labels.csv", "item,criterion,rater,label\nq0,accuracy,a,1")],
        ["user", "add", "lead", "--project", "desk", "--role", "lead"],
        ["token", "add", "lead", "t"],
        ["round", "open", "desk", "Gold", "--items", 2, "--overlap", 1],
        ["connection", "add", "c", "--provider", "openai", "--base-url", "http://127.0.0.1:9"],
        ["judge", "add", "desk", write("j.yaml", "{name: j, connection: c, model: m, criteria: accuracy}")],
        ["export", "desk", "--items", "out.csv", "--labels", "out.jsonl", "--project", "desk.zip"],
        ["import", "again", "--project", "desk.zip"],
        ["backup", "backup.zip"],
    ).stderr
    assert {line.split("|")[-1].strip() for line in log.splitlines()} & {"django", *HEAVY} == {"django"}


def test_a_server_that_only_annotators_use_has_neither_numpy_nor_a_worker_until_there_is_a_job(site, model):
    prepare(site, model, items=2, annotators=1, overlap=1)
    server = site.serve()
    annotator, parent = Visitor(server.url).sign_in("a0", PASSWORD), psutil.Process(server.pid)
    page = annotator.get("/p/desk/label/").text
    assert "1 of 2 done" in annotator.send_form("/p/desk/label/", answer_form(page, 1, 1, reason="So.")).text
    before = parent.children()
    assert not [part for process in [parent, *before] for part in process.memory_maps() if "numpy" in part.path]
    assert site.run("status").stdout.startswith("1 worker,")
    Visitor(server.url).sign_in("lead", PASSWORD).send_form("/p/desk/judges/1/run/")
    eventually(lambda: len(query(site, LABELS)) == 3)
    assert len(parent.children()) == len(before) + 1
    assert query(site, "SELECT count(*) FROM annotation_heartbeat") == [(1,)]


def test_a_worker_with_nothing_to_do_ends_and_comes_back_for_the_next_job(site, model):
    prepare(site, model, items=2)
    quick = "from anchorline import cli, embedded; embedded.REST_AFTER_SECONDS = 0.5; cli.main()"
    site.command = [sys.executable, "-c", quick]
    server = site.serve()
    lead, parent = Visitor(server.url).sign_in("lead", PASSWORD), psutil.Process(server.pid)
    resting = len(parent.children())
    for judge in (1, 2):
        lead.send_form(f"/p/desk/judges/{judge}/run/")
        eventually(lambda judge=judge: len(query(site, LABELS)) == 2 * judge)
        eventually(lambda: len(parent.children()) == resting)
    eventually(lambda: query(site, "SELECT count(*) FROM annotation_heartbeat") == [(1,)])
