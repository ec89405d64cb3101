"""Projects of several shapes, each with a finished gold-set round and a judge that has scored every item."""

import json
import random
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import astuple, dataclass

from benchmarks.common import LEVELS, PASSWORD, empty_installation
from tests.support.model_server import ModelServer, score
from tests.support.samples import json_lines

WORDS = [f"word{n}" for n in range(5000)]


@dataclass(frozen=True)
class Shape:
    items: int
    criteria: int = 3
    people: int = 4  # Four of them label each item.
    turns: int = 0  # of a transcript, each of 1 KB; with none, an item is a question and an answer of 1 KB in all
    group: int = 1  # items that share a source


SMALL, LARGE = Shape(300), Shape(100_000)
WIDE = Shape(5000, criteria=20, people=100, turns=20, group=5)


def items_of(shape):
    rng = random.Random(shape.items)
    texts = [" ".join(rng.choices(WORDS, k=rng.randrange(60, 160))) for _ in range(1000)]
    for n in range(shape.items):
        turns = [{"role": ("user", "assistant")[x % 2], "content": rng.choice(texts)} for x in range(shape.turns)]
        about = {"id": n, "group": f"g{n // shape.group}", "model": f"system-{rng.randrange(4)}"}
        yield about | {"question": turns or f"Question {n}?", "answer": rng.choice(texts)}


@contextmanager
def labelled_project(shape):
    """The project `p` with the criteria c0, c1, …, the lead `lead`, and the judge `j`, whose model is on loopback."""
    criteria = "".join(f"  - {{key: c{n}, scale: ordinal, levels: {LEVELS}}}\n" for n in range(shape.criteria))
    model = ModelServer()
    model.answer = lambda request: score(str(len(request.user) % 3), confidence=0.8)
    with empty_installation() as made:
        made.run_all(
            ["project", "create", "p", "--rubric", made.write("rubric.yaml", f"criteria:\n{criteria}")],
            ["import", "p", "--items", made.write("items.jsonl", json_lines(items_of(shape))), "--metadata", "model"],
            ["user", "add", "lead", "--project", "p", "--role", "lead", "--password-stdin"],
            ["connection", "add", "c", "--provider", "openai", "--base-url", model.url],
            ["judge", "add", "p", made.write("judge.yaml", "{name: j, connection: c, model: m}")],
            stdin=PASSWORD,
        )
        filling = [sys.executable, "-m", "benchmarks.filling", json.dumps(astuple(shape))]
        subprocess.run(filling, env=made.env, check=True)
        yield made
    model.stop()
