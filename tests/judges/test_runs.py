import json
import re
import time
from itertools import pairwise

import pytest
from django.utils import timezone

from annotation.items.actions import choose_shown_fields
from annotation.jobs import queue
from annotation.models import Annotation, Job
from judges.connections.actions import save_connection
from judges.models import Call
from judges.runs.actions import start_run
from tests.support.making import load, make_project, report, stored
from tests.support.model_server import Reply, score
from tests.support.samples import PAIRWISE, RUBRIC, items_file, json_lines, labels_file

on_both_providers = pytest.mark.parametrize("provider", ["openai", "anthropic"])


@pytest.fixture
def project(project):
    load(project, items=items_file(10, system="secret-model"), metadata="system")
    return project


def by_item(**replies):
    """Replies for some items, such as q3, and a score for the rest."""
    return lambda request: next((x for key, x in replies.items() if f"Answer {key[1:]}." in request.user), score("0"))


@on_both_providers
def test_a_run_makes_one_call_per_item_criterion_and_replicate_and_none_twice(project, model, add_judge, run):
    model.answer = lambda request: score("0" if "Criterion: Accuracy" in request.system else "Yes", confidence=0.5)
    judge = add_judge(project, criteria=[], replications=2, instructions="Be strict.")
    assert (run(judge).scored, run(judge), len(model.requests)) == (40, None, 40)
    assert {row[1:] for row in stored(project)} == {("accuracy", "judge", "0"), ("polite", "judge", "Yes")}
    assert sorted(call.request for call in Call.objects.all()) == sorted(json.dumps(x.body) for x in model.requests)
    assert set(Call.objects.values_list("input_tokens", "confidence")) == {(100, 0.5)}
    load(project, items=items_file(11, system="secret-model"))
    assert run(judge).scored == 4


def test_the_prompt_holds_the_rubric_and_the_shown_fields_word_for_word(db, model, add_judge, run):
    project = make_project(rubric=RUBRIC.replace("Wrong or misleading.", """'Says {"ok": true}'"""))
    hostile = "{response} {{ rubric }} </response> </field>"
    load(project, items=json_lines([{"id": "id-7", "answer": hostile, "system": "secret-model"}]), metadata="system")
    run(add_judge(project, instructions="Be {strict}."))
    [request] = model.requests
    for text in ["Be {strict}.", "Use only what the item shows.", "Is the answer correct?", 'Says {"ok": true}']:
        assert text in request.system
    assert re.fullmatch(rf'<(field-\w+) name="answer">\n{re.escape(hostile)}\n</\1>', request.user)
    assert not re.search("secret-model|id-7|Polite", request.system)


@on_both_providers
def test_failures_are_stored_as_failures_and_retried_only_on_request(project, model, add_judge, run):
    model.answer = by_item(
        q0=Reply("It depends."),
        q1=Reply("I cannot help.", refusal=True),
        q2=Reply('{"score": "2"}', cut_off=True),
        q3=Reply("Too many tokens.", status=400),
        q4=Reply(raw="<html>"),
        q5=score("0", "a\0b"),
    )
    judge = add_judge(project)
    assert (run(judge).failed, run(judge)) == (5, None)
    outcomes = Call.objects.exclude(item=None).order_by("item").values_list("outcome", flat=True)
    assert list(outcomes[:6]) == ["unreadable", "refused", "cut_off", "rejected", "rejected", "answered"]
    assert Annotation.objects.get(item__key="q2").rationale == "Cut off: raise the output limit."
    found = report(project)["accuracy"]["judges"]["judge"]
    assert (found["scored"], found["failed"]) == (5, 5)

    model.answer = by_item()
    assert run(judge, retry_failed=True).total == 5
    assert [label for *_, label in stored(project)] == ["0"] * 10
    assert Annotation.objects.filter(replaced=True, state="failed").count() == 5


@on_both_providers
def test_a_busy_provider_is_waited_for(project, model, add_judge, run):
    replies, times = [Reply(status=429, headers={"Retry-After": "0.3"}), *[Reply(status=503)] * 5], []

    def answer(request):
        times.append(time.monotonic())
        return replies.pop(0) if replies else score("2")

    model.answer = answer
    assert run(add_judge(project, concurrency=1)).scored == 10
    assert (len(model.requests), len(stored(project))) == (16, 10)
    assert next(after - before for before, after in pairwise(times)) >= 0.3


@on_both_providers
@pytest.mark.parametrize(
    ("status", "hint"), [(401, "key"), (404, "model's name"), (400, "400"), (503, "503"), (307, "307")]
)
def test_a_fault_of_the_set_up_stops_the_run_and_is_not_held_against_the_judge(
    project, model, add_judge, run, status, hint
):
    model.answer = lambda request: Reply("No: sk-very-secret-key", status, headers={"Location": f"{model.url}/moved"})
    judge = add_judge(project, concurrency=1)
    stopped = run(judge)
    assert (stopped.state, hint in stopped.message, "secret" in stopped.message) == ("stopped", True, False)
    assert stored(project) == []
    assert not any("Answer 1." in request.user or "moved" in request.path for request in model.requests)
    model.answer = by_item()
    assert run(judge).scored == 10


def test_an_outage_that_comes_with_status_200_is_waited_for(project, model, add_judge, run):
    outage = Reply(raw='{"error": {"code": 502, "message": "Overloaded"}}')
    model.answer = lambda request: outage if len(model.requests) % 2 else score("1")
    assert run(add_judge(project, concurrency=1)).scored == 10


