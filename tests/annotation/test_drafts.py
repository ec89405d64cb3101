"""Drafts, reasons, flags, the list of one's own work, and the pace of work."""

from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from annotation.models import Annotation, Assignment, Flag, Project
from tests.support.labelling import words
from tests.support.making import exported, load, start_round, stored
from tests.support.samples import items_file


@pytest.fixture
def a(project, team):
    load(project, items=items_file(4))
    start_round(project, 4, 1)
    return team[0].open()


def accuracy(project):
    return [label for _, criterion, _, label in stored(project) if criterion == "accuracy"]


def test_a_draft_is_no_label_and_the_submitted_answer_is_the_only_one(project, a):
    assert a.draft(a.form(2, revision=1)) == 204
    assert (a.open().checked, stored(project)) == (["2"], [])
    assert exported(project, "history").count(b"\n") == 1
    a.answer(1, 1, revision=2)
    assert (accuracy(project), Annotation.objects.count(), a.open("back/").checked) == (["1"], 2, ["1", "1"])


@pytest.mark.parametrize("revision", [1, 9])
def test_a_draft_that_arrives_after_the_answer_changes_nothing(project, a, revision):
    late = a.form(1, 0, revision=revision)
    a.answer(2, 1, revision=2)
    assert a.draft(late) == 204
    assert (accuracy(project), a.open("back/").checked) == (["2"], ["2", "1"])


def test_drafts_that_arrive_out_of_order_leave_the_later_one(a):
    for revision, reason in [(2, "\nlater\0 </textarea>"), (1, "earlier")]:
        a.draft(a.form(0, reason=reason, revision=revision))
    assert "\n\nlater\ufffd &lt;/textarea&gt;</textarea>" in a.open().page
    assert "earlier" not in a.says


def test_an_unsent_change_is_shown_as_such_until_it_is_left(project, a):
    a.answer(2, 1).open("back/").draft(a.form(0, 1, revision=5))
    assert (a.open("back/").checked, accuracy(project)) == (["0", "1"], ["2"])
    assert "not been submitted" in a.says
    a.answer(skip=1)
    assert a.open("back/").checked == ["2", "1"]


def test_nobody_can_draft_on_an_item_that_is_not_theirs(a, team):
    assert team[1].draft(a.form(0, revision=1)) == 410
    assert a.open().checked == []


def test_a_draft_keeps_the_hold_alive(a):
    Assignment.objects.update(held_until=timezone.now())
    a.draft(a.form(0, revision=1))
    assert Assignment.objects.get().held_until > timezone.now() + timedelta(minutes=29)


def test_a_required_reason_cannot_be_left_blank(project, team):
    load(project, items=items_file(1))
    start_round(project, 1, 1, needs_rationale=True)
    a = team[0].open()
    refused = a.send(a.form(0, 0, reason=" "))
    assert (refused.status_code, refused.text, stored(project)) == (422, "Accuracy needs a reason.", [])
    a.answer(0, 0, reason="It is wrong.")
    assert len(stored(project)) == 2


def test_a_flag_goes_with_an_answer_or_a_skip_once_and_can_be_taken_back(a):
    first, form = a.item, a.form(0, 0, flag="on", flag_note="Cut off.")
    a.send(form)
    a.send(form)
    second = a.item
    a.answer(skip=1, flag="on")
    assert list(Flag.objects.order_by("pk").values_list("item__key", "note")) == [(first, "Cut off."), (second, "")]
    assert "Cut off." in a.open("back/").says
    a.answer(0, 0)
    assert Flag.objects.get().item.key == second


def test_active_time_is_recorded_once_and_never_exceeds_the_time_since_the_item_was_given(project, a):
    Assignment.objects.update(given_at=timezone.now() - timedelta(seconds=60))
    form = a.form(0, 0, milliseconds=12_500)
    a.send(form)
    a.send(form)
    a.answer(0, 0, milliseconds=3_600_000)
    first, second = Assignment.objects.filter(state="done").order_by("pk")
    assert (first.seconds, exported(project, "history").count(b",12.5\r\n")) == (12.5, 2)
    assert second.seconds <= (second.done_at - second.given_at).total_seconds()


def test_the_daily_cap_stops_new_items_until_local_midnight(project, a, lead, monkeypatch):
    lead.post("/p/desk/settings/", {"sitting_minutes": 30, "daily_cap": 2, "time_zone": "Asia/Tokyo"})
    assert Project.objects.get().daily_cap == 2
    for hour, minute, answers in [(14, 0, 2), (14, 59, 0), (15, 1, 2)]:
        monkeypatch.setattr(timezone, "now", lambda at=datetime(2020, 1, 1, hour, minute, tzinfo=UTC): at)
        assert len(a.finish()) == answers
        assert "reached the daily cap of 2" in a.says
    a.open("back/").answer(0, 0)
    assert sorted(accuracy(project)) == ["0", "2", "2", "2"]


def test_the_list_of_ones_own_work_leads_back_to_any_answer(project, a, team):
    first, assignment = a.item, a.form()["assignment"]
    a.answer(0, "na").answer(2, 1).answer(skip=1)
    listed = a.client.get("/p/desk/work/").text
    assert f"Answer {first[1:]}. Accuracy 0 Wrong Polite Does not apply" in words(listed)
    assert (listed.count("?to="), listed.count("Skipped")) == (2, 1)
    assert a.open("back/", to=assignment).item == first
    assert "Answer" not in words(team[1].client.get("/p/desk/work/").text)
    assert team[1].open("back/", to=assignment).checked == []
