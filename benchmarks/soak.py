"""A team at work for ten minutes on PostgreSQL and Redis: `uv run python -m benchmarks.soak [MINUTES]`.

It starts servers of its own, as the compose file lays them out, and fails on an error, a loss or growing memory.
"""

import random
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles

import psutil

from benchmarks.common import duration
from tests.support.installation import Installation, Visitor
from tests.support.model_server import ModelServer
from tests.support.servers import Postgres, Redis
from tests.support.workload import PASSWORD, Workload, prepare, query

ANNOTATORS, THINKING, CONCURRENCY = 50, (2, 8), 16
ITEMS_A_MINUTE = 1800  # a little more than the judge can do, so that its run lasts
PAGES = ("report/", "agreement/", "scores/", "disagreements/", "report.json", "")
WATCHED = ("The web processes", "The larger worker", "The smaller worker")
ALLOWED_GROWTH = 1.05  # from the third fifth of the time to the last


def megabytes(process):
    """Resident memory, with its children's."""
    parent = psutil.Process(process.pid)
    return sum(x.memory_info().rss for x in [parent, *parent.children(recursive=True)]) / 1e6


def spread(seconds):
    return f"{duration(median(seconds))}, {duration(quantiles(seconds, n=20)[-1])}, {duration(max(seconds))}"


def soak(stack, minutes):
    postgres, redis = (stack.enter_context(closing(server())) for server in (Postgres, Redis))
    folder, model, items = (
        Path(stack.enter_context(tempfile.TemporaryDirectory())),
        ModelServer(),
        minutes * ITEMS_A_MINUTE,
    )
    installation = Installation(folder, scaled_out=True, postgres_url=postgres.url, redis_url=redis.url)
    stack.callback(installation.close)
    prepare(installation, model, items=items, annotators=ANNOTATORS, judge=f"concurrency: {CONCURRENCY}")
    workers = [installation.start("worker") for _ in range(2)]
    web = installation.serve("--processes", "2", worker=False)
    work = Workload(
        installation, model, web.url, items=items, annotators=ANNOTATORS, pause=lambda: random.uniform(*THINKING)
    )
    work.start_run("j")

    lead, pages, loads = Visitor(web.url).sign_in("lead", PASSWORD), cycle(PAGES), []
    fifths, started = [[] for _ in range(5)], time.monotonic()
    while (share := (time.monotonic() - started) / (60 * minutes)) < 1:
        loads.append(lead.get(f"/p/desk/{next(pages)}").raise_for_status().elapsed.total_seconds())
        fifths[int(5 * share)].append([megabytes(web), *sorted(map(megabytes, workers), reverse=True)])
        time.sleep(1)
    verdicts = work.progress()["j"]
    ((connections,),) = query(
        installation, "SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = current_database()"
    )
    work.finish()

    answers = [seconds for annotator in work.annotators for seconds in annotator.seconds[1:]]
    logged = [
        line for x in [web, *workers] for line in x.output().splitlines() if " WARNING " in line or " ERROR " in line
    ]
    memory = {name: [median(x[at] for x in fifth) for fifth in fifths] for at, name in enumerate(WATCHED)}
    rows = {
        "Answers confirmed, each stored once": f"{len(answers):,}",
        "An answer: median, 95th percentile, slowest": spread(answers),
        "Verdicts stored in that time": f"{verdicts:,}",
        "Calls made and verdicts stored, once the run had finished": f"{len(model.requests):,} and {items:,}",
        "The lead's page loads": f"{len(loads):,}",
        "A page: median, 95th percentile, slowest": spread(loads),
        "Failed requests, and warnings in the logs": f"{len(work.failures())} and {len(logged)}",
        "Database connections at the end": connections,
        **{
            f"{name}: MB in each fifth of the time": ", ".join(f"{x:.0f}" for x in used)
            for name, used in memory.items()
        },
    }
    print("| Figure | Value |\n|---|---|", *(f"| {name} | {value} |" for name, value in rows.items()), sep="\n")
    assert work.failures() + logged == [], work.failures() + logged
    # The smaller worker catches up whenever it first gets a slice of the run, and loads the provider's SDK.
    assert all(memory[name][4] <= ALLOWED_GROWTH * memory[name][2] for name in WATCHED[:2]), "Memory grew."


if __name__ == "__main__":
    with ExitStack() as opened:
        soak(opened, int(sys.argv[1]) if sys.argv[1:] else 10)
