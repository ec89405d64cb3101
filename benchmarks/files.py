"""Time and peak memory of moving labels in and out, through real processes: `uv run python -m benchmarks.files`.

Each item has simulated labels from four people and a judge. ANCHORLINE_TEST_DATABASE=postgresql measures that database.
"""

import os
import random
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.memory import RUBRIC
from tests.support.installation import Installation
from tests.support.services import ON_POSTGRES

SIZES = (100_000, 1_000_000)
RATERS = {"a": "human", "b": "human", "c": "human", "d": "human", "j": "judge"}
IMPORT = "import first --labels labels.csv"
WORK = {
    "The same again": IMPORT,
    "Export CSV": "export first --labels out.csv",
    "Export JSON Lines": "export first --labels out.jsonl",
    "Export Parquet": "export first --labels out.parquet",
    "Import JSON Lines": "import second --labels out.jsonl",
    "Import Parquet": "import third --labels out.parquet",
    "Export the project": "export first --project project.zip",
    "Import the project": "import moved --project project.zip",
    "Export the evidence": "export first --evidence evidence.zip",
    "Verify it": "verify evidence.zip",
    "Import the items, 1 KB each": "import second --items items.jsonl",
}


def write_labels(path, size):
    rng = random.Random(size)
    with path.open("w") as file:
        file.write("item,criterion,rater,kind,label\n")
        for item in range(size // len(RATERS)):
            truth = rng.randrange(5)
            for rater, kind in RATERS.items():
                file.write(f"q{item},score,{rater},{kind},{truth if rng.random() < 0.7 else rng.randrange(5)}\n")


def measure(site, command):
    """Seconds, the process's own seconds of CPU, which a busy machine disturbs less, and its peak in MB."""
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    process = subprocess.Popen(
        [*site.command, *command.split()], env=site.env, cwd=site.folder, stdout=quiet, stderr=quiet
    )
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0, command
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def run(size, works, found):
    with TemporaryDirectory() as folder, closing(Installation(Path(folder), scaled_out=ON_POSTGRES)) as site:
        write_labels(site.folder / "labels.csv", size)
        with (site.folder / "items.jsonl").open("w") as file:
            file.writelines(
                f'{{"id": "q{n}", "answer": "{n}{" Some text." * 90}"}}\n' for n in range(size // len(RATERS))
            )
        for slug in ("first", "second", "third"):
            site.run("project", "create", slug, "--rubric", site.write("rubric.yaml", RUBRIC))
        for work, command in ({"Import CSV, best of 3": IMPORT} | works).items():
            found[work][size].append(measure(site, command))


if __name__ == "__main__":
    found = defaultdict(lambda: defaultdict(list))
    for works in ({}, {}, {} if "--import-only" in sys.argv else WORK):
        for size in SIZES:
            run(size, works, found)
    print(f"| Work | {SIZES[0]:,} labels | {SIZES[1]:,} | Ratio | Of CPU time | Peak memory |\n{'|---' * 6}|")
    for work, by_size in found.items():
        small, large = ([min(figures) for figures in zip(*by_size[size], strict=True)] for size in SIZES)
        ratios, peak = [large[at] / small[at] for at in (0, 1)], max(peak for *_, peak in by_size[SIZES[1]])
        print(f"| {work} | {small[0]:.1f} s | {large[0]:.1f} s | {ratios[0]:.1f}× | {ratios[1]:.1f}× | {peak:.0f} MB |")
