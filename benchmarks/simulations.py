"""Do the intervals cover, and do the diagnostics find what is there? `uv run python -m benchmarks.simulations`.

Everything is seeded. The tests run the same functions on fewer samples.
"""

from collections import defaultdict
from itertools import product
from typing import get_args

import numpy as np

from benchmarks.simulated import as_ratings, guessers, on_five_levels
from metrics.stats.alpha import alpha, raw_agreement
from metrics.stats.alt_test import AltTest
from metrics.stats.comparison import compare
from metrics.stats.contests import Contests
from metrics.stats.correction import post_strata, prediction_powered, rogan_gladen, stratified
from metrics.stats.fleiss import fleiss_and_gwet
from metrics.stats.kappa import cohen_kappa
from metrics.stats.planning import for_alt_test
from metrics.stats.ranking import bradley_terry
from metrics.stats.raters import Check, Circumstances, diagnose, halos, on_gold
from metrics.stats.verdict import decide

SIZES = (30, 50, 100)
SETS = (1, 2, 3, 4, 5, 6, 7)


def nominal(raters, shares, skill, gaps=0.0, kind="nominal", values=None):
    def draw(rng, items):
        matrix = guessers(rng, raters=raters, items=items, levels=len(shares), skill=skill, gaps=gaps, shares=shares)
        return as_ratings(matrix, kind, values or range(len(shares)))

    return draw


def ordered(kind, raters, centre, noise):
    def draw(rng, items):
        return as_ratings(
            on_five_levels(rng.normal(centre, 1, items) + rng.normal(0, noise, (raters, items))), kind, range(5)
        )

    return draw


