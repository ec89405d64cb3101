"""The statistics against the usual code, on simulated ratings: `uv run python -m benchmarks.stats`."""

from timeit import repeat

import krippendorff
import numpy as np
from scipy.stats import false_discovery_control, ttest_1samp

from metrics.stats.alpha import alpha
from metrics.stats.alt_test import AltTest
from metrics.stats.data import Ratings, Scale
from metrics.stats.intervals import DRAWS

SAMPLED_DRAWS = 20


def simulate(items, raters):
    rng = np.random.default_rng(0)
    return np.clip(rng.integers(5, size=items) + rng.integers(-1, 2, size=(raters, items)), 0, 4)


def as_ratings(matrix):
    rater, item = np.indices(matrix.shape).reshape(2, -1)
    return Ratings(Scale("ordinal", (1, 2, 3, 4, 5)), item, rater, matrix.ravel(), np.arange(matrix.shape[1]))


def resample_the_package(counts):
    rng = np.random.default_rng(0)
    for _ in range(SAMPLED_DRAWS):
        krippendorff.alpha(value_counts=rng.choice(counts, len(counts)), level_of_measurement="ordinal")


def looped_alt_test(people, judge, epsilon):
    def error(label, panel):
        return (sum((label - other) ** 2 for other in panel) / len(panel)) ** 0.5

    p_values = []
    for person, own in enumerate(people):
        panels = zip(*people[:person], *people[person + 1 :], strict=True)
        gaps = [error(f, panel) - error(h, panel) for h, f, panel in zip(own, judge, panels, strict=True)]
        p_values.append(ttest_1samp(np.sign(gaps), epsilon, alternative="less").pvalue)
    return (false_discovery_control(p_values, method="by") <= 0.05).mean()


def compare(name, ours, usual, scale_up=1):
    mine, theirs = min(repeat(ours, number=1, repeat=5)), scale_up * min(repeat(usual, number=1, repeat=2))
    print(f"| {name} | {1000 * mine:,.1f} ms | {1000 * theirs:,.0f} ms | {theirs / mine:,.0f}× |")


def measure(items):
    *people, judge = simulate(items, raters=6)
    matrix = np.array(people)
    counts, lists = as_ratings(matrix).counts, (matrix.tolist(), judge.tolist())

    def winning_rate():
        return AltTest(as_ratings(matrix), judge, epsilon=0.1).outcome().winning_rate

    assert winning_rate() == looped_alt_test(*lists, 0.1)
    name = f"Alpha with its interval, {items:,} items"
    compare(name, lambda: alpha(as_ratings(matrix)), lambda: resample_the_package(counts), DRAWS / SAMPLED_DRAWS)
    compare(f"Alt-Test, {items:,} items", winning_rate, lambda: looped_alt_test(*lists, 0.1))


if __name__ == "__main__":
    print("| Work | Anchorline | Usual code | Ratio |\n|---|---|---|---|")
    measure(300)
    measure(100_000)
