import re

import pytest
from django.utils import timezone

from annotation.errors import Refusal
from annotation.items.markdown import markdown
from annotation.models import Annotation, Assignment
from tests.support.making import load, make_project, start_round, stored
from tests.support.samples import PAIRWISE, answer_form, items_file, json_lines, labels_file
from tests.support.services import ON_POSTGRES

LABEL = "/p/desk/label/"


@pytest.fixture
def start(project, member):
    """Opens a round, and signs in two annotators."""

    def start(items=3, overlap=2):
        load(project, items=items_file(items, model="secret-model"), metadata="model")
        start_round(project, items, overlap)
        return member(project, "annotator", "a"), member(project, "annotator", "b")

    return start


def send(client, form):
    return client.post(LABEL, form, headers={"HX-Request": "true"})


def item_on(page):
    return re.search(r'data-item="(\d+)"', page)[1]


def test_one_request_saves_level_zero_and_brings_the_next_item(project, start):
    a, _ = start()
    first = a.get(LABEL).text
    second = send(a, answer_form(first, 0, "na")).text
    assert item_on(second) != item_on(first)
    assert "1 of 3 done" in second
    assert [row[1:] for row in stored(project)] == [("accuracy", "a", "0"), ("polite", "a", "not_applicable")]


@pytest.mark.parametrize("items", [5, 300])
def test_saving_takes_a_fixed_number_of_queries(start, items, django_assert_num_queries):
    a, _ = start(items)
    page = a.get(LABEL).text
    for _ in range(3):
        with django_assert_num_queries(23 if ON_POSTGRES else 22):
            page = send(a, answer_form(page, 1, 1)).text


def test_a_double_click_stores_once_and_a_change_keeps_the_earlier_answer(project, start):
    a, _ = start()
    first = a.get(LABEL).text
    second = send(a, answer_form(first, 2, 1)).text
    assert item_on(send(a, answer_form(first, 2, 1)).text) == item_on(second)
    again = a.get(f"{LABEL}back/", {"before": answer_form(second)["assignment"]}).text
    assert item_on(again) == item_on(first)
    assert re.search(r'value="2" data-digit="2" checked', again)
    assert item_on(send(a, answer_form(again, 1, 1)).text) == item_on(second)
    history = Annotation.objects.filter(version__criterion__key="accuracy").order_by("pk")
    assert list(history.values_list("level", "counts")) == [(2, False), (1, True)]
    assert project.rounds.get().done == 1


@pytest.mark.parametrize(("levels", "message"), [([1], "Pick a level for Polite"), ([7, 1], "not a level of Accuracy")])
def test_an_incomplete_or_unknown_answer_is_refused_whole(project, start, levels, message):
    a, _ = start()
    response = send(a, answer_form(a.get(LABEL).text, *levels))
    assert (response.status_code, message in response.text, stored(project)) == (422, True, [])


def test_an_annotator_sees_no_metadata_and_nobody_elses_work(project, start):
    a, b = start(items=1)
    load(project, labels="item,criterion,rater,kind,label,rationale\nq0,accuracy,j,judge,0,secret-reason")
    form = answer_form(a.get(LABEL).text, 2, 1, reason="secret-reason")
    send(a, form)
    for page in [b.get(LABEL).text, b.get(f"{LABEL}back/").text, send(b, form).text]:
        assert "Answer 0." in page
        assert not re.search("secret|checked", page)
    assert stored(project, rater__name="b") == []


def test_a_held_item_goes_to_someone_else_only_when_the_hold_lapses(project, start):
    a, b = start(items=1, overlap=1)
    late = answer_form(a.get(LABEL).text, 0, 0)
    assert "1 item is held by someone else" in b.get(LABEL).text
    Assignment.objects.update(held_until=timezone.now())
    send(b, answer_form(b.get(LABEL).text, 2, 1))
    assert "was not saved" in send(a, late).text
    assert {rater for _, _, rater, _ in stored(project)} == {"b"}


def test_a_late_answer_counts_if_nobody_took_the_item(project, start):
    a, _ = start()
    form = answer_form(a.get(LABEL).text, 0, 0)
    Assignment.objects.update(held_until=timezone.now())
    send(a, form)
    assert len(stored(project)) == 2


def test_a_skipped_item_goes_to_others_even_if_they_have_passed_it(start):
    a, b = start(items=2, overlap=1)
    first, second = a.get(LABEL).text, b.get(LABEL).text
    assert "You skipped 1" in send(a, answer_form(first) | {"skip": 1}).text
    assert item_on(send(b, answer_form(second, 1, 1)).text) == item_on(first)


