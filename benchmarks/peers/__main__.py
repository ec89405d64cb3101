"""Anchorline beside Label Studio and Potato, on the same items in one run: `uv run python -m benchmarks.peers --help`.

The tools take turns, each in a scratch folder and on loopback. With ANCHORLINE_TEST_POSTGRES_URL set, Anchorline and
Label Studio are measured on PostgreSQL too.
"""

import argparse
import json
import sys
import uuid
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import psycopg

from benchmarks.peers import measuring as m
from benchmarks.peers.label_studio import LabelStudio
from benchmarks.peers.ours import Anchorline
from benchmarks.peers.potato import Potato
from benchmarks.peers.table import LARGE, SMALL, table
from benchmarks.peers.tool import FIELDS, Tool
from tests.support.services import POSTGRES_URL

# Requests that a crowd leaves unanswered would slow what follows, so the tool is restarted.
BASICS = [m.first_start, m.importing, m.idle, m.alone]
EVERYTHING = [*BASICS, m.in_a_browser, m.crowd, Tool.restart, m.lists, m.exporting]
AT_SCALE = [m.first_start, m.importing, m.alone, m.lists]
ON_POSTGRES = [*BASICS, m.crowd, Tool.restart, m.lists, m.exporting]


@contextmanager
def new_database():
    name = f"peers_{uuid.uuid4().hex}"
    with psycopg.connect(POSTGRES_URL, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(POSTGRES_URL)._replace(path=name).geturl()
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def measure(make, rows, steps, *, on_postgres=False):
    figures = {}
    with ExitStack() as stack:
        options = {"database_url": stack.enter_context(new_database())} if on_postgres else {}
        tool = make(Path(stack.enter_context(TemporaryDirectory())), rows, **options)
        stack.callback(tool.stop)
        for step in steps:
            figures |= step(tool) or {}
    print(type(tool).__name__, len(rows), "on PostgreSQL" * on_postgres, figures, file=sys.stderr)
    return figures


def repeat(rows, size):
    return [{"id": f"{x['id']}-{n}"} | {name: x[name] for name in FIELDS} for n, x in zip(range(size), cycle(rows))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("items", type=Path, help=f"JSON Lines with id, {', '.join(FIELDS)}; they are repeated to size")
    parser.add_argument("--label-studio", type=Path, required=True, help="its command, in an environment of its own")
    parser.add_argument("--potato", type=Path, required=True, help="likewise")
    given = parser.parse_args()
    source = [json.loads(line) for line in given.items.read_text(encoding="utf-8").split("\n") if line]
    small, large, results = repeat(source, SMALL), repeat(source, LARGE), {}
    tools = {"Anchorline": Anchorline, "Label Studio": partial(LabelStudio, executable=given.label_studio.absolute())}
    for items, steps, on_postgres in [(small, EVERYTHING, False), (small, ON_POSTGRES, True), (large, AT_SCALE, False)]:
        for name, make in tools.items() if POSTGRES_URL or not on_postgres else ():
            results[name, len(items), on_postgres] = measure(make, items, steps, on_postgres=on_postgres)
    potato = partial(Potato, executable=given.potato.absolute())
    results["Potato", SMALL, False] = measure(potato, small, [m.first_start, m.idle, m.alone, m.crowd])
    print(table(results))
