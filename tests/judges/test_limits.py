"""Money, and a connection's limits."""

import json
import random
import threading
import time

import pytest
from django.db import connection

from annotation.errors import Refusal
from annotation.jobs import queue
from annotation.models import Annotation
from judges.audit.actions import start_audit
from judges.calls import client
from judges.connections.prices import as_lines, read_prices
from judges.models import Call, Connection, Share
from judges.runs.actions import Limits, start_run
from judges.runs.estimate import estimate_run
from judges.runs.session import Session
from tests.support.judging import finish, number_of, work_off
from tests.support.making import load, make_project, stored
from tests.support.model_server import Reply, score
from tests.support.samples import PAIRWISE, items_file
from tests.support.statistics import text


@pytest.fixture
def project(project):
    load(project, items=items_file(30))
    return project


def side_by_side(judges):
    """Each on a worker of its own."""

    def work(started):
        finish(started)
        connection.close()

    workers = [threading.Thread(target=work, args=[start_run(judge=judge, actor=None)]) for judge in judges]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


@pytest.mark.parametrize(
    ("typed", "prices"),
    [
        ("gpt-4o 2.50 10", {"gpt-4o": [2.5, 10]}),
        (" llama3:8b = $0.1 / $.2\r\n\r\n1 2", {"llama3:8b": [0.1, 0.2], "*": [1, 2]}),
        ("m:\t3, 15", {"m": [3, 15]}),
    ],
)
def test_prices_are_read_as_people_type_them(typed, prices):
    assert read_prices(typed) == read_prices(as_lines(prices)) == prices


@pytest.mark.parametrize("typed", ["m 2,50 10", "m 1", "m -1 2", "m 1 2\nm 3 4", "m nan 2"])
def test_a_price_that_is_in_doubt_is_refused(typed):
    with pytest.raises(Refusal, match="price"):
        read_prices(typed)


def test_the_estimate_counts_the_calls_and_is_near_in_tokens(project, lead, model, add_judge, run):
    Connection.objects.update(prices={"m": [1000, 2000]})
    judge = add_judge(project, replications=2)
    labels, usage = estimate_run(judge, "all")
    assert "60 calls to make" in text(lead, f"/p/desk/judges/{judge.pk}/")
    done = run(judge)
    assert labels == usage.calls == done.sent == 60
    assert usage.input_tokens == pytest.approx(sum(len(x.system + x.user) for x in model.requests) / 4, rel=0.05)
    assert usage.cost == pytest.approx(usage.input_tokens / 1000 + usage.output_tokens / 500)
    assert done.cost == pytest.approx(60 * (100 / 1000 + 10 / 500))


@pytest.mark.parametrize("seed", range(3))
def test_a_budget_is_never_passed_and_a_larger_one_finishes_the_run(project, lead, model, add_judge, run, seed):
    Connection.objects.update(prices={"m": [1000, 2000]})
    budget = random.Random(seed).uniform(2, 4)
    stopped = run(add_judge(project, concurrency=16, max_tokens=100), limits=Limits(budget=budget))
    assert (stopped.state, "budget" in stopped.message) == ("stopped", True)
    assert 0 < len(model.requests) * 0.12 == pytest.approx(stopped.cost)
    assert stopped.cost <= budget
    lead.post(f"/p/desk/runs/{stopped.pk}/change/", {"resume": "", "budget": 100})
    work_off()
    assert len(stored(project)) == len(model.requests) == 30


def test_a_budget_needs_a_price(project, add_judge, run):
    with pytest.raises(Refusal, match="needs the price of “m”"):
        run(add_judge(project), limits=Limits(budget=1))


def test_calls_at_once_hold_for_two_workers_together(transactional_db, model, add_judge):
    Connection.objects.update(concurrency=4)
    projects = [make_project(slug) for slug in "ab"]
    for project in projects:
        load(project, items=items_file(30))
    model.answer = lambda request: time.sleep(0.05) or score("1")
    side_by_side([add_judge(project, concurrency=16) for project in projects])
    assert (model.most_at_once, Annotation.objects.count(), Share.objects.count()) == (4, 60, 0)


@pytest.mark.parametrize("limit", [{"requests_per_minute": 1200}, {"tokens_per_minute": 1200 * 110}])
def test_a_rate_holds_for_two_workers_together(transactional_db, model, add_judge, limit):
    Connection.objects.update(**limit)
    projects, times = [make_project(slug) for slug in "ab"], []
    for project in projects:
        load(project, items=items_file(15))
    model.answer = lambda request: times.append(time.monotonic()) or score("1")
    side_by_side([add_judge(project, concurrency=16, max_tokens=16) for project in projects])
    assert len(times) == 30
    assert max(sum(start <= at < start + 1 for at in times) for start in times) <= 26  # A late call may catch up.


def test_a_stop_keeps_what_was_paid_for_and_the_rest_can_follow(transactional_db, member, model, add_judge):
    load(project := make_project(), items=items_file(30))
    lead, (run, job) = member(project, "lead"), start_run(judge=add_judge(project), actor=None)

    def answer(request):
        if number_of(request) == 5:
            lead.post(f"/p/desk/runs/{run.pk}/change/")
            connection.close()
        return time.sleep(0.1) or score("1")

    model.answer = answer
    queue.work_on(job.pk)
    assert 5 < len(stored(project)) == len(model.requests) < 30
    assert "Stopped by lead" in text(lead, f"/p/desk/runs/{run.pk}/")
    lead.post(f"/p/desk/runs/{run.pk}/change/", {"resume": ""})
    work_off()
    assert len(stored(project)) == len(model.requests) == 30


