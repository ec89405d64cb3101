from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from metrics.stats.alt_test import AltTest
from metrics.stats.data import ABSENT, FAILED
from metrics.stats.significance import benjamini_yekutieli, exact_test, score_statistic
from metrics.stats.verdict import decide


def leads_by_definition(matrix, judge, person, ordered):
    def loss(label, panel):
        return Fraction(sum((label - other) ** 2 if ordered else label != other for other in panel), len(panel))

    for column, said in zip(matrix.T.tolist(), judge.tolist(), strict=True):
        panel = [label for rater, label in enumerate(column) if label >= 0 and rater != person]
        if column[person] >= 0 and panel and said != ABSENT:
            yield 1 if said == FAILED else int(np.sign(loss(said, panel) - loss(column[person], panel)))


@pytest.mark.parametrize("kind", ["nominal", "ordinal"])
@pytest.mark.parametrize("seed", range(10))
def test_it_matches_the_definition_item_by_item_on_a_decimal_scale(seed, kind, simulate, as_ratings):
    rng = np.random.default_rng(seed)
    *people, judge = simulate(rng, raters=6, items=120, levels=5, gaps=0.3)
    matrix, judge = np.array(people), np.where(judge < 0, rng.choice([FAILED, ABSENT], 120), judge)
    test = AltTest(as_ratings(matrix, kind, [0.1, 0.2, 0.3, 0.4, 0.5]), judge, epsilon=0.3)
    leads = [list(leads_by_definition(matrix, judge, person, kind == "ordinal")) for person in range(5)]
    p_values = [stats.ttest_1samp(lead, 0.3, alternative="less").pvalue for lead in leads]
    rows = test.annotators().values()
    assert [(row.judge_better, row.ties, row.human_better) for row in rows] == [
        tuple(map(x.count, (-1, 0, 1))) for x in leads
    ]
    assert [row.p_value for row in rows] == pytest.approx(p_values)
    assert test.outcome().winning_rate == (stats.false_discovery_control(p_values, method="by") <= 0.05).mean()
    assert test.advantage().value == pytest.approx(np.mean([1 - x.count(1) / len(x) for x in leads]))


@pytest.fixture
def panel(simulate):
    return simulate(np.random.default_rng(3), raters=3, items=300, levels=4, skill=0.75)


def test_a_judge_that_follows_the_people_can_stand_in_and_a_random_one_cannot(panel, as_ratings):
    ratings = as_ratings(panel)
    assert decide(ratings, ratings.counts.argmax(axis=1), epsilon=0.1).conclusion == "can_stand_in"
    assert decide(ratings, np.random.default_rng(0).integers(4, size=300), epsilon=0.2).conclusion == "not_proven"


def test_failing_on_an_item_does_not_excuse_the_judge_from_it(panel, as_ratings):
    ratings = as_ratings(panel)
    verdict = decide(ratings, np.where(np.arange(300) % 2, FAILED, ratings.counts.argmax(axis=1)), epsilon=0.1)
    assert (verdict.outcome.passed, verdict.without_failures.passed) == (False, True)
    assert decide(ratings, np.full(300, FAILED), epsilon=0.2).advantage.value == 0


def test_a_pass_that_a_constant_judge_also_gets_is_uninformative(as_ratings):
    matrix = (np.random.default_rng(0).random((3, 400)) < 0.96).astype(int)
    verdict = decide(as_ratings(matrix), np.ones(400, dtype=int), epsilon=0.1)
    assert (verdict.outcome.passed, verdict.conclusion, verdict.constant_level) == (True, "uninformative", 1)


def test_thirty_ties_pass_the_paper_but_not_the_exact_test(as_ratings):
    labels = np.arange(30) % 3
    verdict = decide(as_ratings([labels] * 3), labels, epsilon=0.01)
    assert (verdict.outcome.passed, verdict.exact.passed, verdict.conclusion) == (True, False, "not_proven")
    assert all(row.no_variance and row.p_value == 0 for row in verdict.annotators.values())
    assert verdict.advantage.low < 1


def test_copies_of_a_few_items_do_not_prove_a_judge(simulate, as_ratings):
    groups = np.arange(20).repeat(50)
    *people, judge = simulate(np.random.default_rng(2), raters=4, items=20, levels=4, skill=0.7)[:, groups]
    assert decide(as_ratings(people), judge, epsilon=0.15).conclusion == "can_stand_in"
    verdict = decide(as_ratings(people, groups=groups), judge, epsilon=0.15)
    assert (verdict.outcome.passed, verdict.clustered.passed, verdict.conclusion) == (True, False, "not_proven")


def test_a_pass_on_a_few_groups_is_not_enough_evidence(panel, as_ratings):
    ratings = as_ratings(panel, groups=np.arange(300) % 4)
    verdict = decide(ratings, ratings.counts.argmax(axis=1), epsilon=0.1)
    assert (verdict.conclusion, "4 of the 10 groups" in verdict.reason) == ("not_enough_evidence", True)


def test_too_few_items_give_no_result_and_say_how_many_are_lacking(panel, as_ratings):
    verdict = decide(as_ratings(panel[:, :29]), panel[0, :29], epsilon=0.1)
    assert (verdict.conclusion, verdict.outcome, verdict.lacking) == ("not_enough_evidence", None, {0: 1, 1: 1, 2: 1})


def test_textbook_values(textbook):
    for row in textbook["alt_test_exact"]["rows"]:
        counts = (row["human_better"], row["judge_better"], row["n"], row["epsilon"])
        assert (score_statistic(*counts), exact_test(*counts)) == pytest.approx((row["z"], row["p_value"]))
    case = textbook["benjamini_yekutieli"]
    assert benjamini_yekutieli(np.array(case["p_values"])) == pytest.approx(case["expected"]["adjusted"]["value"])
