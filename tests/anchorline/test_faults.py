"""Real processes, broken in the middle of labelling and of a judge run.

Each test ends with every confirmed answer stored once and one verdict for each item, and nobody restarts the work.
"""

import re
import sqlite3
import threading
import time
from contextlib import ExitStack, closing

import psutil
import psycopg
import pytest

from tests.support.installation import Installation, eventually, is_down
from tests.support.model_server import ModelServer, Reply
from tests.support.servers import Postgres, Redis, fill, small_disk
from tests.support.workload import RESUMES_WITHIN, Workload, prepare, query

ITEMS, IMPORTED = 200, 5000
# An import's line in the log comes after its rows. This keeps it there, with them written and not committed.
HOLD_AN_IMPORT = """
CREATE TRIGGER hold BEFORE INSERT ON annotation_event WHEN NEW.kind = 'import' BEGIN
SELECT count(*) FROM (WITH RECURSIVE ever(n) AS (SELECT 1 UNION ALL SELECT n FROM ever) SELECT n FROM ever); END
"""


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


@pytest.fixture
def embedded(tmp_path, stack):
    return stack.enter_context(closing(Installation(tmp_path, scaled_out=False)))


@pytest.fixture
def scaled(tmp_path, stack):
    postgres, redis = stack.enter_context(closing(Postgres())), stack.enter_context(closing(Redis()))
    made = Installation(tmp_path, scaled_out=True, postgres_url=postgres.url, redis_url=redis.url)
    made.postgres, made.redis = postgres, redis
    return stack.enter_context(closing(made))


def at_work(installation, model, **options):
    prepare(installation, model, items=ITEMS, annotators=2, **options)
    server = installation.serve()
    work = Workload(installation, model, server.url, items=ITEMS)
    work.start_run("j")
    work.resumes()
    return server, work


def kill_all(server):
    """As a power cut would: no process of the server gets to notice that another has gone."""
    for process in [psutil.Process(server.pid), *psutil.Process(server.pid).children(recursive=True)]:
        process.kill()
    eventually(lambda: is_down(server.url))


def is_writing(embedded):
    """Whether a transaction holds the database for a whole second."""
    with closing(sqlite3.connect(f"{embedded.env['ANCHORLINE_HOME']}/anchorline.sqlite3", timeout=1)) as connection:
        try:
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
    return False


def test_the_embedded_server_is_killed_while_an_import_stores_its_rows_and_started_again(embedded, model):
    server, work = at_work(embedded, model)
    query(embedded, HOLD_AN_IMPORT)
    page, count = work.start_import(IMPORTED), "SELECT count(*) FROM annotation_item"
    eventually(lambda: is_writing(embedded) and query(embedded, "SELECT progress FROM annotation_upload") == [(1,)])
    kill_all(server)
    eventually(work.failures)
    query(embedded, "DROP TRIGGER hold")
    assert query(embedded, count) == [(ITEMS,)]
    stored, asked, restarted = work.progress()["j"], len(model.requests), time.monotonic()
    embedded.serve(port=work.runs["j"].port)
    assert work.resumes(restarted) < RESUMES_WITHIN
    eventually(lambda: time.sleep(0.3) or f"Imported {IMPORTED:,} items" in work.lead.get(page).text)
    assert query(embedded, count) == [(ITEMS + IMPORTED,)]
    work.finish()
    assert len(model.requests) - asked == ITEMS - stored  # No stored verdict was paid for again.


def test_the_server_replaces_its_killed_children_and_takes_them_along_when_it_is_killed(embedded, model):
    server, work = at_work(embedded, model)
    for child in psutil.Process(server.pid).children():
        if "resource_tracker" not in " ".join(child.cmdline()):
            child.kill()
    assert work.resumes() < RESUMES_WITHIN
    work.finish()
    children = psutil.Process(server.pid).children()
    server.kill()
    eventually(lambda: not any(child.is_running() and child.status() != "zombie" for child in children))


