"""Backing up, restoring and deleting, and a judge run beside an import: `uv run python -m benchmarks.running`.

ANCHORLINE_TEST_DATABASE=postgresql measures that database instead.
"""

import time

import psutil

from benchmarks.common import duration, empty_installation
from benchmarks.shapes import LARGE, SMALL, labelled_project
from tests.support.installation import eventually
from tests.support.model_server import ModelServer
from tests.support.workload import Workload, prepare, right_score

LATENCY, CONCURRENCY, JUDGED, IMPORTED = 0.2, 32, 50_000, 400_000


def cost(installation, *command):
    started, process = time.perf_counter(), installation.start(*command)
    peak, watched = 0, psutil.Process(process.pid)
    while process.poll() is None:
        peak = max(peak, watched.memory_info().rss)
        time.sleep(0.02)
    assert process.returncode == 0, process.output()
    return f"{duration(time.perf_counter() - started)}, {peak / 1e6:.0f} MB"


def keeping(shape):
    with labelled_project(shape) as installation, empty_installation() as other:
        backup = installation.folder / "backup.zip"
        return {
            "`backup`": cost(installation, "backup", backup),
            "`restore`": cost(other, "restore", backup),
            "`project delete`": cost(installation, "project", "delete", "p", "--confirm", "p"),
        }


def sharing(installation):
    prepare(installation, model := ModelServer(), items=JUDGED, judge=f"concurrency: {CONCURRENCY}")
    work = Workload(installation, model, installation.serve().url, items=JUDGED, annotators=0)
    model.answer = lambda request: time.sleep(LATENCY) or right_score(request)

    def rate_during(wait):
        calls, started = len(model.requests), time.perf_counter()
        wait()
        return (len(model.requests) - calls) / (time.perf_counter() - started)

    work.start_run("j")
    eventually(lambda: len(model.requests) > 500)
    alone, page = rate_during(lambda: time.sleep(10)), work.start_import(IMPORTED)
    beside = rate_during(
        lambda: eventually(lambda: time.sleep(0.5) or "See what is next" in work.lead.get(page).text, 600)
    )
    print(f"\nJudge run: {alone:.0f} calls a second alone, and {beside / alone:.0%} of that beside an import.")


if __name__ == "__main__":
    small, large = map(keeping, (SMALL, LARGE))
    print(f"| Command | {SMALL.items:,} items | {LARGE.items:,} items |\n|---|---|---|")
    print(*(f"| {name} | {small[name]} | {large[name]} |" for name in small), sep="\n")
    with empty_installation() as made:
        sharing(made)
