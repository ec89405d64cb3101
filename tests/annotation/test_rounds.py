import random
import re
from collections import Counter

import pytest
from django.utils import timezone

from annotation.errors import Refusal
from annotation.items.search import ItemFilter
from annotation.models import Annotation, Assignment, Round, Ruling
from annotation.rounds.drawing import by_field, draw_at_random
from annotation.rounds.progress import people_in
from tests.support.labelling import Annotator, words
from tests.support.making import load, report, rule, start_round, stored
from tests.support.samples import json_lines, labels_file

NEW = "/p/desk/rounds/new/"


@pytest.fixture
def project(project):
    """40 items: ten on tax and 30 on rent, the even ones in the test split."""
    rows = ({"id": f"q{n}", "answer": f"Answer {n}.", "topic": "rent" if n > 9 else "tax"} for n in range(40))
    items = json_lines(row | {"split": "train" if n % 2 else "test"} for n, row in enumerate(rows))
    load(project, items=items, metadata="topic")
    return project


def numbers(round):
    return sorted(int(key[1:]) for key in round.entries.values_list("item__key", flat=True))


def open_by_form(lead, **fields):
    response = lead.post(NEW, {"name": "Gold", "method": "random", "overlap": 2} | fields)
    assert response.status_code == 302, words(response.text)
    return Round.objects.latest("pk")


def change(lead, round, **fields):
    return lead.post(f"/p/desk/rounds/{round.pk}/{'seat' if 'seat' in fields else 'change'}/", fields, follow=True)


def test_a_draw_keeps_to_its_split_and_filter_and_says_so(project, lead, member):
    round = open_by_form(lead, size=5, split="test", field="topic", value="TAX")
    assert (numbers(round), round.draw["method"], round.draw["population"]) == ([0, 2, 4, 6, 8], "filter", 5)
    assert "from 5 in the test split that meet a filter (field “topic”" in lead.get(f"/p/desk/rounds/{round.pk}/").text
    assert "TAX" not in member(project, "viewer").get(f"/p/desk/rounds/{round.pk}/").text


def test_the_recorded_seed_repeats_a_draw(project):
    draw = draw_at_random(project, 10, where=ItemFilter(split="train"))
    assert draw_at_random(project, 10, where=ItemFilter(split="train"), seed=draw.record["seed"]) == draw


@pytest.mark.parametrize(("size", "equal", "tax"), [(8, False, 2), (8, True, 4), (30, True, 10), (2, False, 1)])
def test_strata_are_drawn_in_proportion_or_equally_as_far_as_they_reach(project, size, equal, tax):
    draw = draw_at_random(project, size, strata=by_field(project, "topic", equal=equal))
    topics = Counter(item.values["topic"] for item in project.items.filter(pk__in=draw.items))
    assert topics == {"tax": tax, "rent": size - tax}
    assert draw.record["strata"]["tax"] == {"population": 10, "drawn": tax}


def test_a_draw_can_be_stratified_by_a_judges_verdict(project, lead):
    load(project, labels=labels_file(judge="000!" + "2" * 36))
    round = open_by_form(lead, method="stratified", strata=f"judge {project.raters.get().pk} accuracy", size=7, equal=1)
    assert numbers(round)[:4] == [0, 1, 2, 3]
    assert {name: x["drawn"] for name, x in round.draw["strata"].items()} == {"0": 3, "(failed)": 1, "2": 3}


def test_items_ticked_in_the_browser_make_a_round_by_hand(project, lead):
    page = lead.get(NEW, {"item": project.items.filter(key__in=["q3", "q5"]).values_list("pk", flat=True)}).text
    round = open_by_form(lead, method="hand", ids=re.search(r'name="ids"[^>]*>([^<]*)', page)[1])
    assert (numbers(round), round.draw) == ([3, 5], {"method": "hand"})


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"size": 41}, "the project has 40 that are in no round"),
        ({"size": ""}, "Say how many"),
        ({"method": "hand", "ids": "q1\nq99"}, "no item with the id “q99”"),
        ({"method": "stratified", "strata": "field answer"}, "fall into 40 strata"),
        ({"check_every": 5}, "Hidden checks need gold answers"),
        ({"check_every": 5, "one_at_a_time": 1}, "the item that comes only once"),
        ({"overlap": 1, "policy": "majority"}, "nobody can disagree"),
        ({"purpose": "review", "policy": "majority"}, "only a gold-set round can let one stand"),
    ],
)
def test_a_round_that_cannot_work_is_refused_and_leaves_nothing(project, lead, fields, message):
    page = lead.post(NEW, {"name": "Gold", "method": "random", "overlap": 2, "size": 5} | fields).text
    assert message in words(page)
    assert (project.rounds.count(), project.batches.count()) == (0, 0)


