import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn import metrics

from benchmarks.simulated import as_ratings, guessers
from metrics.stats.classification import classify, majority
from metrics.stats.data import ABSENT, FAILED, Scale
from metrics.stats.replicates import combine_replicates


@pytest.mark.parametrize("seed", range(8))
def test_rates_agree_with_scikit_learn(seed):
    truth, said = guessers(np.random.default_rng(seed), raters=2, items=80, levels=4)
    found = classify(as_ratings([truth], "ordinal"), reference=truth, judge=said, passing=[2, 3])
    passes = (truth >= 2, said >= 2)
    assert found.accuracy.value == pytest.approx(metrics.accuracy_score(truth, said))
    assert found.kappa.plain.value == pytest.approx(metrics.cohen_kappa_score(truth, said))
    assert found.passing.precision.value == pytest.approx(metrics.precision_score(*passes))
    assert found.passing.tpr.value == pytest.approx(metrics.recall_score(*passes))
    assert found.passing.tnr.value == pytest.approx(metrics.recall_score(*passes, pos_label=False))
    assert found.passing.f1.value == pytest.approx(metrics.f1_score(*passes))
    assert found.balanced_accuracy.value == pytest.approx(metrics.balanced_accuracy_score(truth, said))
    assert found.mcc.value == pytest.approx(metrics.matthews_corrcoef(*passes))
    assert found.errors.absolute.value == pytest.approx(metrics.mean_absolute_error(truth, said))
    assert found.errors.signed.value == pytest.approx(said.mean() - truth.mean())
    assert found.errors.within_one.value == pytest.approx(np.mean(abs(said - truth) < 2))
    assert found.errors.spearman.value == pytest.approx(spearmanr(truth, said).statistic)
    per_level = [[rates.precision.value, rates.tpr.value, rates.f1.value] for rates in found.per_level]
    assert np.transpose(per_level) == pytest.approx(
        np.array(metrics.precision_recall_fscore_support(truth, said, average=None)[:3])
    )
    assert np.array(found.confusion)[:, :-1].tolist() == metrics.confusion_matrix(truth, said).tolist()


def test_a_failure_is_wrong_on_either_side_and_an_item_never_tried_is_left_out():
    truth, said = np.array([1, 1, 0, 0, 0]), np.array([1, FAILED, 0, FAILED, ABSENT])
    found = classify(as_ratings([truth]), reference=truth, judge=said, passing=[1])
    assert (found.accuracy.value, found.accuracy.n) == (0.5, 4)
    assert (found.passing.tpr.value, found.passing.tnr.value, found.passing.precision.value) == (0.5, 0.5, 1)
    assert found.confusion == ((1, 0, 1), (0, 1, 1))


def test_a_rate_with_nothing_to_count_is_undefined():
    truth = np.array([0, 0])
    rates = classify(as_ratings([truth]), reference=truth, judge=truth, passing=[1]).passing
    assert [rate.value for rate in (rates.tpr, rates.precision, rates.f1, rates.tnr)] == [None, None, None, 1]


def test_a_majority_is_strict():
    columns = [[0, 0, 1, -1], [0, 0, 1, 1], [0, 0, 1, 2], [2, -1, -1, -1], [-1] * 4]
    assert majority(as_ratings(np.transpose(columns))).tolist() == [0, ABSENT, ABSENT, 2, ABSENT]


@pytest.mark.parametrize(
    ("kind", "levels", "expected"),
    [
        ("ordinal", [2, 0, 1], 1),
        ("ordinal", [2, 0], 0),
        ("nominal", [2, 0, 0], 0),
        ("nominal", [2, 0, 0, 2], 2),
        ("ordinal", [FAILED, 2], 2),
        ("nominal", [FAILED, FAILED, 2], FAILED),
    ],
)
def test_replicates_become_one_label(kind, levels, expected):
    item, replicate = np.zeros(len(levels), dtype=int), np.arange(len(levels))
    labels = combine_replicates(item, replicate[::-1], np.array(levels[::-1]), scale=Scale(kind, (0, 1, 2)), items=2)
    assert labels.tolist() == [expected, ABSENT]
