"""A judge run against a loopback server that answers in 200 ms: `uv run python -m benchmarks.judging [CALLS ...]`.

The bare SDK, which stores nothing, is timed against the same server. ANCHORLINE_TEST_DATABASE=postgresql measures
that database instead.
"""

import sys
import tempfile
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from multiprocessing import get_context
from pathlib import Path

import psutil
from openai import OpenAI

from tests.support.installation import Installation
from tests.support.model_server import ModelServer, score
from tests.support.samples import RUBRIC, json_lines
from tests.support.services import ON_POSTGRES

LATENCY, CONCURRENCY = 0.2, 64
CEILING = CONCURRENCY / LATENCY


def bare_sdk(url, calls):
    client, messages = OpenAI(base_url=url, api_key="none"), [{"role": "user", "content": "Some text. " * 140}]
    with ThreadPoolExecutor(CONCURRENCY) as pool:
        list(pool.map(lambda _: client.chat.completions.create(model="m", messages=messages), range(calls)))


def time_the_sdk(model, arrivals, calls=5000):
    process = get_context("spawn").Process(target=bare_sdk, args=(model.url, calls))
    process.start()
    process.join()
    return calls / (arrivals[-1] + LATENCY - arrivals[0]), None


def time_a_run(model, arrivals, calls):
    """From the first call's arrival until the command has stored the last label and ended."""
    items = json_lines({"id": n, "question": f"Question {n}?", "answer": "Some text. " * 90} for n in range(calls))
    judge = f"{{name: j, connection: local, model: m, criteria: accuracy, concurrency: {CONCURRENCY}}}"
    with tempfile.TemporaryDirectory() as folder, closing(Installation(Path(folder), scaled_out=ON_POSTGRES)) as made:
        made.run("project", "create", "p", "--rubric", made.write("rubric.yaml", RUBRIC))
        made.run("import", "p", "--items", made.write("items.jsonl", items))
        made.run("connection", "add", "local", "--provider", "openai", "--base-url", model.url)
        made.run("judge", "add", "p", made.write("judge.yaml", judge))
        process, peak = made.start("judge", "run", "p", "j"), 0
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, psutil.Process(process.pid).memory_info().rss)
            time.sleep(0.1)
        assert f"j: {calls:,} scored, 0 failed." in process.output(), process.output()
        assert len(arrivals) == calls
        return calls / (time.perf_counter() - arrivals[0]), peak


if __name__ == "__main__":
    model, arrivals = ModelServer(), []
    model.requests = deque(maxlen=1)
    model.answer = lambda request: arrivals.append(time.perf_counter()) or time.sleep(LATENCY) or score("1")
    print(f"| Client | Calls a second | Of the ceiling of {CEILING:.0f} | Peak memory |\n|---|---|---|---|")
    for calls in [0, *(map(int, sys.argv[1:]) if sys.argv[1:] else [10_000, 100_000])]:
        arrivals.clear()
        rate, peak = time_a_run(model, arrivals, calls) if calls else time_the_sdk(model, arrivals)
        name = f"`judge run`, {calls:,} calls" if calls else "The bare SDK, storing nothing"
        print(f"| {name} | {rate:.0f} | {rate / CEILING:.0%} | {f'{peak / 1e6:.0f} MB' if peak else ''} |", flush=True)
