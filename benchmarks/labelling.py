"""An annotator beside a judge run and a report on 1.5 million labels: `uv run python -m benchmarks.labelling`.

ANCHORLINE_TEST_DATABASE=postgresql measures that database instead.
"""

import threading
import time
from contextlib import contextmanager
from multiprocessing import get_context
from statistics import median, quantiles

from benchmarks.common import PASSWORD, duration, seconds
from benchmarks.report import Lead
from benchmarks.shapes import LARGE, Shape, items_of, labelled_project
from tests.support.installation import Visitor, eventually
from tests.support.model_server import ModelServer, score
from tests.support.samples import answer_form, json_lines
from tests.support.workload import query

ANSWERS, PAUSE = 300, 0.05
LATENCY, CONCURRENCY = 0.2, 16


def serve_a_model(addresses):
    """In a process of its own, so that it cannot hold up the annotator's stopwatch."""
    model = ModelServer()
    model.answer = lambda request: time.sleep(LATENCY) or score("1")
    addresses.put(model.url)
    threading.Event().wait()


class Annotator(Visitor):
    def answer(self):
        form = answer_form(self.page, 0, 1, 2)
        self.page = self.send_form("/p/p/label/", form, headers={"HX-Request": "true"}).raise_for_status().text

    def work(self):
        self.page = self.get("/p/p/label/").text
        return [time.sleep(PAUSE) or seconds(self.answer) for _ in range(ANSWERS)]


@contextmanager
def reports_going(lead):
    """One after another. Each answer outdates the last, so each is worked out anew."""
    times, stopped = [], threading.Event()

    def load():
        while not stopped.is_set():
            times.append(seconds(lead.load, "/p/p/report/"))

    (thread := threading.Thread(target=load)).start()
    yield times
    stopped.set()
    thread.join()


def calls(installation):
    return query(installation, "SELECT count(*) FROM judges_call")[0][0]


def measure(made, model_url):
    judge = made.write("k.yaml", f"{{name: k, connection: slow, model: k, concurrency: {CONCURRENCY}}}")
    more = ({"id": f"more-{x['id']}", "answer": x["answer"]} for x in items_of(Shape(1000)))
    made.run_all(
        ["import", "p", "--items", made.write("more.jsonl", json_lines(more))],
        ["user", "add", "annotator", "--project", "p", "--role", "annotator", "--password-stdin"],
        ["round", "open", "p", "More", "--items", 1000, "--overlap", 1],
        ["connection", "add", "slow", "--provider", "openai", "--base-url", model_url],
        ["judge", "add", "p", judge],
        stdin=PASSWORD,
    )
    lead = Lead(made)
    lead.load("/p/p/report/")
    eventually(lambda: time.sleep(1) or not query(made, "SELECT id FROM annotation_job"), 300)
    annotator = Annotator(lead.base_url).sign_in("annotator", PASSWORD)
    idle = annotator.work()
    lead.send_form("/p/p/judges/2/run/").raise_for_status()
    before, started = eventually(lambda: time.sleep(1) or calls(made)), time.perf_counter()
    with reports_going(lead) as reports:
        busy = annotator.work()
    rate = (calls(made) - before) / (time.perf_counter() - started)
    print(f"Meanwhile: {rate:.0f} calls a second, and {len(reports)} reports of {duration(median(reports))} each.\n")
    print("| An answer | Idle | Beside both | Ratio |\n|---|---|---|---|")
    for name, at in {"Median": 9, "95th percentile": 18}.items():
        quiet, loaded = (quantiles(times, n=20)[at] for times in (idle, busy))
        print(f"| {name} | {duration(quiet)} | {duration(loaded)} | {loaded / quiet:.1f}× |")


if __name__ == "__main__":
    addresses = (context := get_context("spawn")).Queue()
    context.Process(target=serve_a_model, args=[addresses], daemon=True).start()
    with labelled_project(LARGE) as installation:
        measure(installation, addresses.get())
