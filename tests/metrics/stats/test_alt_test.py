from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from benchmarks.simulated import as_ratings, guessers
from metrics.stats.alt_test import AltTest, Scoreboard, jointly
from metrics.stats.contests import Contests
from metrics.stats.data import ABSENT, FAILED
from metrics.stats.significance import benjamini_yekutieli, exact_test, score_statistic
from metrics.stats.verdict import decide, more_items


def leads_by_definition(matrix, judge, person, ordered):
    def loss(label, panel):
        return Fraction(sum((label - other) ** 2 if ordered else label != other for other in panel), len(panel))

    for column, said in zip(matrix.T.tolist(), judge.tolist(), strict=True):
        panel = [label for rater, label in enumerate(column) if label >= 0 and rater != person]
        if column[person] >= 0 and panel and said != ABSENT:
            yield 1 if said == FAILED else int(np.sign(loss(said, panel) - loss(column[person], panel)))


@pytest.mark.parametrize("kind", ["nominal", "ordinal"])
@pytest.mark.parametrize("seed", range(10))
def test_it_matches_the_definition_item_by_item_on_a_decimal_scale(seed, kind):
    rng = np.random.default_rng(seed)
    *people, judge = guessers(rng, raters=6, items=120, levels=5, gaps=0.3)
    matrix, judge = np.array(people), np.where(judge < 0, rng.choice([FAILED, ABSENT], 120), judge)
    test = AltTest([Contests(as_ratings(matrix, kind, [0.1, 0.2, 0.3, 0.4, 0.5]))], [judge])
    leads = [list(leads_by_definition(matrix, judge, person, kind == "ordinal")) for person in range(5)]
    p_values = [stats.ttest_1samp(lead, 0.3, alternative="less").pvalue for lead in leads]
    rows = test.annotators(0.3).values()
    assert [(row.judge_better, row.ties, row.human_better) for row in rows] == [
        tuple(map(x.count, (-1, 0, 1))) for x in leads
    ]
    assert [row.p_value for row in rows] == pytest.approx(p_values)
    assert test.outcome(0.3).winning_rate == (stats.false_discovery_control(p_values, method="by") <= 0.05).mean()
    assert test.advantage().value == pytest.approx(np.mean([1 - x.count(1) / len(x) for x in leads]))


@pytest.fixture
def panel():
    return guessers(np.random.default_rng(3), raters=3, items=300, levels=4, skill=0.75)


def test_a_judge_that_follows_the_people_can_stand_in_and_a_random_one_cannot(panel):
    ratings = as_ratings(panel)
    assert decide(Contests(ratings), ratings.counts.argmax(axis=1), epsilon=0.1).conclusion == "can_stand_in"
    assert (
        decide(Contests(ratings), np.random.default_rng(0).integers(4, size=300), epsilon=0.2).conclusion
        == "not_proven"
    )


def test_failing_on_an_item_does_not_excuse_the_judge_from_it(panel):
    ratings = as_ratings(panel)
    verdict = decide(
        Contests(ratings), np.where(np.arange(300) % 2, FAILED, ratings.counts.argmax(axis=1)), epsilon=0.1
    )
    assert (verdict.outcome.passed, verdict.without_failures.passed) == (False, True)
    assert decide(Contests(ratings), np.full(300, FAILED), epsilon=0.2).advantage.value == 0


def test_a_pass_that_a_constant_judge_also_gets_is_uninformative():
    matrix = (np.random.default_rng(0).random((3, 400)) < 0.96).astype(int)
    verdict = decide(Contests(as_ratings(matrix)), np.ones(400, dtype=int), epsilon=0.1)
    assert (verdict.outcome.passed, verdict.conclusion, verdict.constant_level) == (True, "uninformative", 1)


def test_thirty_ties_pass_the_paper_but_not_the_exact_test():
    labels = np.arange(30) % 3
    verdict = decide(Contests(as_ratings([labels] * 3)), labels, epsilon=0.01)
    assert (verdict.outcome.passed, verdict.exact.passed, verdict.conclusion) == (True, False, "not_enough_evidence")
    assert all(row.no_variance and row.p_value == 0 for row in verdict.annotators.values())
    assert verdict.advantage.low < 1


def test_copies_of_a_few_items_do_not_prove_a_judge():
    groups = np.arange(20).repeat(50)
    *people, judge = guessers(np.random.default_rng(2), raters=4, items=20, levels=4, skill=0.7)[:, groups]
    assert decide(Contests(as_ratings(people)), judge, epsilon=0.15).conclusion == "can_stand_in"
    verdict = decide(Contests(as_ratings(people, groups=groups)), judge, epsilon=0.15)
    assert (verdict.outcome.passed, verdict.clustered.passed, verdict.conclusion) == (True, False, "not_proven")


