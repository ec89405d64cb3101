from dataclasses import astuple, replace

import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from metrics.stats.alpha import alpha, raw_agreement
from metrics.stats.data import Scale
from metrics.stats.intervals import mean_share, wilson
from metrics.stats.kappa import cohen_kappa, pairwise_kappas

KINDS = ["nominal", "ordinal", "interval"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(20))
def test_alpha_agrees_with_the_krippendorff_package(seed, kind, simulate, as_ratings):
    rng = np.random.default_rng(seed)
    levels = int(rng.choice([2, 3, 5, 8, 40]))
    values = np.cumsum(rng.uniform(0.1, 3, levels))
    matrix = simulate(rng, raters=rng.integers(2, 9), items=rng.integers(15, 80), levels=levels, gaps=rng.random() / 2)
    expected = krippendorff.alpha(np.where(matrix < 0, np.nan, values[matrix]), level_of_measurement=kind)
    found = alpha(as_ratings(matrix, kind, values))
    assert found.value == pytest.approx(expected, abs=1e-10)
    assert found.low <= found.value <= found.high <= 1


@pytest.mark.parametrize("seed", range(20))
def test_kappa_agrees_with_scikit_learn_for_every_pair(seed, simulate, as_ratings):
    rng = np.random.default_rng(seed)
    levels = int(rng.integers(2, 7))
    matrix = simulate(rng, raters=4, items=60, levels=levels, gaps=0.3)
    matrix[matrix == 1] = 1 if levels == 2 else 0  # A declared level that nobody used still counts as a step.
    kappas, count = pairwise_kappas(as_ratings(matrix, "ordinal", range(levels)), most=10)
    assert count == len(kappas) == 6
    for pair, kappa in kappas.items():
        both = matrix[list(pair)][:, (matrix[list(pair)] >= 0).all(axis=0)]
        assert kappa.plain.n == both.shape[1]
        for found, weights in [(kappa.plain, None), (kappa.quadratic, "quadratic")]:
            assert found.value == pytest.approx(
                cohen_kappa_score(*both, labels=range(levels), weights=weights), abs=1e-12
            )


@pytest.mark.parametrize("kind", KINDS)
def test_order_names_and_units_change_neither_alpha_nor_its_interval(kind, simulate, as_ratings):
    rng = np.random.default_rng(0)
    matrix, groups = simulate(rng, raters=4, items=90, levels=4, gaps=0.2), rng.integers(40, size=90)
    order, values = rng.permutation(90), np.array([1, 2, 5, 6])
    shuffled = as_ratings(matrix[::-1, order], kind, values / 10 - 3, groups=39 - groups[order])
    assert astuple(alpha(shuffled)) == pytest.approx(astuple(alpha(as_ratings(matrix, kind, values, groups))))


@pytest.mark.parametrize("seed", range(60))
def test_no_small_input_gives_nan_or_an_interval_without_width(seed, simulate, as_ratings):
    rng = np.random.default_rng(seed)
    matrix = simulate(rng, raters=rng.integers(1, 4), items=rng.integers(1, 6), levels=2, skill=0.9, gaps=0.3)
    ratings = as_ratings(matrix, KINDS[seed % 3], range(3))
    kappas = [kappa.plain for kappa in pairwise_kappas(ratings, most=5)[0].values()]
    for estimate in [alpha(ratings), raw_agreement(ratings), *kappas]:
        assert estimate.reason if estimate.value is None else estimate.low < estimate.high
        assert estimate.value is None or estimate.low <= estimate.value <= estimate.high


@pytest.mark.parametrize("per_group", [1, 4])
def test_intervals_cover_the_true_agreement_about_95_times_in_100(per_group, simulate, as_ratings):
    rng, covered = np.random.default_rng(1), []
    groups = np.arange(50).repeat(per_group)
    for _ in range(300):  # With skill 0.7, two raters agree beyond chance on 0.7² of the items.
        matrix = simulate(rng, raters=3, items=50, levels=3, skill=0.7)[:, groups]
        ratings = as_ratings(matrix, groups=groups)
        found = [alpha(ratings), cohen_kappa(*matrix[:2], scale=ratings.scale, groups=groups).plain]
        covered.append([estimate.low <= 0.49 <= estimate.high for estimate in found])
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.035)


def test_copies_of_an_item_within_a_group_do_not_narrow_a_share():
    hits = np.arange(40) < 30
    alone = mean_share(hits, np.arange(40), if_empty="")
    copied = mean_share(hits.repeat(5), np.arange(40).repeat(5), if_empty="")
    assert (alone.low, alone.high) == pytest.approx(wilson(0.75, 40))
    assert (copied.low, copied.high) == pytest.approx((alone.low, alone.high), abs=0.005)


def test_a_few_groups_give_a_figure_but_no_interval(simulate, as_ratings):
    found = alpha(
        as_ratings(simulate(np.random.default_rng(0), raters=3, items=60, levels=3), groups=np.arange(60) % 3)
    )
    assert (found.value > 0, found.low, found.high) == (True, None, None)
    assert "groups" in found.reason


def test_an_undeclared_level_is_an_error(as_ratings):
    with pytest.raises(ValueError, match="declared"):
        replace(as_ratings([[0, 1, 2]]), scale=Scale("nominal", (0, 1)))


def test_textbook_values(textbook, as_ratings):
    case = textbook["krippendorff_4x12"]
    matrix = [[-1 if x is None else x - 1 for x in row] for row in case["ratings_rater_by_item"]]
    for kind in KINDS:
        assert alpha(as_ratings(matrix, kind)).value == pytest.approx(case["expected"][f"alpha_{kind}"]["value"])
    for name in ["gwet_abstractors", "unused_levels"]:
        table, expected = np.array(textbook[name]["table_rater1_by_rater2"]), textbook[name]["expected"]
        first, second = np.divmod(np.arange(table.size).repeat(table.ravel()), len(table))
        kappa = cohen_kappa(
            first, second, scale=Scale("ordinal", tuple(range(len(table)))), groups=np.arange(table.sum())
        )
        assert kappa.plain.value == pytest.approx(expected["cohen_identity"]["value"])
        assert kappa.quadratic.value == pytest.approx(expected["cohen_quadratic"]["value"])
    for name, expected in textbook["wilson_95"]["expected"].items():
        hits, n = map(int, name.split("_of_"))
        assert wilson(hits / n, n) == pytest.approx(expected["value"])