def test_a_new_version_pays_only_for_the_prompts_that_changed(project, model, add_judge, run):
    model.answer = lambda request: score("1" if "Criterion: Accuracy" in request.system else "Yes")
    run(add_judge(project, criteria=[]))
    second = run(add_judge(project, criteria=[], lessons=[{"criterion": "polite", "instructions": "Be strict."}]))
    assert (second.scored, second.sent) == (60, 30)
    assert Annotation.objects.filter(calls=None).count() == 0


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_every_try_is_logged_one_click_from_its_label_and_without_the_key(project, lead, model, add_judge, run):
    replies = [Reply("Bad day for sk-very-secret-key", 500), Reply('```json\n{"reason": "One\ntwo", "score": 2}\n```')]
    model.answer = lambda request: replies.pop(0) if replies else score("1")
    done = run(add_judge(project, concurrency=1))
    assert list(Call.objects.order_by("pk").values_list("outcome", flat=True)[:2]) == ["no_reply", "answered"]
    label = Annotation.objects.get(item__key="q0")
    assert (label.level, label.rationale) == (2, "One\ntwo")
    assert f"/p/desk/labels/{label.pk}/calls/" in lead.get(f"/p/desk/runs/{done.pk}/").text
    page = text(lead, f"/p/desk/labels/{label.pk}/calls/")
    assert ("Answer 0." in page, "```json" in page, "100 tokens" in page) == (True, True, True)
    assert "very-secret" not in json.dumps(list(Call.objects.values()))


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_an_outage_or_a_hang_in_the_middle_of_a_run_costs_the_judge_no_failure(project, model, add_judge, run):
    def answer(request):
        if len(model.requests) == 5:
            time.sleep(1)
        return Reply(status=503) if 10 < len(model.requests) < 10 + 3 * len(client.WAITS) else score("1")

    model.answer = answer
    done = run(add_judge(project, concurrency=1, timeout=0.5))
    assert (done.state, done.scored, done.failed) == ("finished", 30, 0)


def test_anthropics_rejected_parameters_are_found_by_one_call_before_the_batch(project, model, add_judge, run):
    Connection.objects.update(provider="anthropic")
    model.answer = lambda request: (
        Reply("`temperature` is deprecated.", 400) if "temperature" in request.body else score("1")
    )
    done = run(add_judge(project, concurrency=16))
    assert (done.scored, len(model.requests), done.rejected_parameters) == (30, 31, {"m": ["temperature"]})


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_only_the_last_verdict_counts_and_never_a_near_match(project, model, add_judge, run):
    replies = [Reply('<think>maybe {"score":"2"}</think>{"score":"0","reason":"a 2 would cite it"}'), score("2-ish")]
    model.answer = lambda request: replies[number_of(request) % 2]
    run(add_judge(project))
    assert [label for *_, label in stored(project, item__key__in=["q0", "q1"])] == ["0", "failed"]


def test_the_page_warns_of_a_model_that_is_not_pinned_or_is_kin_to_the_answers(db, member, add_judge):
    load(project := make_project(), items=items_file(1, system="gpt-4o-mini"), metadata="system")
    project.fields.filter(name="system").update(system_of="answer")
    lead = member(project, "lead")
    pages = [
        text(lead, f"/p/desk/judges/{add_judge(project, model=x).pk}/") for x in ["o3", "claude-3-5-haiku-20241022"]
    ]
    assert [("not look pinned" in page, "one model family" in page) for page in pages] == [(True, True), (False, False)]


def test_a_stage_run_after_its_cascade_and_an_audit_asked_for_again_pay_for_nothing_twice(
    project, model, add_judge, run
):
    stage = add_judge(project, name="stage")
    run(add_judge(project, kind="cascade", stages=["stage"]))
    assert (run(stage).scored, len(model.requests)) == (30, 30)
    model.requests.clear()
    audits = [finish(start_audit(judge=stage, actor=None, size=5, limits=Limits(max_calls=x))) for x in (20, 100)]
    assert (audits[0].pk, audits[1].state) == (audits[1].pk, "finished")
    assert len(model.requests) - len({json.dumps(request.body) for request in model.requests}) == 5  # the reruns


@pytest.mark.parametrize(("second_order", "calls"), [(Reply("Hm."), 1), (score("a"), 2)])
def test_a_retry_keeps_a_pairs_good_half_unless_it_flipped(db, model, add_judge, run, second_order, calls):
    load(project := make_project("pairs", PAIRWISE.replace(", {label: tie}", "")), items="id,old,new\n1,good,bad")
    model.answer = lambda request: score("a") if 'name="A">\ngood' in request.user else second_order
    judge = add_judge(project, criteria=[])
    assert run(judge).failed == 1
    second_order = score("b")
    retried = run(judge, retry_failed=True)
    assert (retried.scored, retried.sent) == (1, calls)


@pytest.mark.once
@pytest.mark.parametrize("slice_seconds", [120, 0])
def test_a_call_that_hangs_after_the_first_reply_is_reported_and_made_again(
    project, model, add_judge, run, monkeypatch, slice_seconds
):
    monkeypatch.setattr("judges.calls.line.SHORTEST_TIMEOUT", 1)
    monkeypatch.setattr("judges.calls.ledger.QUIET_SECONDS", 0.2)
    monkeypatch.setattr(queue, "SLICE_SECONDS", slice_seconds)
    over, said, store = threading.Event(), set(), Session._store
    monkeypatch.setattr(Session, "_store", lambda self, more: store(self, more) or said.add(self.row.get().message))
    model.answer = lambda request: over.wait(20) if len(model.requests) == 3 else score("1")
    done = run(add_judge(project, concurrency=1))
    over.set()
    assert (done.scored, done.failed) == (30, 0)
    assert "timed out" in done.calls.get(outcome="no_reply").error
    assert "Waiting for the provider. No reply for 1 s." in said
