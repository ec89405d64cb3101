"""Anchorline beside Label Studio and Potato, on the same items in one run: `uv run python -m benchmarks.peers --help`.

The tools take turns, each in a scratch folder and on loopback. With ANCHORLINE_TEST_POSTGRES_URL set, Anchorline and
Label Studio are measured on PostgreSQL too.
"""

import argparse
import json
import sys
import uuid
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import cycle, product
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import psycopg

from benchmarks.peers import measuring as m
from benchmarks.peers.label_studio import LabelStudio
from benchmarks.peers.ours import Anchorline
from benchmarks.peers.potato import Potato
from benchmarks.peers.table import LARGE, SMALL, table
from benchmarks.peers.tool import FIELDS
from tests.support.services import POSTGRES_URL

TURNS = 3  # A machine's speed drifts, so the tools take turns at the short measurements, and the median counts.
SET_UP = [m.first_start, m.importing, m.idle]
# Requests that a crowd leaves unanswered would slow what follows, so there is a restart.
AT_WORK = [*[m.alone] * TURNS, *[m.crowd] * 2, m.restart, *[m.lists] * TURNS, m.exporting]
EVERYTHING = [*SET_UP, *[m.in_a_browser] * TURNS, *AT_WORK]
AT_SCALE = [*SET_UP, *[m.alone, m.lists] * TURNS]
IN_POTATO = (m.first_start, m.alone, m.crowd)


@contextmanager
def new_database():
    name = f"peers_{uuid.uuid4().hex}"
    with psycopg.connect(POSTGRES_URL, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(POSTGRES_URL)._replace(path=name).geturl()
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def measure(makers, rows, steps, *, on_postgres=False):
    """Each tool's figures, by its name, the number of items and whether that was on PostgreSQL."""
    with ExitStack() as stack:
        tools, figures = {}, {name: defaultdict(list) for name in makers}
        for name, make in makers.items():
            options = {"database_url": stack.enter_context(new_database())} if on_postgres else {}
            tools[name] = make(Path(stack.enter_context(TemporaryDirectory())), rows, **options)
            stack.callback(tools[name].stop)
        for step, (name, tool) in product(steps, tools.items()):
            if (name != "Potato" or step in IN_POTATO) and (found := step(tool)):
                print(name, len(rows), "on PostgreSQL" * on_postgres, found, file=sys.stderr)
                for figure, value in found.items():
                    figures[name][figure].append(value)
    return {(name, len(rows), on_postgres): dict(figures[name]) for name in makers}


def repeat(rows, size):
    return [{"id": f"{x['id']}-{n}"} | {name: x[name] for name in FIELDS} for n, x in zip(range(size), cycle(rows))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("items", type=Path, help=f"JSON Lines with id, {', '.join(FIELDS)}; they are repeated to size")
    parser.add_argument("--label-studio", type=Path, required=True, help="its command, in an environment of its own")
    parser.add_argument("--potato", type=Path, required=True, help="likewise")
    given = parser.parse_args()
    source = [json.loads(line) for line in given.items.read_text(encoding="utf-8").split("\n") if line]
    tools = {"Anchorline": Anchorline, "Label Studio": partial(LabelStudio, executable=given.label_studio.absolute())}
    potato = {"Potato": partial(Potato, executable=given.potato.absolute())}
    results = measure(tools | potato, repeat(source, SMALL), EVERYTHING)
    if POSTGRES_URL:
        results |= measure(tools, repeat(source, SMALL), [*SET_UP, *AT_WORK], on_postgres=True)
    print(table(results | measure(tools, repeat(source, LARGE), AT_SCALE)))
