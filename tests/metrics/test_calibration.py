import re

import pytest

from annotation.models import Round, Ruling
from annotation.rubrics.queries import current_criteria
from metrics.calibration.results import discussions, drifts
from metrics.calibration.trend import trends
from tests.support.labelling import Annotator, words
from tests.support.making import edit_rubric, load, report, start_round, stored
from tests.support.samples import RUBRIC, items_file, labels_file

NEW = "/p/desk/calibration/new/"
GRADES = {"q0": 2, "q1": 0, "q2": 1}


@pytest.fixture
def calibrate(project, lead, team):
    """Opens a round on three graded items and one without a grade."""
    load(project, items=items_file(12, model="secret-model"), metadata="model")
    load(project, labels="item,criterion,rater,kind,label,rationale\nq0,accuracy,secret-judge,judge,0,secret-verdict")

    def calibrate(name="Calibration 1", grades=GRADES | {"q3": ""}):
        ids, accuracy = dict(project.items.values_list("key", "pk")), current_criteria(project)[0].pk
        form = {"name": name, "listed": [ids[key] for key in grades], "item": [ids[key] for key in grades]}
        for key, level in grades.items():
            form |= {f"level-{ids[key]}-{accuracy}": level, f"why-{ids[key]}-{accuracy}": "hidden-why"}
        assert lead.post(NEW, form).status_code == 302
        return Round.objects.latest("pk")

    return calibrate


def by_the_book(item):
    return GRADES.get(item, 2), 1


def results(client, round):
    return client.get(f"/p/desk/calibration/{round.pk}/")


def press(lead, round, button):
    lead.post(f"/p/desk/rounds/{round.pk}/change/", {button: ""})
    round.refresh_from_db()


def test_the_proposal_has_a_clear_top_mark_a_clear_fail_and_some_in_between(project, lead):
    load(project, items=items_file(9), labels=labels_file(a="2220011", b="2120011", c="2220111"))
    pairs = re.findall(r'<b>(q\d)</b><span class="tag accent">(.*?)<', lead.get(NEW, {"size": 5}).text)
    assert [kind for _, kind in pairs] == [
        "A clear top mark",
        "A clear fail",
        "In between",
        "In between",
        "Not graded yet",
    ]
    assert (pairs[0][0] in ("q0", "q2"), pairs[1][0], {pairs[2][0], pairs[3][0]}) == (True, "q3", {"q5", "q6"})


def test_with_no_labels_the_lead_is_asked_to_grade_a_random_draw(project, lead):
    load(project, items=items_file(9))
    says = words(lead.get(NEW).text)
    assert ("These were drawn at random" in says, says.count("Not graded yet")) == (True, 6)


def test_before_the_reveal_an_annotator_gets_nobody_elses_answer_from_any_page(calibrate, team):
    round, (a, b, _) = calibrate(), team
    a.finish((0, 0), reason="hidden-reason")
    pages = [b.open().page, b.answer(1, 1).page, b.open("back/").page]
    b.finish((1, 1))
    pages += [b.page, *(b.client.get(f"/p/desk/{path}").text for path in ["work/", "rubric/", "", "label/"])]
    assert not re.search("secret|hidden-|Reference", "".join(pages))
    assert results(b.client, round).status_code == 403
    assert b.client.post(f"/p/desk/calibration/{round.pk}/comment/", {"text": "x"}).status_code == 403
    assert "once the lead reveals" in b.says


def test_after_the_reveal_each_person_sees_where_they_differ_and_why(project, calibrate, team, lead):
    round, (a, b, c) = calibrate(), team
    a.finish(lambda item: (2, 1), reason="Looks fine.")
    for person in (b, c):
        person.finish(by_the_book, reason="By the book.")
    change = a.open("back/").form(1, 0)
    press(lead, round, "reveal")
    says = words(results(a.client, round).text)
    assert "You matched the reference on 1 of 3 answers" in says
    assert (says.count("You differ from the reference"), "differ from most others on 2 of 8" in says) == (2, True)
    assert "0 Wrong ✓ Reference Wrong or misleading. Why: hidden-why b By the book. c By the book." in says
    assert not re.search(r"secret|q\d", says)
    assert "have been revealed" in a.send(change).text
    assert (stored(project, rater__kind="human"), report(project)["accuracy"]["humans"]["items"]) == ([], 0)


