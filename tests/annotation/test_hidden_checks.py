import re

import pytest

from annotation.models import Annotation
from annotation.rounds.drawing import draw_by_hand
from annotation.rounds.marks import Mark, marks
from annotation.rounds.opening import Terms, open_round
from tests.support.labelling import words
from tests.support.making import load, rule, stored
from tests.support.samples import items_file

GOLD = ["q12", "q13", "q14", "q15"]


@pytest.fixture
def round(project, team, lead):
    load(project, items=items_file(16, model="secret-model"), metadata="model")
    for item in GOLD:
        rule(project, lead, item, 2, gold=True, reason="secret-reason")
    draw = draw_by_hand(project, [f"q{n}" for n in range(12)])
    return open_round(project=project, name="Gold", draw=draw, terms=Terms(overlap=3, check_every=3), actor=None)


def mark_of(round, person):
    return marks(round)[round.seats.get(rater__user=person.user).rater_id]


def test_checks_are_spread_over_the_round_and_count_in_no_statistic(project, round, team):
    seen = team[0].finish()
    assert sorted(seen) == sorted(f"q{n}" for n in range(16))
    assert [len(set(seen[start : start + 4]) & set(GOLD)) for start in range(0, 16, 4)] == [1] * 4
    assert not {item for item, *_ in stored(project)} & set(GOLD)
    round.refresh_from_db()
    assert (round.done, mark_of(round, team[0])) == (12, Mark(right=4, asked=4, items=4))


def test_nothing_that_an_annotator_gets_tells_a_check_from_another_item(round, team):
    def shape(page):
        assert "secret" not in page
        return re.sub(r'(?<=token" value=")\w+|\d+', "#", page)

    a, shapes, progress = team[0].open().answer(0, 0), set(), []
    while a.item:
        shapes.add(shape(a.page))
        progress.append(re.search(r"(\d+) of (\d+) done", a.says).groups())
        a.answer(0, 0)
    assert (len(shapes), progress) == (1, [(str(done), "16") for done in range(1, 16)])
    listed = a.client.get("/p/desk/work/").text
    assert len({shape(row) for row in re.findall(r'<tr><td dir="auto">.*?</tr>', listed, re.DOTALL)}) == 1
    assert len({shape(a.open("back/", to=pk).page) for pk in re.findall(r"to=(\d+)", listed)}) == 1


def test_autosaves_and_a_double_click_are_one_attempt_and_one_failure(round, team):
    a = team[0].open()
    while a.item not in GOLD:
        a.answer(2, 1)
    for revision in range(1, 5):
        a.draft(a.form(revision % 3, 1, revision=revision))
    a.send(form := a.form(0, 1, revision=5))
    a.send(form)
    assert (mark_of(round, a), Annotation.objects.filter(standing="check").count()) == (Mark(0, 1, 1), 2)


def test_someone_below_the_mark_is_flagged_until_they_have_been_briefed(round, team, lead):
    a, b, _ = team
    a.finish(lambda item: (0 if item == "q12" else 2, 1))
    b.finish()
    assert "a fell below the pass mark" in words(lead.get("/p/desk/").text)
    assert lead.get(f"/p/desk/rounds/{round.pk}/").text.count("Brief again") == 1
    lead.post(f"/p/desk/rounds/{round.pk}/seat/", {"seat": round.seats.get(rater__name="a").pk, "do": "briefed"})
    assert "fell below" not in lead.get("/p/desk/").text


def test_a_mark_follows_a_corrected_gold_answer(project, round, team, lead):
    team[0].finish(lambda item: (0 if item == "q12" else 2, 1))
    rule(project, lead, "q12", 0, gold=True, replaces=project.items.get(key="q12").rulings.get().pk)
    assert mark_of(round, team[0]).percent == 100