def test_a_pass_on_a_few_groups_is_not_enough_evidence(panel):
    ratings = as_ratings(panel, groups=np.arange(300) % 4)
    verdict = decide(Contests(ratings), ratings.counts.argmax(axis=1), epsilon=0.1)
    assert (verdict.conclusion, "4 of the 10 groups" in verdict.reason) == ("not_enough_evidence", True)


def test_too_few_items_give_no_result_and_say_how_many_are_lacking(panel):
    verdict = decide(Contests(as_ratings(panel[:, :29])), panel[0, :29], epsilon=0.1)
    assert (verdict.conclusion, verdict.outcome, verdict.lacking) == ("not_enough_evidence", None, {0: 1, 1: 1, 2: 1})


def test_a_promising_judge_is_told_how_many_more_items_it_needs_and_a_poor_one_is_not():
    *people, judge = guessers(np.random.default_rng(3), raters=4, items=400, levels=4, skill=0.7)

    def verdict(items, labels=judge):
        return decide(Contests(as_ratings(np.array(people)[:, :items])), labels[:items], epsilon=0.15)

    early = verdict(40)
    assert (early.conclusion, early.outcome.passed) == ("not_enough_evidence", False)
    assert verdict(40 + early.more_items).conclusion == "can_stand_in"
    assert (verdict(40, judge[::-1]).conclusion, verdict(40, judge[::-1]).more_items) == ("not_proven", None)
    assert verdict(5).more_items == 25
    contests = Contests(as_ratings(np.array(people)[:, :40]))
    assert more_items(contests, judge[:40], epsilon=0.15, power=0.95) > early.more_items


def test_small_samples_are_tested_exactly_on_request_and_marked_provisional(panel):
    contests = Contests(as_ratings(panel[:, :25]))
    verdict = decide(contests, contests.ratings.counts.argmax(axis=1), epsilon=0.2, least=10)
    assert (verdict.conclusion, verdict.provisional) == ("can_stand_in", True)
    for row in verdict.annotators.values():
        assert row.p_value == exact_test(row.human_better, row.judge_better, 25, 0.2)


@pytest.mark.parametrize("kind", ["nominal", "ordinal"])
def test_against_one_expert_the_panel_is_that_person_alone(kind):
    expert, *others, judge = guessers(np.random.default_rng(0), raters=4, items=90, levels=4, gaps=0.2)
    judge = np.where(judge < 0, ABSENT, judge)
    test = AltTest([Contests(as_ratings([expert, *others], kind), expert=0)], [judge])
    assert test.tested == [1, 2]
    for person, row in zip(others, test.annotators(0.1).values(), strict=True):
        leads = list(leads_by_definition(np.array([person, expert]), judge, 0, kind == "ordinal"))
        assert (row.judge_better, row.ties, row.human_better) == tuple(map(leads.count, (-1, 0, 1)))


def test_on_sets_the_nearer_set_wins():
    ratings = as_ratings([[1] * 30, [1] * 30, [2] * 30], "sets", [0b001, 0b011, 0b100])
    rows = AltTest([Contests(ratings)], [np.zeros(30, dtype=int)]).annotators(0.1)
    assert (rows[0].human_better, rows[2].judge_better) == (30, 30)


def test_pooling_adds_up_the_contests_and_treats_an_items_criteria_as_one_group(panel):
    contests, judge = Contests(as_ratings(panel)), panel[0]
    one, two = AltTest([contests], [judge]), AltTest([contests] * 2, [judge] * 2)
    assert two.n.tolist() == (2 * one.n).tolist()
    assert one.clustered(0.1) is None
    assert two.by_group[1] == pytest.approx(one.variance / one.n)


def test_several_criteria_are_adjusted_as_one_family():
    narrow = np.array([0.01, 0.015, 0.9])
    assert [jointly(each)[0].passed for each in ([narrow], [narrow, np.full(3, 0.9)])] == [True, False]


def test_judges_tested_together_get_what_each_gets_alone(panel):
    contests = Contests(as_ratings(np.where(np.arange(300) < [[300], [300], [60]], panel, -1)))
    judges = [panel[0], np.where(np.arange(300) < 40, ABSENT, panel[1]), panel[0][::-1]]
    board, alone = Scoreboard.of(contests, judges), [AltTest([contests], [judge]) for judge in judges]
    assert [len(test.tested) for test in alone] == [3, 2, 3]
    assert board.winning_rates(0.1).tolist() == [test.outcome(0.1).winning_rate for test in alone]
    assert board.advantage_probabilities() == pytest.approx([test.advantage().value for test in alone])


def test_textbook_values(textbook):
    for row in textbook["alt_test_exact"]["rows"]:
        counts = (row["human_better"], row["judge_better"], row["n"], row["epsilon"])
        assert (score_statistic(*counts), exact_test(*counts)) == pytest.approx((row["z"], row["p_value"]))
    case = textbook["benjamini_yekutieli"]
    assert benjamini_yekutieli(np.array(case["p_values"])) == pytest.approx(case["expected"]["adjusted"]["value"])