def grouped(size):
    """`items` groups, in each of which half of the items are labelled just as the first is."""

    def draw(rng, items):
        matrix = guessers(rng, raters=3, items=items * size, levels=3, skill=0.7)
        place = np.arange(items * size)
        copied = np.where(place % size < size / 2, place - place % size, place)
        return as_ratings(matrix[:, copied], "nominal", range(3), groups=place // size)

    return draw


PANELS = [
    nominal(2, [0.5, 0.5], 0.8),
    nominal(3, [0.9, 0.1], 0.9),
    nominal(5, [0.7, 0.2, 0.1], 0.5),
    nominal(4, [0.25] * 4, 0.7, gaps=0.3),
    ordered("ordinal", 3, 0, 0.7),
    ordered("ordinal", 2, 1, 0.4),
    ordered("interval", 5, 0.5, 1.2),
    nominal(3, [0.3, 0.2, 0.15, 0.15, 0.1, 0.05, 0.05], 0.75, kind="sets", values=SETS),
    nominal(2, [0.5, 0.2, 0.1, 0.05, 0.05, 0.05, 0.05], 0.9, kind="sets", values=SETS),
    nominal(4, [1 / 7] * 7, 0.6, kind="sets", values=SETS),
    grouped(4),
]


def coefficients(ratings):
    found = {"Krippendorff's alpha": alpha(ratings)}
    if ratings.scale.kind == "sets":
        return {"Alpha on label sets": found.popitem()[1]}
    both = fleiss_and_gwet(ratings, ratings.scale.weighting)
    kappa = cohen_kappa(ratings.of(0), ratings.of(1), scale=ratings.scale, groups=ratings.groups)
    return found | {
        "Cohen's kappa": kappa.fitting,
        "Fleiss' kappa": both.fleiss,
        "Gwet's AC": both.gwet,
        "Raw agreement": raw_agreement(ratings),
    }


def covers(estimate, truth):
    return [] if estimate.low is None else [estimate.low <= truth <= estimate.high]


def agreement_coverage(samples, sizes=SIZES):
    """By coefficient and size, each panel's coverage. The truth is the coefficient on 200,000 items."""
    rng, found = np.random.default_rng(1), defaultdict(list)
    for draw in PANELS:
        truth = coefficients(draw(rng, 200_000 if samples > 100 else 20_000))
        for size in sizes:
            drawn = [coefficients(draw(rng, size)) for _ in range(samples)]
            for name, true in truth.items():
                found[name, size].append(np.mean([x for each in drawn for x in covers(each[name], true.value)]))
    return found


def correction_coverage(samples, sizes=SIZES, items=1000):
    """By design and size, the coverage for each pass rate and judge."""
    rng, found = np.random.default_rng(2), defaultdict(list)
    groups, everywhere = np.arange(items), np.zeros(items, dtype=np.int64)
    for rate, (tpr, tnr), size in product([0.5, 0.75, 0.9], [(0.95, 0.9), (0.9, 0.6), (0.75, 0.8)], sizes):
        hits = defaultdict(list)
        for _ in range(samples):
            human = (rng.random(items) < rate).astype(np.float64)
            judge = (rng.random(items) < np.where(human, tpr, 1 - tnr)).astype(np.int64)
            halves = np.where(judge, judge.cumsum(), (1 - judge).cumsum()) <= size // 2
            for name, design, sampled in [("at random", everywhere, groups < size), ("by verdict", judge, halves)]:
                strata = post_strata(design, verdict=judge, level=judge, sampled=sampled)
                estimate = stratified(human, strata, sampled=sampled, groups=groups).estimate
                hits[f"Pass rate, sampled {name}"] += covers(estimate, rate)
            extra = np.arange(size) % 2  # A sample by true class comes from outside the items whose rate is asked for.
            said = np.r_[rng.random(size) < np.where(extra, tpr, 1 - tnr), judge > 0]
            everything = np.arange(size + items)
            estimate = rogan_gladen(np.r_[extra, human], said, sampled=everything < size, groups=everything)
            hits["Pass rate, sampled by true class"] += covers(estimate, rate)
        for name, covered in hits.items():
            found[name, size].append(np.mean(covered))
    return found


def score_coverage(samples, sizes=SIZES, items=1000):
    """The same for the mean score and the top level's share on five levels, and for a system's strength."""
    rng, found = np.random.default_rng(3), defaultdict(list)
    groups, strengths = np.arange(items), np.array([-0.9, -0.3, 0.3, 0.9])
    for centre, noise, size in product([0, 1], [0.4, 1], sizes):
        population = on_five_levels(rng.normal(centre, 1, 1_000_000))
        mean, top, hits = population.mean() / 4, (population == 4).mean(), defaultdict(list)
        for _ in range(samples):
            quality, sampled = rng.normal(centre, 1, items), groups < size
            human, judge = on_five_levels(quality), on_five_levels(quality + rng.normal(0.4, noise, items))
            hits["Mean score"] += covers(prediction_powered(human / 4, judge / 4, sampled=sampled, groups=groups), mean)
            strata = post_strata(0 * judge, verdict=(judge > 2) * 1, level=judge, sampled=sampled)
            hits["A level's share"] += covers(
                stratified((human == 4) * 1.0, strata, sampled=sampled, groups=groups).estimate, top
            )
        for _ in range(samples // 4):
            first = rng.integers(4, size=size)
            second = (first + rng.integers(1, 4, size=size)) % 4
            won = rng.random(size) < 1 / (1 + np.exp(strengths[second] - strengths[first]))
            for system, estimate in bradley_terry(first, second, won * 1.0, groups[:size])[0].items():
                hits["Bradley-Terry strength"] += covers(estimate, strengths[system])
        for name, covered in hits.items():
            found[name, size].append(np.mean(covered))
    return found


def habits_of_one(rng, items, planted=None):
    """Which checks flag the first of four raters, who has the planted habit. Longer answers really are better."""
    quality = rng.normal(size=items)
    length, order = 8 + 0.6 * quality + 0.8 * rng.normal(size=items), np.arange(items)
    place, noise = order % 10 / 9, rng.normal(0, 0.6, (4, items))
    impressions = quality + noise
    impressions[0] += {
        "severity": -0.4,
        "spread": -0.4 * impressions[0],
        "length": 0.45 * (length - 8),
        "length_association": 0.45 * (length - 8),
        "drift": 0.8 * (order / items > 0.5) - 0.4,
        "drift_in_error": 2 * noise[0] * (order / items > 0.5),
        "sitting": 1.2 * (place - 0.5),
        "sitting_in_error": 2.5 * noise[0] * place,
    }.get(planted, 0)
    seconds = 60.0 * order + 7200 * (order // 10)
    ratings = as_ratings(on_five_levels(impressions), "ordinal", range(5))
    found = diagnose(ratings, Circumstances(length=length, seconds=np.r_[seconds, np.full(3 * items, np.nan)]))[
        0
    ].effects
    with_one_peer = diagnose(ratings.where(ratings.rater < 2), Circumstances(length=length))[0].effects
    found["length_association"] = with_one_peer["length_association"]

    others = 0.5 * quality + 0.87 * rng.normal(size=(2, 1, items)) + rng.normal(0, 0.6, (2, 4, items))
    if planted == "halo":
        others[:, 0] = 0.5 * impressions[0] + 0.7 * others[:, 0]
    found["halo"] = halos([ratings, *(as_ratings(on_five_levels(x), "ordinal", range(5)) for x in others)])[0]

    chance = rng.beta(8.5, 1.5, items) * np.array([[0.7 if planted == "gold" else 1], [1], [1], [1]])
    found["gold"] = on_gold(ratings.item, ratings.rater, (rng.random((4, items)) < chance).ravel(), order)[0][1]

    swapped = rng.integers(2, size=items)
    margin = 0.5 + quality + noise[0] + (planted == "side") * 0.7 * (1 - 2 * swapped)
    pairs = as_ratings([np.select([margin > 0.3, margin < -0.3], [0, 1], 2)], values=range(3))
    found["side"] = diagnose(pairs, Circumstances(pairwise=True, swapped=swapped))[0].effects["side"]
    return {check: effect.p_value is not None and effect.p_value <= 0.05 for check, effect in found.items()}


def alarms(samples, items, planted=None):
    """For each diagnostic, the share of samples in which its own p-value is at most 0.05."""
    rng = np.random.default_rng(4)
    found = [habits_of_one(rng, items, planted) for _ in range(samples)]
    return {check: np.mean([each.get(check, False) for each in found]) for check in get_args(Check)}


def comparison_alarms(samples, items, skill):
    """How often each measure tells two judges apart, when the second has a skill of 0.6 and the first this one."""
    rng, found = np.random.default_rng(5), defaultdict(list)
    for _ in range(samples):
        truth = rng.integers(4, size=items)
        *people, first, second = (
            np.where(rng.random(items) < s, truth, rng.integers(4, size=items)) for s in (0.8, 0.8, 0.8, skill, 0.6)
        )
        result = compare(
            Contests(as_ratings(people, "ordinal", range(4))), first, second, reference=truth, passing=[2, 3]
        )
        for measure, difference in result.differences.items():
            found[measure].append(difference.effect.p_value <= 0.05)
    return {measure: np.mean(hits) for measure, hits in found.items()}


def planned_power(samples, power):
    """Plan on a large pilot of a judge that is as good as three people, then see how often that many items prove it."""
    rng = np.random.default_rng(6)

    def study(items):
        *people, judge = guessers(rng, raters=4, items=items, levels=4, skill=0.7)
        return Contests(as_ratings(people, values=range(4))), judge

    items = for_alt_test(AltTest(*([x] for x in study(50_000))), epsilon=0.15, power=power)
    return items, np.mean([decide(*study(items), epsilon=0.15).conclusion == "can_stand_in" for _ in range(samples)])


def print_coverage(found):
    for name in dict.fromkeys(name for name, _ in found):
        cells = (f"{100 * np.mean(found[name, size]):.1f} ({100 * min(found[name, size]):.0f})" for size in SIZES)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    print("| Interval | 30 items | 50 items | 100 items |\n|---|---|---|---|")
    for coverage in (agreement_coverage, correction_coverage, score_coverage):
        print_coverage(coverage(1000))
    print("\n| Diagnostic | False alarms, 30 items | 100 items | Found, 100 items |\n|---|---|---|---|")
    few, many = alarms(2000, 30), alarms(2000, 100)
    for check in many:
        print(f"| {check} | {few[check]:.1%} | {many[check]:.1%} | {alarms(300, 100, check)[check]:.0%} |", flush=True)
    print("\n| Comparison, 100 items | False alarms | Found |\n|---|---|---|")
    equal, unequal = comparison_alarms(600, 100, 0.6), comparison_alarms(200, 100, 0.85)
    for measure in equal:
        print(f"| {measure} | {equal[measure]:.1%} | {unequal[measure]:.0%} |")
    for power in (0.8, 0.9):
        print(
            "Planned for {:.0%}: {} items, which proved the judge {:.0%} of the time".format(
                power, *planned_power(1000, power)
            )
        )
