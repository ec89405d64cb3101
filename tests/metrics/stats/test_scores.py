import numpy as np
import pytest

from metrics.stats.combined import Part, combine
from metrics.stats.correction import post_strata, prediction_powered, rogan_gladen, stratified
from metrics.stats.data import ABSENT, FAILED
from metrics.stats.ranking import bradley_terry, log_strengths


def sample(tp, fn, fp, tn, *, judge_pass, n):
    human = np.repeat([1.0, 1, 0, 0, 0], [tp, fn, fp, tn, n])
    judge = np.repeat([1, 0, 1, 0, 1, 0], [tp, fn, fp, tn, judge_pass, n - judge_pass])
    return human, judge, {"sampled": np.arange(len(judge)) < tp + fn + fp + tn, "groups": np.arange(len(judge))}


def test_textbook_corrections(textbook):
    case = textbook["corrected_pass_rate"]
    human, judge, design = sample(**case["labelled"], **case["unlabelled"])
    powered = prediction_powered(human, judge * 1.0, **design)
    expected = {name: each["value"] for name, each in case["expected"].items()}
    assert [powered.value, powered.low, powered.high] == pytest.approx(
        [expected["ppi_estimate"], *expected["ppi_wald_95"]], abs=1e-9
    )
    assert stratified(human, judge, **design).estimate.value == pytest.approx(expected["stratified_estimate"], abs=1e-9)
    assert rogan_gladen(human, judge > 0, **design).value == pytest.approx(expected["rogan_gladen"], abs=1e-9)


def test_a_good_judge_saves_labels_and_a_guessing_one_saves_none():
    good, guessing = sample(48, 2, 2, 48, judge_pass=5000, n=10_000), sample(25, 25, 25, 25, judge_pass=5000, n=10_000)
    saved = [stratified(human, judge, **design).saved for human, judge, design in (good, guessing)]
    assert 350 < saved[0] < 550  # A correlation of 0.92 divides the variance by 6.5, less what is unknown about it.
    assert saved[1] <= 1


def test_a_verdict_that_nobody_sampled_falls_back_to_the_people_only_if_the_sample_was_random():
    human, judge, design = sample(15, 0, 5, 0, judge_pass=50, n=100)
    found = [
        stratified(
            human, post_strata(drawn_by, verdict=judge, level=judge, sampled=design["sampled"]), **design
        ).estimate
        for drawn_by in (0 * judge, judge)
    ]
    assert [found[0].value, found[1].value] == [0.75, None]


def test_copies_within_a_group_do_not_narrow_a_corrected_rate():
    human, judge, design = sample(30, 5, 5, 20, judge_pass=300, n=500)
    copies = stratified(human.repeat(4), judge.repeat(4), **{name: x.repeat(4) for name, x in design.items()})
    assert copies.estimate.width == pytest.approx(stratified(human, judge, **design).estimate.width, rel=0.05)


def test_a_fatal_level_fails_the_item_whatever_the_rest_says():
    safety = Part(np.array([0.0, 1]), np.array([True, False]), weight=0)
    style = Part(np.array([0, 0.5, 1]), np.zeros(3, dtype=bool), weight=3)
    found = combine(
        [safety, style], [safety.of(np.array([0, 1, 0, 1, ABSENT])), style.of(np.array([2, 1, FAILED, ABSENT, 2]))]
    )
    assert found.score[found.known].tolist() == [0, 0.5]
    assert (found.known.tolist(), found.fatal.sum()) == ([True, True, False, False, False], 2)


def test_a_criterion_that_does_not_apply_leaves_the_mean_to_the_others():
    part, answered = Part(np.array([0, 0.5, 1]), np.zeros(3, dtype=bool), weight=1), np.ones(3, dtype=bool)
    scored = [part.of(np.array([2, 2, ABSENT])), part.of(np.array([1, ABSENT, ABSENT]))]
    found = combine([part, part], scored, [answered, answered])
    assert (found.score.tolist(), found.known.tolist()) == ([0.75, 1, 0], [True, True, False])


def test_textbook_strengths(textbook):
    case = textbook["bradley_terry"]
    found = log_strengths(np.array([case["wins_row_over_column"]], dtype=float), np.zeros((1, 2, 4)))[0]
    assert found == pytest.approx(case["expected"]["log_strength_centred"]["value"], abs=1e-8)


def test_systems_that_never_met_are_ranked_apart_and_an_unbeaten_one_stays_finite():
    first, second, won = np.repeat([[0, 1, 3], [1, 2, 4], [2, 1, 0]], 20, axis=1)
    leagues = bradley_terry(first, second, won / 2, np.arange(60))
    assert [sorted(league) for league in leagues] == [[0, 1, 2], [3, 4]]
    assert [next(iter(league)) for league in leagues] == [0, 4]
    assert 0 < leagues[1][4].low < leagues[1][4].value < 3
