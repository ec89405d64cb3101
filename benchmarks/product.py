"""Commands and pages, through real processes, on a small and a large project: `uv run python -m benchmarks.product`.

Sign-in, CSRF and durable commits are on. ANCHORLINE_TEST_DATABASE=postgresql measures that database instead.
"""

import random
import re
import tempfile
import time
from collections import defaultdict
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median

from tests.support.installation import Installation, Visitor
from tests.support.samples import answer_form, json_lines
from tests.support.services import ON_POSTGRES

SIZES = (300, 100_000)
CRITERIA = ("accuracy", "clarity", "tone")
RATERS = {"a": "human", "b": "human", "c": "human", "j": "judge"}
LEVELS = "[{label: 0}, {label: 1}, {label: 2, passes: true}]"
RUBRIC = "criteria:\n" + "".join(f"  - {{key: {key}, scale: ordinal, levels: {LEVELS}}}\n" for key in CRITERIA)
PASSWORD = "a long enough phrase"
PAGES = {
    "Overview": "",
    "Items": "items/",
    "Items, by a rare word": "items/?text=99",
    "Items, by a word in all": "items/?text=text",
    "Items, by label": "items/?label=accuracy:0",
    "A round": "rounds/1/",
    "New round": "rounds/new/",
    "New calibration round": "calibration/new/",
    "What causes the disagreement": "disagreements/summary/",
    "Verdict": "report/",
    "Agreement": "agreement/",
    "Scores": "scores/",
    "Plan more labels": "plan/",
    "Raters": "raters/",
    "Disagreements": "disagreements/",
    "A judge, with its estimate": "judges/1/",
    "Improve a judge by hand": "judges/1/improve/",
    "Tune a judge": "judges/1/tune/",
    "A judge's versions": "judges/1/history/",
    "Bias audit, before it runs": "judges/1/audit/",
    "A panel": "panels/1/",
}

seconds = defaultdict(lambda: defaultdict(list))


@contextmanager
def timed(work, size):
    started = time.perf_counter()
    yield
    seconds[work][size].append(time.perf_counter() - started)


def create(installation, size):
    rng, words = random.Random(size), RUBRIC.split()
    items = (
        {"id": n, "question": " ".join(rng.choices(words, k=30)), "answer": "Some text. " * 70} for n in range(size)
    )
    path = installation.write("items.jsonl", json_lines(items))
    installation.run("project", "create", "p", "--rubric", installation.write("rubric.yaml", RUBRIC))
    installation.run("import", "p", "--items", path)


def commands(installation, size):
    rng, rows = random.Random(size), ["item,criterion,rater,kind,label"]
    for item, key, truth in ((item, key, rng.randrange(3)) for item in range(size) for key in CRITERIA):
        for rater, kind in RATERS.items():
            rows.append(f"{item},{key},{rater},{kind},{truth if rng.random() < 0.8 else rng.randrange(3)}")
    labels = installation.write("labels.csv", "\n".join(rows))
    installation.run("import", "p", "--labels", labels)
    for work, command in {
        "`round open`, all items": ["round", "open", "p", "Gold", "--items", size, "--overlap", 3],
        "`report --json`": ["report", "p", "--json"],
    }.items():
        with timed(work, size):
            installation.run(*command)


def pages(installation, size):
    installation.run("user", "add", "lead", "--project", "p", "--role", "lead", "--password-stdin", stdin=PASSWORD)
    installation.run("connection", "add", "c", "--provider", "openai", "--base-url", "http://127.0.0.1:9")
    installation.run("judge", "add", "p", installation.write("judge.yaml", "{name: k, connection: c, model: m}"))
    installation.run("panel", "add", "p", "P", "--gate", "j:accuracy", "--ranker", "j:tone", "--rule", "gate")
    lead = Visitor(installation.serve().url).sign_in("lead", PASSWORD)
    page = lead.get("/p/p/label/").text
    for name, path in PAGES.items():
        lead.get(f"/p/p/{path}").raise_for_status()
        page = lead.send_form("/p/p/label/", answer_form(page, 0, 1, 2)).text  # Nothing that was kept holds now.
        for when in (size, (size, "again")):
            with timed(f"Page: {name}", when):
                lead.get(f"/p/p/{path}").raise_for_status()
    for _ in range(3):
        item = re.search(r'/p/p/items/\d+/[^"]+', lead.get("/p/p/disagreements/").text)[0]
        with timed("Save a ruling and get the next", size):
            lead.send_form(item, {"level": 1, "cause": "rater_slip", "next": ""}).raise_for_status()


@contextmanager
def new_project(size):
    with tempfile.TemporaryDirectory() as folder, closing(Installation(Path(folder), scaled_out=ON_POSTGRES)) as made:
        create(made, size)
        yield made


def duration(value):
    return f"{value:.1f} s" if value >= 1 else f"{1000 * value:.{int(value < 0.1)}f} ms"


if __name__ == "__main__":
    for size in SIZES:
        with new_project(size) as installation:
            commands(installation, size)
            pages(installation, size)
    print(f"| Work | {SIZES[0]:,} items | {SIZES[1]:,} items | The same again |\n|---|---|---|---|")
    for work, by_size in seconds.items():
        times = (by_size[when] for when in (*SIZES, (SIZES[1], "again")))
        print(f"| {work} | {' | '.join(duration(median(x)) if x else '' for x in times)} |")