def test_only_the_chosen_people_label_and_they_must_be_enough(project, team):
    a, b, c = team
    with pytest.raises(Refusal, match="take 3 people to finish, and you chose 2"):
        start_round(project, 3, 2, people=[a.user, b.user], policy="another")
    start_round(project, 3, 2, people=[a.user, b.user])
    assert [len(person.finish()) for person in (c, a, b)] == [0, 3, 3]


def test_the_overlap_can_hold_on_a_share_of_the_items(project, team):
    round = start_round(project, 20, 3, share=25)
    labelled = Counter(item for person in team for item in person.finish())
    assert Counter(labelled.values()) == {3: 5, 1: 15}
    round.refresh_from_db()
    assert (round.done, round.needed) == (30, 30)


def test_each_person_has_an_order_of_their_own(project, team):
    start_round(project, 20, 3)
    orders = [tuple(person.finish()) for person in team]
    assert (len(set(orders)), len({frozenset(order) for order in orders})) == (3, 1)


def test_one_criterion_is_scored_across_all_items_before_the_next(project, team):
    start_round(project, 6, 1, one_at_a_time=True)
    a, asked = team[0].open(), []
    assert "0 of up to 12 done" in a.says
    while a.item:
        asked += re.findall("<legend[^>]*>(.*?)<", a.page)
        a.answer(1)
    assert (asked, len(stored(project))) == (["Accuracy"] * 6 + ["Polite"] * 6, 12)


def test_a_fourth_label_and_a_second_by_one_person_are_not_taken(project, team, member):
    start_round(project, 1, 3)
    forms = [person.open().form(2, 1) for person in team]
    fourth = Annotator(member(project, "annotator", "d")).open()
    assert (fourth.item, "1 item is held by someone else" in fourth.says) == (None, True)
    assert "gone to someone else" in fourth.send(forms[0]).text
    for person, form in zip(team * 2, forms * 2, strict=True):
        person.send(form)
    assert (Annotation.objects.count(), project.rounds.get().done) == (6, 3)


def test_a_pause_hands_out_nothing_but_takes_the_answer_on_screen(project, team, lead):
    round, a = start_round(project, 3, 1), team[0].open()
    change(lead, round, state="paused")
    a.answer(2, 1)
    assert (a.item, "has paused Gold" in a.says, len(stored(project))) == (None, True, 2)
    change(lead, round, state="open")
    assert len(a.finish()) == 2


def test_an_answer_that_was_saved_is_not_called_lost_when_it_is_sent_again_after_closing(project, team, lead):
    round, a = start_round(project, 3, 1), team[0].open()
    a.send(form := a.form(2, 1))
    change(lead, round, state="closed")
    assert "not saved" not in a.send(form).text


def test_reassigning_keeps_the_labels_and_hands_the_rest_over(project, team, lead):
    a, b, _ = team
    round = start_round(project, 3, 1, people=[a.user])
    a.open().answer(2, 1)
    change(lead, round, seat=round.seats.get().pk, do="reassign", user=b.user.pk)
    assert (len(a.finish()), len(b.finish())) == (0, 2)
    assert Counter(rater for _, _, rater, _ in stored(project)) == {"a": 2, "b": 4}


def test_a_removed_members_item_goes_back_at_once(project, team, lead):
    start_round(project, 1, 1)
    team[0].open()
    lead.post(f"/p/desk/team/{team[0].user.memberships.get().pk}/", {"remove": ""})
    assert len(team[1].finish()) == 1


def test_time_left_is_a_persons_share_at_their_own_pace(project, team):
    round = start_round(project, 10, 2)
    team[0].open().answer(2, 1).answer(2, 1)
    Assignment.objects.filter(state="done").update(seconds=90)
    round.refresh_from_db()
    assert [(x.seat.done, x.left, x.minutes_left) for x in people_in(round)] == [(2, 6, 9), (0, 6, None), (0, 6, None)]


