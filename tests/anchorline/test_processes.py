"""The server and its workers, as real processes that get crowded and killed."""

import csv
import io
import re
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil
import pytest

from tests.support import services
from tests.support.installation import Installation, Visitor, eventually, is_down
from tests.support.model_server import score
from tests.support.samples import answer_form
from tests.support.workload import PASSWORD, prepare


def exported(lead):
    return list(csv.DictReader(io.StringIO(lead.get("/p/desk/export/labels.csv").content.decode("utf-8-sig"))))


def pause_after(model, calls):
    """Make the model keep later calls waiting until the event is set."""
    go_on = threading.Event()
    model.answer = lambda request: (len(model.requests) <= calls or go_on.wait(60)) and score("1")
    return go_on


def test_twenty_at_once_lose_no_answer_and_give_every_item_exactly_its_overlap(installation, model):
    prepare(installation, model, items=100)
    installation.run("round", "open", "desk", "Gold", "--items", 100, "--overlap", 3)
    server = installation.serve()
    lead = Visitor(server.url).sign_in("lead", PASSWORD)
    links = re.findall(r'value="(http[^"]+)"', lead.send_form("/p/desk/team/", {"role": "annotator", "count": 20}).text)
    together = threading.Barrier(20)

    def annotate(number):
        with Visitor(server.url) as visitor:
            name, sent = f"annotator-{number}", []
            page = visitor.send_form(links[number], {"username": name, "password": PASSWORD})
            together.wait(120)
            while item := re.search(r"Answer (\d+)\.", page.raise_for_status().text):
                sent.append((f"q{item[1]}", name, str(len(sent) % 3)))
                visitor.send_form(
                    "/p/desk/label/draft/", answer_form(page.text, 0) | {"revision": 1}
                ).raise_for_status()
                page = visitor.send_form("/p/desk/label/", answer_form(page.text, sent[-1][2], 1))
            return sent

    with ThreadPoolExecutor(20) as pool:
        sent = [answer for answers in pool.map(annotate, range(20)) for answer in answers]
    kept = [(row["item"], row["rater"], row["label"]) for row in exported(lead) if row["criterion"] == "accuracy"]
    assert sorted(kept) == sorted(sent)
    assert Counter(item for item, _ in {answer[:2] for answer in kept}) == {f"q{n}": 3 for n in range(100)}
    assert len(kept) == 300


def test_when_six_ask_for_the_last_item_at_once_two_get_it_and_four_are_told_why_not(installation, model):
    prepare(installation, model, items=1)
    server = installation.serve()
    lead = Visitor(server.url).sign_in("lead", PASSWORD)
    links = re.findall(r'value="(http[^"]+)"', lead.send_form("/p/desk/team/", {"role": "annotator", "count": 6}).text)
    visitors, together = [Visitor(server.url) for _ in links], threading.Barrier(6)
    for number, (visitor, link) in enumerate(zip(visitors, links, strict=True)):
        visitor.send_form(link, {"username": f"annotator-{number}", "password": PASSWORD})
    lead.send_form("/p/desk/rounds/new/", {"name": "Gold", "method": "random", "size": 1, "overlap": 2})

    def ask(visitor):
        together.wait(60)
        page = visitor.get("/p/desk/label/").text
        return "data-item" in page, "held by someone else" in page

    with ThreadPoolExecutor(6) as pool:
        assert Counter(pool.map(ask, visitors)) == {(True, False): 2, (False, True): 4}


@pytest.mark.once
def test_ctrl_c_keeps_the_calls_under_way_and_the_next_run_does_the_rest(installation, model):
    prepare(installation, model, items=30)
    # A shell has its background jobs ignore SIGINT, and the command would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    go_on, command = pause_after(model, 10), installation.start("judge", "run", "desk", "j")
    eventually(lambda: len(model.requests) > 10)
    command.send_signal(signal.SIGINT)
    eventually(lambda: "Stopping" in command.output())
    time.sleep(1)
    go_on.set()
    assert command.wait(30) != 0
    assert installation.run("judge", "run", "desk", "j").stdout.endswith("scored, 0 failed.\n")
    assert (len(model.requests), installation.report("desk")["accuracy"]["judges"]["j"]["scored"]) == (30, 30)


@pytest.mark.once
def test_the_server_stops_cleanly_refuses_a_busy_port_and_keeps_its_files_private(installation):
    server = installation.serve()
    assert "Cannot listen" in installation.run("serve", "--port", server.url.split(":")[-1], ok=False).stderr
    assert httpx.get(server.url, headers={"Host": "elsewhere.example"}).status_code == 400
    server.terminate()
    assert (server.wait(30), is_down(server.url)) == (0, True)
    assert (installation.folder / "home").stat().st_mode & 0o077 == 0


@pytest.mark.skipif(
    not (services.POSTGRES_URL and services.REDIS_URL),
    reason="Set ANCHORLINE_TEST_POSTGRES_URL and ANCHORLINE_TEST_REDIS_URL.",
)
def test_with_redis_the_command_leaves_the_calls_to_the_workers(tmp_path, model, request):
    installation = Installation(tmp_path, scaled_out=True)
    request.addfinalizer(installation.close)
    prepare(installation, model, items=20)
    installation.run("connection", "add", "keyed", "--provider", "openai", "--base-url", model.url, "--key-env", "KEY")
    installation.run("judge", "add", "desk", installation.write("j.yaml", "{name: l, connection: keyed, model: m}"))
    installation.env["KEY"] = "known-to-the-workers-only"
    workers = [installation.start("worker") for _ in range(2)]
    del installation.env["KEY"]
    eventually(lambda: all("waiting for jobs" in worker.output() for worker in workers))
    time.sleep(2)
    assert installation.run("judge", "run", "desk", "l").stdout == "l: 20 scored, 20 failed.\n"
    assert len(model.requests) == 40


@pytest.mark.once
def test_a_pages_thread_has_the_stack_to_invert_the_matrix_of_300_raters(installation):
    """OpenBLAS takes over 3 MB for it. With less, it writes over other memory, and the process dies some time later."""
    stacks = []
    for child in psutil.Process(installation.serve(worker=False).pid).children(recursive=True):
        spans = [[int(x, 16) for x in region.addr.split("-")] for region in child.memory_maps(grouped=False)]
        for task in Path(f"/proc/{child.pid}/task").iterdir():
            if (task / "comm").read_text().startswith("tokio") and len(
                call := (task / "syscall").read_text().split()
            ) > 2:
                stacks += [end - start for start, end in spans if start <= int(call[-2], 16) < end]
    assert min(stacks) > 6_000_000