def test_one_of_two_workers_is_killed(scaled, model):
    _, work = at_work(scaled, model)
    holder = scaled.processes[0]
    scaled.start("worker")
    eventually(lambda: scaled.run("status").stdout == "2 workers, 1 under way, 0 waiting.\n")
    holder.kill()
    holder.wait()
    assert work.resumes() < RESUMES_WITHIN
    work.finish()
    assert work.failures() == []


def test_redis_is_emptied_and_restarted(scaled, model):
    _, work = at_work(scaled, model)
    scaled.redis.crash()
    work.resumes()  # Neither labelling nor a run under way needs it.
    work.start_run("k")
    assert "Redis does not answer" in scaled.run("status", ok=False).stderr
    assert work.progress()["k"] == 0
    scaled.redis.start()
    assert work.resumes() < RESUMES_WITHIN
    work.finish()
    assert work.failures() == []


def test_postgresql_is_restarted(scaled, model):
    _, work = at_work(scaled, model)
    scaled.postgres.crash()
    eventually(work.failures)
    page = work.lead.get("/p/desk/", headers={"Accept": "text/html"})
    assert (page.status_code, "The database cannot be reached" in page.text) == (503, True)
    assert work.lead.get("/healthz").status_code == 503
    time.sleep(1)
    scaled.postgres.start()
    assert work.resumes() < RESUMES_WITHIN
    work.finish()
    assert {status for status, _ in work.failures()} == {503}


def test_the_provider_is_down_for_a_while(embedded, model, stack):
    def drop(request):
        raise ConnectionError

    _, work = at_work(embedded, model)
    model.answer = lambda request: Reply("Overloaded", status=503)
    time.sleep(2)
    model.answer = drop
    model.stop()  # New connections are refused.
    time.sleep(5)
    stack.callback((back := ModelServer(model.server_port)).stop)
    back.answer = work.slowly
    assert work.resumes() < RESUMES_WITHIN
    work.finish()
    assert work.failures() == []


def test_the_provider_hangs_and_never_answers_the_calls_under_way(embedded, model, stack):
    _, work = at_work(embedded, model)
    stack.callback((over := threading.Event()).set)
    hung = []
    model.answer = lambda request: hung.append(request) or over.wait(120)
    eventually(lambda: len(hung) == 4)
    time.sleep(1)
    model.answer = work.slowly
    assert work.resumes() < RESUMES_WITHIN
    work.finish()
    assert work.failures() == []


@pytest.mark.mounts
@pytest.mark.parametrize("database", ["embedded", "scaled"])
def test_a_full_disk_says_so_and_corrupts_nothing(database, model, request):
    disk = request.getfixturevalue("stack").enter_context(small_disk(30))
    installation = request.getfixturevalue(database)
    if database == "embedded":
        installation.env["ANCHORLINE_HOME"] = str(disk)
    else:
        (disk / "tables").mkdir()
        disk.chmod(0o755)
        with psycopg.connect(installation.postgres.url, autocommit=True) as connection:
            connection.execute(f"CREATE TABLESPACE small LOCATION '{Postgres.own(disk / 'tables')}'")
            connection.execute(f"ALTER DATABASE {installation.database} SET TABLESPACE small")
    _, work = at_work(installation, model)
    filler = fill(disk)
    assert {status for status, _ in eventually(work.failures)} == {507}
    assert "The disk is full" in work.failures()[0][1]
    more = installation.write("more.csv", "id,answer\n" + "".join(f"n{n},{'word ' * 200}{n}\n" for n in range(3000)))
    assert "The disk is full" in installation.run("import", "desk", "--items", more, ok=False).stderr
    assert re.search("No space left|disk is full", installation.run("backup", disk / "backup.zip", ok=False).stderr)
    assert not list(disk.glob("*backup*"))
    filler.unlink()
    assert work.resumes() < RESUMES_WITHIN
    work.finish()
    assert f"{ITEMS} items" in work.lead.get("/p/desk/items/").text
