from dataclasses import astuple

import numpy as np
import pytest
from sklearn import metrics

from benchmarks.simulated import as_ratings, guessers
from metrics.stats import planning
from metrics.stats.comparison import compare, standing
from metrics.stats.contests import Contests
from metrics.stats.data import FAILED, Estimate
from metrics.stats.significance import holm, paired_shares


@pytest.fixture
def judges():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=200)
    return truth, *(np.where(rng.random(200) < skill, truth, rng.integers(4, size=200)) for skill in (0.9, 0.5))


def compared(truth, first, second, groups=None):
    contests = Contests(as_ratings([truth] * 3, "ordinal", range(4), groups))
    return compare(contests, first, second, reference=truth, passing=[2, 3]).differences


def test_every_measure_finds_the_better_judge_from_either_side_and_none_tells_a_judge_from_itself(judges):
    truth, good, poor = judges
    for first, second, expected in [(good, poor, "better"), (poor, good, "worse"), (good, good, "undecided")]:
        found = compared(truth, first, second)
        assert [standing(measure, x.effect) for measure, x in found.items()] == [expected] * 7


def test_each_judges_figure_agrees_with_scikit_learn(judges):
    truth, good, poor = judges
    found = compared(*judges)
    assert [found["kappa"].first, found["f1"].second, found["absolute_error"].second] == pytest.approx(
        [
            metrics.cohen_kappa_score(truth, good, weights="quadratic"),
            metrics.f1_score(truth > 1, poor > 1),
            metrics.mean_absolute_error(truth, poor),
        ]
    )


def test_failing_is_no_way_to_a_smaller_error(judges):
    truth, _, poor = judges
    assert compared(truth, np.where(poor == truth, poor, FAILED), poor)["absolute_error"].effect.estimate.low > 0


def test_copies_of_a_few_items_do_not_decide_a_comparison():
    groups = np.arange(20).repeat(30)
    labels = guessers(np.random.default_rng(1), raters=3, items=20, levels=4)[:, groups]
    found = [compared(*labels, each)["accuracy"].effect for each in (None, groups)]
    assert [standing("accuracy", effect) == "undecided" for effect in found] == [False, True]


def test_textbook_paired_difference(textbook):
    case = textbook["paired_versions"]
    found = paired_shares(case["only_new_right"], case["only_old_right"], case["n"])
    assert found.p_value == pytest.approx(case["expected"]["mcnemar_exact"]["value"], abs=1e-9)
    assert astuple(found.estimate)[1:3] == pytest.approx(case["expected"]["score_interval_95"]["value"], abs=1e-8)


def test_holm():
    assert holm(np.array([0.04, 0.01, 0.03, 0.5])) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_sample_sizes():
    assert planning.for_share(0.5, margin=0.05) == 381
    assert planning.for_flawless_run(0.05) == 59
    assert planning.for_width(Estimate(0.5, 0.25, 0.75, 40), margin=0.125) == 160
    assert planning.for_difference(0.1, discordant=0.2) == 155