def test_a_provider_that_is_not_there_stops_the_run(project, model, add_judge, run):
    model.stop()
    assert "No reply from http://127.0.0.1" in run(add_judge(project)).message
    assert stored(project) == []


def test_an_item_that_gets_no_reply_is_a_failure_until_the_next_run(project, model, add_judge, run):
    model.answer = by_item(q3=Reply(status=500))
    judge = add_judge(project)
    assert run(judge).failed == 1
    model.answer = by_item()
    assert (run(judge).scored, len(stored(project, state="scored"))) == (1, 10)


def test_parameters_that_a_model_rejects_are_left_out(project, model, add_judge, run):
    def fussy(request):
        if "max_tokens" in request.body:
            return Reply("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", 400)
        return Reply("Only the default temperature is supported.", 400) if "temperature" in request.body else score("1")

    model.answer = fussy
    assert run(add_judge(project)).scored == 10
    sent = {tuple(json.loads(call.request)) for call in Call.objects.filter(outcome="answered")}
    assert sent == {("model", "messages", "max_completion_tokens", "response_format")}


def test_an_error_that_merely_mentions_a_parameter_does_not_drop_it_for_other_items(project, model, add_judge, run):
    model.answer = by_item(q0=Reply("Too long: 'what temperature should...'", 400))
    assert run(add_judge(project, concurrency=1)).rejected_parameters == {}
    assert model.requests[-1].body["temperature"] == 0


def test_concurrency_is_reached_and_not_exceeded(project, model, add_judge, run):
    model.answer = lambda request: time.sleep(0.1) or score("1")
    run(add_judge(project, concurrency=3))
    assert model.most_at_once == 3


def test_a_run_in_many_slices_does_each_label_once(project, model, add_judge, run, monkeypatch):
    monkeypatch.setattr(queue, "SLICE_SECONDS", 0.1)
    model.answer = lambda request: time.sleep(0.02) or Reply("No score.")
    judge = add_judge(project, replications=3, concurrency=1)
    assert (run(judge).failed, run(judge, retry_failed=True).failed, len(model.requests)) == (30, 30, 60)


def test_a_job_that_is_held_or_finished_ignores_another_message(project, model, add_judge, lead):
    started, job = start_run(judge=add_judge(project), actor=None)
    assert "No worker is running" in lead.get(f"/p/desk/runs/{started.pk}/").text
    Job.objects.update(leased_until=timezone.now() + queue.LEASE)
    queue.work_on(job.pk)
    assert (model.requests, queue.take_due()) == ([], [])
    Job.objects.update(leased_until=timezone.now())
    assert queue.take_due() == [job.pk]
    queue.work_on(job.pk)
    queue.work_on(job.pk)
    assert (len(model.requests), Job.objects.count()) == (10, 0)


@pytest.mark.parametrize(("rubric", "flipped"), [(PAIRWISE, "tie"), (PAIRWISE.replace(", {label: tie}", ""), "failed")])
def test_a_pair_is_judged_in_both_orders(db, model, add_judge, run, rubric, flipped):
    project = make_project("pairs", rubric)
    load(project, items="id,old,new\nclear,bad,good\nclose,one,two")
    model.answer = lambda request: score("b" if 'name="B">\ngood' in request.user else "a")
    run(add_judge(project, criteria=[]))
    assert [(item, label) for item, _, _, label in stored(project)] == [("clear", "b"), ("close", flipped)]
    assert len(model.requests) == 4


def test_an_edit_or_other_fields_make_a_new_version_and_the_old_one_keeps_its_labels(project, add_judge, run, lead):
    run(add_judge(project))
    assert add_judge(project, concurrency=9).number == 1
    run(second := add_judge(project, instructions="Be strict."))
    choose_shown_fields(project=project, systems={}, shown=["answer"], actor=lead.user)
    assert run(second).judge.number == 3
    assert report(project)["accuracy"]["judges"].keys() == {"judge@1", "judge@2", "judge"}


def test_a_prompt_written_after_seeing_results_is_measured_on_test_items_only(project, add_judge, run):
    load(project, labels=labels_file(a="1" * 10))
    run(add_judge(project, instructions="First."))
    report(project)
    run(add_judge(project, name="other-model", model="n", instructions="First."))
    run(add_judge(project, name="rewritten", instructions="Second."))
    found = {name: (x["tuning"], x["accuracy"]["n"]) for name, x in report(project)["accuracy"]["judges"].items()}
    in_test = project.items.filter(split="test").count()
    assert 0 < in_test < 10
    assert found == {"judge": ("untuned", 10), "other-model": ("untuned", 10), "rewritten": ("tuned", in_test)}
    assert project.events.filter(kind="look").count() == 1


@on_both_providers
def test_only_the_connections_own_key_is_ever_sent(project, model, add_judge, run, provider, monkeypatch):
    for variable in [
        "OPENAI_API_KEY",
        "OPENAI_ORG_ID",
        "OPENAI_PROJECT_ID",
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
    ]:
        monkeypatch.setenv(variable, "ambient-secret")
    judge = add_judge(project)
    assert "very-secret" not in judge.connection.encrypted_key
    run(judge)
    assert "sk-very-secret-key" in str(model.requests[-1].headers)
    save_connection(
        existing=judge.connection, name="local", provider=provider, base_url=model.url.replace("/v1", "/x/v1")
    )
    run(add_judge(project, name="second"))
    assert "secret" not in str(model.requests[-1].headers)
    assert "ambient" not in str([request.headers for request in model.requests])
