"""The statistics against the usual code: `uv run python -m benchmarks.stats [FOLDER OF THE PUBLIC STUDIES]`.

Each side starts from the labels in memory, in the form that suits it, and is timed in turn with the other.
"""

import csv
import json
import sys
from collections import defaultdict
from pathlib import Path
from timeit import timeit

import krippendorff
import numpy as np
import yaml
from scipy.special import stdtr

from benchmarks.simulated import as_ratings, on_five_levels
from metrics.stats import bootstrap
from metrics.stats.alpha import alpha
from metrics.stats.alt_test import Scoreboard
from metrics.stats.contests import Contests
from metrics.stats.data import ABSENT, Ratings, Scale

DRAWS, TIMED_DRAWS = 1000, 20


def looped_alt_test(people, judge, epsilon, ordered):
    """The winning rate and the advantage probability, step by step, from dictionaries of labels by item."""

    def score(label, panel):
        if ordered:
            return -((sum((label - other) ** 2 for other in panel) / len(panel)) ** 0.5)
        return sum(label == other for other in panel) / len(panel)

    p_values, advantages = [], []
    for person, labels in people.items():
        leads = []
        for item, own in labels.items():
            panel = [theirs[item] for other, theirs in people.items() if other != person and item in theirs]
            if panel and item in judge:
                gap = score(own, panel) - score(judge[item], panel)
                leads.append((gap > 0) - (gap < 0))
        if (n := len(leads)) >= 30:
            mean = sum(leads) / n
            variance = (n - leads.count(0) - n * mean**2) / (n - 1)
            p_values.append(stdtr(n - 1, (mean - epsilon) / (variance / n) ** 0.5))
            advantages.append(1 - leads.count(1) / n)
    m = len(p_values)
    step = 0.05 / (m * sum(1 / rank for rank in range(1, m + 1)))
    rejected = max((rank for rank, p in enumerate(sorted(p_values), 1) if p <= rank * step), default=0)
    return rejected / m, sum(advantages) / m


def read_criteria(folder):
    """For each criterion of a study: its labels as dictionaries, the same as arrays, and its ε."""
    epsilon = json.loads((folder / "expected.json").read_text())["epsilon"]
    with (folder / "labels.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for criterion in yaml.safe_load((folder / "rubric.yaml").read_text())["criteria"]:
        levels = [str(level["label"]) for level in criterion["levels"]]
        said, items = {"human": defaultdict(dict), "judge": defaultdict(dict)}, {}
        for row in rows:
            if row["criterion"] == criterion["key"]:
                said[row["kind"]][row["rater"]][items.setdefault(row["item"], len(items))] = levels.index(row["label"])
        people, judges = (
            [[labels.get(item, ABSENT) for item in range(len(items))] for labels in side.values()]
            for side in said.values()
        )
        kind = "ordinal" if criterion["scale"] in ("ordinal", "interval") else "nominal"
        yield said, as_ratings(people, kind, range(len(levels))), np.array(judges), epsilon


def afresh(ratings):
    """The same arrays, with nothing worked out from them yet."""
    return Ratings(
        Scale(ratings.scale.kind, ratings.scale.values), ratings.item, ratings.rater, ratings.level, ratings.groups
    )


def compare(name, ours, usual, scale_up=1):
    rounds = [(min(timeit(ours, number=1) for _ in range(5)), timeit(usual, number=1)) for _ in range(5)]
    mine, theirs = np.min(rounds, axis=0) * [1, scale_up]
    print(f"| {name} | {1000 * mine:,.1f} ms | {1000 * theirs:,.0f} ms | {theirs / mine:,.0f}× |")


def measure_alt_test(studies):
    criteria = [each for file in sorted(studies.glob("*/expected.json")) for each in read_criteria(file.parent)]

    def ours():
        found = []
        for _, ratings, judges, epsilon in criteria:
            board = Scoreboard.of(Contests(afresh(ratings)), judges)
            found += zip(board.winning_rates(epsilon), board.advantage_probabilities(), strict=True)
        return found

    def one_by_one():
        shared = [(Contests(afresh(ratings)), judges, epsilon) for _, ratings, judges, epsilon in criteria]
        boards = [
            (Scoreboard.of(contests, [judge]), epsilon) for contests, judges, epsilon in shared for judge in judges
        ]
        return [(board.winning_rates(epsilon)[0], board.advantage_probabilities()[0]) for board, epsilon in boards]

    def usual():
        return [
            looped_alt_test(said["human"], judge, epsilon, ratings.scale.ordered)
            for said, ratings, _, epsilon in criteria
            for judge in said["judge"].values()
        ]

    assert np.allclose(ours(), usual())
    compare(f"Alt-Test, the studies' {len(ours())} pairs of judge and criterion", ours, usual)
    assert np.allclose(one_by_one(), usual())
    compare("The same, one judge at a time", one_by_one, usual)


def measure_alpha(items):
    rng = np.random.default_rng(0)
    ratings = as_ratings(on_five_levels(rng.normal(size=items) + rng.normal(0, 0.7, (5, items))), "ordinal", range(5))
    counts = ratings.counts

    def ours():
        bootstrap._pseudo_weights.cache_clear()
        return alpha(afresh(ratings), draws=DRAWS)

    def usual():
        for _ in range(TIMED_DRAWS):
            krippendorff.alpha(value_counts=counts[rng.integers(items, size=items)], level_of_measurement="ordinal")

    assert np.isclose(ours().value, krippendorff.alpha(value_counts=counts, level_of_measurement="ordinal"))
    compare(f"Alpha with {DRAWS:,} resamples, {items:,} items", ours, usual, DRAWS / TIMED_DRAWS)


if __name__ == "__main__":
    print("| Work | Anchorline | Usual code | Ratio |\n|---|---|---|---|")
    measure_alpha(300)
    measure_alpha(100_000)
    if len(sys.argv) > 1:
        measure_alt_test(Path(sys.argv[1]))
