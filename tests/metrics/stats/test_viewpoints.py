import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from metrics.stats.confidence import calibration
from metrics.stats.viewpoints import FAIL, PASS, SPLIT, Votes, decide, sides, tension

RULES = ["gate", "veto", "majority", "worst", "mean", "borda", "copeland"]


def decision(rule, ranks, weights=None):
    ranks = np.array(ranks)
    votes = Votes(ranks, ranks >= 3, (ranks == 0) & (np.arange(len(ranks)) == 0)[:, None], np.full(len(ranks), 3.0))
    return decide(rule, votes, weights=np.array(weights or [1.0] * len(ranks)), gate=0, ranker=1)


def test_each_rule_on_a_small_case():
    ranks = [[4, 3, 2, 0, 3], [2, 4, 4, 4, 3]]
    assert {rule: decision(rule, ranks).outcome.tolist() for rule in RULES[:5]} == {
        "gate": [PASS, PASS, FAIL, FAIL, PASS],
        "veto": [FAIL, PASS, FAIL, FAIL, PASS],
        "majority": [SPLIT, PASS, SPLIT, FAIL, PASS],
        "worst": [FAIL, PASS, FAIL, FAIL, PASS],
        "mean": [PASS, PASS, PASS, FAIL, PASS],
    }
    assert decision("gate", ranks).places.tolist() == [3, 1, 4, 5, 2]
    assert decision("mean", ranks, [0.0, 1.0]).outcome.tolist() == [FAIL, PASS, PASS, FAIL, PASS]


@pytest.mark.parametrize("seed", range(5))
def test_rankings_match_their_definitions_and_a_fatal_item_is_always_last(seed):
    ranks = np.random.default_rng(seed).integers(5, size=(3, 30))
    ahead, sound = np.sign(ranks[:, :, None] - ranks[:, None, :]), ranks[0] > 0
    assert np.allclose(decision("borda", ranks).points[sound], (((ahead + 1) / 2).sum(axis=(0, 2)) - 1.5)[sound])
    assert np.allclose(decision("copeland", ranks).points[sound], np.sign(ahead.sum(axis=0)).sum(axis=1)[sound])
    for rule in RULES:
        places = decision(rule, ranks).places
        assert places[~sound].min() > places[sound].max()


def test_noise_alone_is_seldom_called_tension_and_a_real_gap_is():
    rng, groups = np.random.default_rng(0), np.arange(100)

    def found(shifted):
        chances = rng.dirichlet(np.full(5, 0.4), size=100)
        other = np.where((groups < shifted)[:, None], np.roll(chances, 2, axis=1), chances)
        return tension(rng.multinomial(3, chances), rng.multinomial(3, other), groups).excess

    null = [found(0) for _ in range(400)]
    assert np.mean([x.estimate.low <= 0 <= x.estimate.high for x in null]) > 0.92
    assert np.mean([found(40).p_value <= 0.05 for _ in range(100)]) > 0.9


def test_a_blend_is_placed_only_where_the_viewpoints_differ():
    shares = sides(np.array([0, 4, 2, 4, 1]), np.array([[0, 0, 0, 1, 3], [4, 4, 4, 2, 3]]), np.arange(5))
    assert [(share.value, share.n) for share in shares] == [(0.25, 4)] * 4


def test_calibration_agrees_with_scikit_learn_and_clears_a_calibrated_judge():
    rng, alarms = np.random.default_rng(0), []
    for _ in range(100):
        confidence = rng.choice([0.6, 0.8, 0.95], 50)
        right = rng.random(50) < confidence
        found = calibration(confidence, right, tolerance=0)
        assert (found.brier, found.auroc) == pytest.approx(
            (brier_score_loss(right, confidence), roc_auc_score(right, confidence))
        )
        assert found.ece == pytest.approx(
            sum(abs((right - confidence)[confidence == x].sum()) for x in {*confidence}) / 50
        )
        alarms.append([found.overconfidence.p_value <= 0.05, found.ece_p_value <= 0.05])
    assert np.mean(alarms, axis=0).max() < 0.1