def test_a_latecomer_stays_blind_until_they_have_finished(project, calibrate, team, lead, member):
    round = calibrate()
    team[0].finish()
    press(lead, round, "reveal")
    late = Annotator(member(project, "annotator", "late")).open().answer(2, 1)
    assert results(late.client, round).status_code == 403
    late.finish()
    assert results(late.client, round).status_code == 200


def test_an_item_cannot_be_skipped_and_the_lead_is_not_drawn_in(calibrate, team, lead):
    calibrate()
    assert team[0].open().send(team[0].form(skip=1)).status_code == 422
    assert Annotator(lead).open().item is None


def test_the_group_comments_votes_again_and_the_lead_sees_drift_and_trend(project, calibrate, team, lead):
    round, (a, b, c) = calibrate(), team
    a.finish((2, 1))
    b.finish(by_the_book)
    press(lead, round, "again")
    assert project.rounds.count() == 1
    press(lead, round, "reveal")
    found = drifts(round, discussions(round, lead.user))
    assert [(x.rater.name, x.right, *x.leans.values()) for x in found] == [("a", 1, 1), ("b", 3, 0)]
    for _ in range(2):
        comment = {"item": project.items.get(key="q1").pk, "text": "I missed that."}
        a.client.post(f"/p/desk/calibration/{round.pk}/comment/", comment)
    edit_rubric(project, RUBRIC.replace("Wrong or", "False or"), accuracy=True)
    press(lead, round, "again")
    press(lead, round, "again")
    second = project.rounds.get(repeats=round)
    assert [len(person.finish(by_the_book)) for person in (a, b)] == [4, 4]
    assert (results(a.client, second).status_code, second.seats.filter(rater__user=c.user).exists()) == (403, False)
    press(lead, second, "reveal")
    says = words(results(b.client, second).text)
    assert (says.count("a I missed that."), says.count("a was 2 Correct")) == (1, 2)
    assert [result.raw.value for result in trends([round, second])[0].results] == [0.5, 1]
    assert "Calibration 1, vote 2 rubric version 2" in words(lead.get("/p/desk/calibration/").text)


def test_a_pass_mark_admits_after_the_reveal_by_a_later_round_or_by_the_lead(project, calibrate, team, lead):
    first, (a, b, c) = calibrate(), team
    gold = start_round(project, 2, 3, requires=first, pass_mark=66, seed=1)
    assert len(a.finish(lambda item: (min(GRADES.get(item, 0), 1), 1))) == 4
    assert [len(person.finish((2, 1))) for person in (b, c)] == [4, 4]
    press(lead, first, "reveal")
    assert [len(person.finish()) for person in (a, b)] == [2, 0]
    assert "matched 66% of the gold answers" in b.says
    press(lead, first, "again")
    assert len(b.finish(by_the_book)) == 4
    press(lead, project.rounds.get(repeats=first), "reveal")
    assert len(b.finish()) == 0

    lead.post(f"/p/desk/rounds/{gold.pk}/seat/", {"seat": gold.seats.get(rater__name="c").pk, "do": "admit"})
    assert len(c.finish()) == 4 + 2
    unused = project.items.filter(round_entries=None).first().key
    second = calibrate("Calibration 2", {unused: 2})
    b.finish((2, 1))
    press(lead, second, "reveal")
    assert len(b.finish()) == 2


def test_calibration_items_are_not_drawn_for_a_gold_set_or_proposed_again(project, calibrate, lead):
    calibrate()
    assert Ruling.objects.filter(gold=True).count() == 3
    assert not re.search("<b>q[0-3]</b>", lead.get(NEW, {"size": 30}).text)
    assert not start_round(project, 8).entries.filter(item__key__in=["q0", "q1", "q2", "q3"]).exists()


def test_a_change_of_meaning_keeps_answers_apart_and_asks_for_new_grades(project, calibrate, team, lead):
    round = calibrate()
    team[0].finish((0, 1))
    edit_rubric(project, RUBRIC.replace("Wrong or", "False or"), accuracy=False)
    team[1].finish((2, 1))
    says = words(results(lead, round).text)
    assert (says.count("Accuracy (earlier meaning)"), "All agree" in says) == (4 + 1, False)
    assert "gold answers on it no longer apply" in says
