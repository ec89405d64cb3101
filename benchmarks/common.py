"""What several benchmarks start from: a project of simulated items, and how a time is written."""

import random
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

from tests.support.installation import Installation
from tests.support.samples import json_lines
from tests.support.services import ON_POSTGRES

CRITERIA = ("accuracy", "clarity", "tone")
LEVELS = "[{label: 0}, {label: 1}, {label: 2, passes: true}]"
RUBRIC = "criteria:\n" + "".join(f"  - {{key: {key}, scale: ordinal, levels: {LEVELS}}}\n" for key in CRITERIA)
PASSWORD = "a long enough phrase"


@contextmanager
def empty_installation():
    with tempfile.TemporaryDirectory() as folder, closing(Installation(Path(folder), scaled_out=ON_POSTGRES)) as made:
        yield made


@contextmanager
def new_project(size):
    """The project `p`, with items of 1 KB and no labels."""
    rng, words = random.Random(size), RUBRIC.split()
    items = (
        {"id": n, "question": " ".join(rng.choices(words, k=30)), "answer": "Some text. " * 70} for n in range(size)
    )
    with empty_installation() as made:
        made.run("project", "create", "p", "--rubric", made.write("rubric.yaml", RUBRIC))
        made.run("import", "p", "--items", made.write("items.jsonl", json_lines(items)))
        yield made


def seconds(work, *args):
    started = time.perf_counter()
    work(*args)
    return time.perf_counter() - started


def duration(value):
    return f"{value:.1f} s" if value >= 1 else f"{1000 * value:.{int(value < 0.1)}f} ms"