def test_someone_can_return_to_what_they_skipped(start):
    a, _ = start(items=1)
    first = a.get(LABEL).text
    send(a, answer_form(first) | {"skip": 1})
    assert item_on(a.post(f"{LABEL}skipped/", follow=True).text) == item_on(first)


def test_a_closed_round_takes_no_answer(project, start, lead):
    a, _ = start()
    form = answer_form(a.get(LABEL).text, 0, 0)
    lead.post(f"/p/desk/rounds/{project.rounds.get().pk}/change/", {"state": "closed"})
    assert "closed that round" in send(a, form).text
    assert stored(project) == []


def test_a_lead_who_has_seen_an_items_labels_cannot_label_it(project, start, lead):
    a, _ = start(items=1)
    send(a, answer_form(a.get(LABEL).text, 0, 0))
    page = lead.get(LABEL).text
    lead.get(f"/p/desk/items/{item_on(page)}/")
    response = send(lead, answer_form(page, 0, 0)).text
    assert "not blind" in response
    assert "data-item" not in response
    assert stored(project, rater__name="lead") == []


def test_an_account_is_not_merged_with_an_imported_namesake(project, start):
    a, _ = start(items=1)
    load(project, labels=labels_file(a="0"))
    send(a, answer_form(a.get(LABEL).text, 2, 1))
    assert [row[2:] for row in stored(project)[:2]] == [("a", "0"), ("a (account)", "2")]
    with pytest.raises(Refusal, match="a file cannot add to or change their labels"):
        load(project, labels="item,criterion,rater,label\nq0,accuracy,a (account),1", replace=True)


def test_a_pair_is_shown_in_either_order_and_stored_by_field(member):
    project = make_project(rubric=PAIRWISE)
    load(project, items=json_lines({"id": n, "old": f"worse {n}", "new": f"better {n}"} for n in range(40)))
    start_round(project, 40, 1)
    a = member(project, "annotator")
    page, sides = a.get(LABEL).text, set()
    while "data-item" in page:
        side = int(page.index(">better") > page.index(">worse"))
        assert not re.search(r">(old|new)\b", page)
        sides.add(side)
        page = send(a, answer_form(page, side, reason=f"{'AB'[side]} is right")).text
    assert (sides, [label for *_, label in stored(project)]) == ({0, 1}, ["b"] * 40)
    sides_meant = {(label.rationale, label.shown_as_a) for label in Annotation.objects.all()}
    assert sides_meant == {("A is right", "new"), ("B is right", "")}


def test_a_second_round_draws_only_what_is_left(project):
    load(project, items=items_file(5))
    start_round(project, 3, 2, "One")
    with pytest.raises(Refusal, match="has 2 that are in no round"):
        start_round(project, 3, 2, "Two")


def test_item_text_cannot_become_markup_or_fetch_an_image():
    html = markdown("<script>x</script> ![a](http://h/p.png) [b](javascript:x) **bold**\n\n[1]: http://source")
    assert set(re.findall(r"<(\w+)", html)) == {"p", "strong"}
    assert "http://h/p.png" in html
    assert "[1]: http://source" in html


def test_markdown_loses_no_character_of_maths_code_or_numbering():
    for text in ["2*3*4", "x**2 + y**2", "(a+b)*(c+d)*e", "__init__", r"C:\dir\_f", r"\(x_1\)"]:
        assert markdown(text) == f'<p dir="auto">{text}</p>\n'
    assert re.findall(r'value="(\d)"', markdown("1. a\n1. b\n4. c")) == ["1", "1", "4"]


def test_a_closed_round_gives_up_the_items_that_nobody_answered(project, start, lead):
    a, _ = start(items=3, overlap=1)
    send(a, answer_form(a.get(LABEL).text, 0, 0))
    first = project.rounds.get()
    lead.post(f"/p/desk/rounds/{first.pk}/change/", {"state": "closed"})
    start_round(project, 2, 1, "Again")
    lead.post(f"/p/desk/rounds/{first.pk}/change/", {"state": "open"})
    page = a.get(LABEL).text
    while "data-item" in page:
        page = send(a, answer_form(page, 0, 0)).text
    assert (len(stored(project)), [round.complete for round in project.rounds.all()]) == (6, [True, True])


def test_raising_the_overlap_brings_in_one_more_person_however_often_it_is_clicked(project, start, lead):
    a, b = start(items=1, overlap=1)
    send(a, answer_form(a.get(LABEL).text, 0, 0))
    for _ in range(2):
        lead.post(f"/p/desk/rounds/{project.rounds.get().pk}/change/", {"overlap": 2})
    assert ["data-item" in client.get(LABEL).text for client in (a, b, lead)] == [False, True, False]
