"""Every page, API route and command, on projects of three shapes: `uv run python -m benchmarks.product [SHAPE…]`.

Requests go through a real server, with sign-in, CSRF and durable commits. It also prints the table of
`benchmarks.report`. `--all` prints every row. ANCHORLINE_TEST_DATABASE=postgresql measures that database instead.
"""

import argparse
import re
from collections import defaultdict
from itertools import chain

from benchmarks.common import duration, seconds
from benchmarks.entrances import COMMANDS, LAST, commands, writes
from benchmarks.report import Lead, beside_the_driver
from benchmarks.routes import addresses
from benchmarks.shapes import LARGE, SMALL, WIDE, labelled_project
from tests.support.samples import answer_form

SHAPES = {"small": SMALL, "large": LARGE, "wide": WIDE}
STATES = ("nothing kept", "after a label", "unchanged")
SLOWEST = 8


def measure(name, pages, once):
    """Adds to `pages` and to `once`, which have the seconds by work and column."""
    with labelled_project(SHAPES[name]) as installation:
        lead = Lead(installation)
        if name == "large":
            print(beside_the_driver(installation, lead), end="\n\n", flush=True)
        for work, do in chain(commands(installation, COMMANDS), writes(lead)):
            once[work][name] = seconds(do)
        sheet = lead.get("/p/p/label/").text
        for work, path in addresses(installation).items():
            lead.import_an_item()
            pages[f"`{work}`"][name, STATES[0]] = seconds(lead.load, path)
            if name == "small":
                continue
            form = answer_form(sheet, *[1] * SHAPES[name].criteria)
            sheet = lead.send_form("/p/p/label/", form).raise_for_status().text
            assert re.search(r'name="assignment" value="(\d+)"', sheet)[1] != form["assignment"]
            for state in STATES[1:]:
                pages[f"`{work}`"][name, state] = seconds(lead.load, path)
        for work, do in commands(installation, LAST):
            once[work][name] = seconds(do)


def table(what, times, columns, most):
    """The slowest rows by name, and the worst of all the rest."""
    rows = sorted(times.items(), key=lambda row: -max(row[1][column] for column in columns))
    if rest := rows[most:]:
        worst = {column: max(row[column] for _, row in rest) for column in columns}
        rows[most:] = [(f"The other {len(rest)}, at most", worst)]
    heads = (", ".join(column) if isinstance(column, tuple) else column for column in columns)
    lines = [f"| {what} | {' | '.join(head.capitalize() for head in heads)} |", "|---" * (1 + len(columns)) + "|"]
    return "\n".join(lines + [f"| {work} | {' | '.join(duration(row[x]) for x in columns)} |" for work, row in rows])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=list(SHAPES), metavar="SHAPE", help=", ".join(SHAPES))
    parser.add_argument("--all", action="store_true")
    asked = parser.parse_args()
    if unknown := set(asked.shapes) - SHAPES.keys():
        parser.error(f"There is no shape {unknown.pop()!r}. There are: {', '.join(SHAPES)}.")
    pages, once, most = defaultdict(dict), defaultdict(dict), 1000 if asked.all else SLOWEST
    for name in asked.shapes:
        measure(name, pages, once)
    columns = [(name, state) for name in asked.shapes for state in STATES[: 1 if name == "small" else None]]
    print(table("Page or API route", pages, columns, most), end="\n\n")
    print(table("Command or write", once, asked.shapes, most))
