from dataclasses import replace

import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from benchmarks.simulated import as_ratings, guessers
from metrics.stats.alpha import alpha
from metrics.stats.data import Scale
from metrics.stats.fleiss import fleiss_and_gwet
from metrics.stats.intervals import mean_share, wilson
from metrics.stats.kappa import cohen_kappa, kappa_grid, pairwise_kappas

KINDS = ["nominal", "ordinal", "interval"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(20))
def test_alpha_agrees_with_the_krippendorff_package(seed, kind):
    rng = np.random.default_rng(seed)
    levels = int(rng.choice([2, 3, 5, 8, 40]))
    values = np.cumsum(rng.uniform(0.1, 3, levels))
    matrix = guessers(rng, raters=rng.integers(2, 9), items=rng.integers(15, 80), levels=levels, gaps=rng.random() / 2)
    expected = krippendorff.alpha(np.where(matrix < 0, np.nan, values[matrix]), level_of_measurement=kind)
    found = alpha(as_ratings(matrix, kind, values))
    assert found.value == pytest.approx(expected, abs=1e-10)
    assert found.low <= found.value <= found.high <= 1


@pytest.mark.parametrize("seed", range(20))
def test_kappa_agrees_with_scikit_learn_for_every_pair(seed):
    rng = np.random.default_rng(seed)
    levels = int(rng.integers(2, 7))
    matrix = guessers(rng, raters=4, items=60, levels=levels, gaps=0.3)
    matrix[matrix == 1] = 1 if levels == 2 else 0  # A declared level that nobody used still counts as a step.
    kappas, count = pairwise_kappas(as_ratings(matrix, "ordinal", range(levels)), most=10)
    assert count == len(kappas) == 6
    for pair, kappa in kappas.items():
        both = matrix[list(pair)][:, (matrix[list(pair)] >= 0).all(axis=0)]
        assert kappa.plain.n == both.shape[1]
        for found, weights in [(kappa.plain, None), (kappa.linear, "linear"), (kappa.quadratic, "quadratic")]:
            assert found.value == pytest.approx(
                cohen_kappa_score(*both, labels=range(levels), weights=weights), abs=1e-12
            )


def test_copies_of_an_item_within_a_group_do_not_narrow_a_share():
    hits = np.arange(40) < 30
    alone = mean_share(hits, np.arange(40), if_empty="")
    copied = mean_share(hits.repeat(5), np.arange(40).repeat(5), if_empty="")
    assert (alone.low, alone.high) == pytest.approx(wilson(0.75, 40))
    assert (copied.low, copied.high) == pytest.approx((alone.low, alone.high), abs=0.005)


def test_a_few_groups_give_a_figure_but_no_interval():
    found = alpha(
        as_ratings(guessers(np.random.default_rng(0), raters=3, items=60, levels=3), groups=np.arange(60) % 3)
    )
    assert (found.value > 0, found.low, found.high) == (True, None, None)
    assert "groups" in found.reason


def test_an_undeclared_level_is_an_error():
    with pytest.raises(ValueError, match="declared"):
        replace(as_ratings([[0, 1, 2]]), scale=Scale("nominal", (0, 1)))


def test_the_grid_gives_each_pairs_kappa():
    ratings = as_ratings(guessers(np.random.default_rng(0), raters=6, items=40, levels=4, gaps=0.4), "ordinal")
    grid = kappa_grid(ratings, most=6)
    for (first, second), kappa in pairwise_kappas(ratings, most=15)[0].items():
        assert (grid.kappa[second, first], grid.shared[first, second]) == pytest.approx(
            (kappa.quadratic.value, kappa.plain.n)
        )
    assert kappa_grid(ratings, most=2).raters.tolist() == sorted(
        np.argsort(-np.bincount(ratings.rater), kind="stable")[:2]
    )


def test_thousands_of_groups_get_the_interval_that_their_number_deserves():
    rng = np.random.default_rng(0)
    matrix = guessers(rng, raters=5, items=24_000, levels=5)
    alone, dealt = (alpha(as_ratings(matrix, groups=np.arange(24_000) // size)) for size in (1, 4))
    assert dealt.width == pytest.approx(alone.width, rel=0.1)


def textbook_ratings(case):
    if "ratings_rater_by_item" in case:
        return [[-1 if x is None else x - 1 for x in row] for row in case["ratings_rater_by_item"]], 5
    if "counts_item_by_category" in case:
        return np.transpose([np.arange(5).repeat(row) for row in case["counts_item_by_category"]]), 5
    table = np.array(case["table_rater1_by_rater2"])
    return np.divmod(np.arange(table.size).repeat(table.ravel()), len(table)), len(table)


@pytest.mark.parametrize(
    "name",
    [
        "krippendorff_4x12",
        "fleiss_10x5",
        "fleiss_1971_15_patients",
        "gwet_abstractors",
        "kappa_paradox",
        "unused_levels",
    ],
)
def test_textbook_coefficients(name, textbook):
    matrix, levels = textbook_ratings(textbook[name])
    for key, expected in textbook[name]["expected"].items():
        method, how, *rest = [*key.split("_"), "identity"]
        values = np.arange(1, 8 if "declared" in rest else levels + 1)
        ratings, weighting = (
            as_ratings(matrix, how if how in KINDS else "ordinal", values),
            how.replace("identity", "plain"),
        )
        if method == "alpha":
            ratio = (np.subtract.outer(values, values) / np.add.outer(values, values)) ** 2
            found = alpha(ratings, distance=ratio if how == "ratio" else None)
        elif method == "cohen":
            found = getattr(cohen_kappa(*matrix, scale=ratings.scale, groups=ratings.groups), weighting)
        else:
            found = getattr(fleiss_and_gwet(ratings, weighting), method)
        assert found.value == pytest.approx(expected["value"], abs=1e-9), key


def test_textbook_sets_and_shares(textbook):
    case = textbook["multi_label"]
    masks = [
        [-1 if x is None else sum(1 << "abc".index(c) for c in x) for x in row] for row in case["ratings_item_by_rater"]
    ]
    ratings = as_ratings(np.transpose(masks), "sets", range(8))
    found = [alpha(ratings).value, alpha(ratings, distance=ratings.scale.distance("jaccard")).value]
    assert found == pytest.approx(
        [case["expected"][f"alpha_{name}"]["value"] for name in ["masi", "jaccard"]], abs=1e-9
    )
    for name, expected in textbook["wilson_95"]["expected"].items():
        hits, n = map(int, name.split("_of_"))
        assert wilson(hits / n, n) == pytest.approx(expected["value"])
