"""The peak memory of `report --json` over 1.5 million simulated labels: `uv run python -m benchmarks.memory`.

Each item has labels from four people and a judge. The people are drawn from a small team, then from a large one.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.installation import Installation

ITEMS = 300_000
LEVELS = [{"label": level, "passes": level > 2} for level in range(5)]
RUBRIC = json.dumps({"criteria": [{"key": "score", "scale": "ordinal", "levels": LEVELS}]})


def write_labels(path, team):
    import numpy as np

    from benchmarks.simulated import on_five_levels

    rng = np.random.default_rng(0)
    levels = on_five_levels(rng.normal(size=(ITEMS, 1)) + rng.normal(0, 0.6, (ITEMS, 5)))
    people = (
        rng.integers(team, size=(ITEMS, 1)) + rng.integers(1, team // 4 + 1, size=(ITEMS, 4)).cumsum(axis=1)
    ) % team
    with Path(path).open("w") as file:
        file.write("item,criterion,rater,kind,label\n")
        for item, (names, (*given, judged)) in enumerate(zip(people.tolist(), levels.tolist(), strict=True)):
            file.writelines(f"{item},score,p{name},human,{level}\n" for name, level in zip(names, given, strict=True))
            file.write(f"{item},score,j,judge,{judged}\n")


def measure(folder, team):
    site, labels = Installation(folder, scaled_out=False), folder / "labels.csv"
    # In a process of its own, as Linux counts a parent's memory towards the peak of its child.
    subprocess.run([sys.executable, "-m", "benchmarks.memory", labels, str(team)], check=True)
    site.run("project", "create", "big", "--rubric", site.write("rubric.yaml", RUBRIC))
    site.run("import", "big", "--labels", labels)
    start = time.perf_counter()
    with subprocess.Popen([*site.command, "report", "big", "--json"], env=site.env, stdout=subprocess.PIPE) as process:
        people = json.load(process.stdout)["criteria"]["score"]["humans"]
        peak = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
    print(
        f"| {people['raters']:,} | {people['items']:,} | {peak:.0f} MB | {time.perf_counter() - start:.1f} s |",
        flush=True,
    )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        write_labels(sys.argv[1], int(sys.argv[2]))
    else:
        print("| People | Items | Peak memory | Time |\n|---|---|---|---|")
        for team in (4, 100, 2000):
            with TemporaryDirectory() as folder:
                measure(Path(folder), team)