def test_the_lead_is_told_of_answers_that_nobody_can_give(project, team, lead):
    round = start_round(project, 2, 2, people=[team[0].user, lead.user])
    item, page = team[0].finish()[0], f"/p/desk/rounds/{round.pk}/"
    assert "Nobody in the round can give" not in lead.get(page).text
    lead.get(f"/p/desk/items/{project.items.get(key=item).pk}/")
    assert "Nobody in the round can give 1 of the answers" in lead.get(page).text


def test_a_later_blind_label_takes_the_place_of_the_same_persons_earlier_one(project, team):
    for name, level in [("One", 0), ("Two", 2)]:
        start_round(project, 40, 1, name, again=True, criteria=["accuracy"])
        team[0].finish([level])
    assert (Counter(label for *_, label in stored(project)), Annotation.objects.count()) == ({"2": 40}, 80)


def test_a_review_rounds_labels_stay_out_of_the_report(project, team, lead):
    round = open_by_form(lead, size=2, purpose="review")
    team[0].finish((0, 1))
    team[1].finish((2, 1))
    assert (stored(project), report(project)["accuracy"]["humans"]["items"]) == ([], 0)
    assert "2 open disagreements" in lead.get("/p/desk/disagreements/", {"round": round.pk}).text


def test_a_majority_stands_once_all_answers_are_in_and_follows_a_change(project, team, lead):
    a, b, c = team
    start_round(project, 1, 3, policy="majority")
    a.finish((2, 1))
    b.finish((0, 1))
    assert "0 open disagreements" in (page := lead.get("/p/desk/disagreements/").text)
    assert "1 more is waiting" in page
    c.finish((0, 1))
    assert list(Ruling.objects.filter(stands=True).values_list("level", "author")) == [(0, None)]
    c.open("back/").answer(1, 1)
    assert not Ruling.objects.filter(stands=True).exists()
    assert "1 open disagreement" in lead.get("/p/desk/disagreements/").text


def test_a_policy_never_overrules_a_lead(project, team, lead):
    round = start_round(project, 1, 3, policy="majority")
    ruling = rule(project, lead, round.entries.get().item.key, 1)
    for person, level in zip(team, [2, 0, 0], strict=True):
        person.finish((level, 1))
    assert Ruling.objects.get() == ruling


def test_another_rater_is_asked_only_where_the_first_ones_differ_and_stays_out_of_the_statistics(project, team):
    a, b, c = team
    round = start_round(project, 4, 2, policy="another")
    disputed = a.finish((2, 1))[0]
    b.finish(lambda item: (0 if item == disputed else 2, 1))
    before = report(project)
    assert c.finish((0, 1)) == [disputed]
    round.refresh_from_db()
    assert (round.complete, round.done, report(project)) == (True, 9, before)
    assert list(Ruling.objects.values_list("item__key", "level")) == [(disputed, 0)]


@pytest.mark.parametrize("seed", range(4))
def test_whatever_people_do_every_item_ends_with_its_overlap(project, team, member, lead, seed):
    rng, people = random.Random(seed), [*team, Annotator(member(project, "annotator", "d"))]
    random.seed(seed)
    overlap, policy = rng.choice([2, 3]), rng.choice(Round.Policy.values)
    round = start_round(project, 6, overlap, policy=policy, one_at_a_time=seed % 2 == 1)
    for _ in range(60):
        person, move = rng.choice(people), rng.choice(["answer"] * 3 + ["skip", "back", "open", "lapse", "return"])
        if move in ("answer", "skip") and person.item:
            person.answer(rng.randrange(2), rng.randrange(2), **{"skip": 1} if move == "skip" else {})
        elif move == "lapse":
            Assignment.objects.update(held_until=timezone.now())
        elif move == "return":
            person.client.post("/p/desk/label/skipped/")
        else:
            person.open("back/" * (move == "back"))
    for person in people * 3:
        person.client.post("/p/desk/label/skipped/")
        person.finish((1, 1))
    round.refresh_from_db()
    assert Counter(Counter(row[:2] for row in stored(project)).values()) == {overlap: 12}
    assert round.done == round.needed == Assignment.objects.filter(state="done").count()
    assert not round.entries.filter(free__gt=0).exists()
