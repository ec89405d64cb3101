"""Against scripted models. That shows the mechanism, and no gain with a real one."""

import json
import random
import re
import time

import pytest

from annotation.errors import Refusal
from annotation.jobs import queue
from annotation.models import Item
from annotation.tokens.actions import create_token
from judges import extras
from judges.models import Call, JudgeVersion
from judges.runs.actions import Limits, end_run, resume_run
from judges.tuning.actions import score_on_test, start_tuning
from judges.tuning.needs import METHODS
from tests.support.judging import finish, labelled_project, number_of, truth
from tests.support.labelling import Annotator
from tests.support.making import load, report, rule, start_round
from tests.support.model_server import Reply, score
from tests.support.samples import items_file, labels_file
from tests.support.statistics import text

pytestmark = pytest.mark.once
RULE = "Only an answer with a zebra is good."


def is_scoring(request):
    return "# Your reply" in request.system


def writing(request, advice):
    """What a model replies when MemAlign or an optimiser asks it to write."""
    if '{"guidelines"' in request.system:
        return Reply(
            json.dumps({"guidelines": [{"text": advice, "examples": [1, 2]}, {"text": "Unfounded.", "examples": [99]}]})
        )
    fields = dict.fromkeys(re.findall(r"<(\w+)>\n{\1}", request.user))
    return Reply(
        "\n".join(f"<{name}>\n{advice}\n</{name}>" for name in fields) or json.dumps({"new_instruction": advice})
    )


def learner(request):
    """It passes everything, until its prompt has the rule, or examples of both levels."""
    if not is_scoring(request):
        return writing(request, RULE)
    shown = set(re.findall(r'"score": "(good|bad)"', request.system + request.user))
    return score(truth(number_of(request)) if RULE in request.system or len(shown) == 2 else "good")


def guesser(request):
    rng = random.Random(json.dumps(request.body))
    return score(rng.choice(["good", "bad"])) if is_scoring(request) else writing(request, f"Try way {rng.random()}.")


def tune(judge, method, max_calls=None, **options):
    run = finish(start_tuning(judge=judge, method=method, actor=None, limits=Limits(max_calls=max_calls), **options))
    assert run.state == "finished", run.message
    return run, JudgeVersion.objects.get(made_by=run)


def compared_on_test_items(project, member, new):
    lead = member(project, "lead")
    for version in (new, new.parent):
        finish(score_on_test(judge=version, actor=lead.user))
    return text(lead, "compare"), text(lead, f"/p/desk/judges/{new.pk}/history/")


@pytest.mark.parametrize("method", METHODS)
def test_a_method_sees_no_test_item_and_its_version_wins_when_the_model_can_learn(model, add_judge, member, method):
    project, model.answer = labelled_project(), learner
    run, new = tune(add_judge(project, concurrency=8), method)
    sent = json.dumps([request.body for request in model.requests])
    assert "validation-text" in sent
    assert not re.search("test-(text|id|reason)", sent)
    assert len(model.requests) == run.sent == Call.objects.count() <= run.max_calls
    assert (new.number, new.origin, new.parent.number) == (2, method, 1)
    assert ("A rater gave" in sent) == (method in ("gepa", "memalign"))

    compared, history = compared_on_test_items(project, member, new)
    assert "judge is better than judge@1" in compared
    assert ("Chosen on these items" if METHODS[method].uses_dspy else "↑ Better") in history
    found = report(project)["accuracy"]["judges"]["judge"]
    assert (found["tuning"], found["accuracy"]["n"], found["accuracy"]["value"]) == ("tuned", 40, 1)
    assert len({json.dumps(x.body) for x in model.requests if is_scoring(x)}) == sum(map(is_scoring, model.requests))


@pytest.mark.parametrize("method", METHODS)
def test_no_version_is_declared_better_when_the_model_guesses(model, add_judge, member, method):
    project, model.answer = labelled_project(), guesser
    _, new = tune(add_judge(project, concurrency=8), method, 250)
    compared, history = compared_on_test_items(project, member, new)
    assert "Undecided: these items do not tell" in compared
    assert "Better" not in history


@pytest.mark.parametrize("method", METHODS)
def test_the_cap_is_never_passed_even_by_retries_and_leaves_a_version(model, add_judge, method):
    project = labelled_project()
    model.answer = lambda request: Reply(status=503) if len(model.requests) % 7 == 0 else guesser(request)
    judge = add_judge(project, concurrency=8)
    for cap in (1, 55):
        model.requests.clear()
        run, new = tune(judge, method, cap)
        time.sleep(0.05)
        assert len(model.requests) == run.sent <= cap
        assert run.sent == cap or "limit" not in run.message
        assert new.parent == judge


def test_at_the_cap_an_optimiser_keeps_the_best_so_far(model, add_judge):
    project, model.answer = labelled_project(validation=10), learner
    run, new = tune(add_judge(project), "copro", 24)
    assert (run.sent, new.spec.lesson("accuracy").instructions) == (24, RULE)
    assert "stopped at the limit" in run.message


def test_a_job_in_many_slices_or_stopped_and_resumed_pays_for_no_call_twice(model, add_judge, monkeypatch):
    project, model.answer = labelled_project(validation=10), learner
    whole, _ = tune(add_judge(project, name="whole"), "gepa")
    monkeypatch.setattr(queue, "SLICE_SECONDS", 0.2)
    model.answer = lambda request: time.sleep(0.04) or learner(request)
    run, job = start_tuning(judge=add_judge(project), method="gepa", actor=None)
    queue.work_on(job.pk)
    end_run(run, why="Stopped.")
    assert (Call.objects.filter(run=run).exists(), JudgeVersion.objects.filter(made_by=run).exists()) == (True, False)
    run.refresh_from_db()
    resume_run(run=run, limits=Limits(max_calls=run.max_calls), actor=None)
    run.refresh_from_db()
    assert finish((run, job)).sent == whole.sent
    assert run.made.spec.lesson("accuracy").instructions == RULE


@pytest.mark.parametrize("method", ["copro", "gepa"])
def test_an_optimiser_that_cannot_read_the_model_says_so_and_makes_no_version(model, add_judge, method):
    project = labelled_project(validation=10)
    model.answer = lambda request: score("good") if is_scoring(request) else Reply("Hm.")
    run = finish(start_tuning(judge=add_judge(project), method=method, actor=None))
    assert sum(not is_scoring(request) for request in model.requests) <= 12
    assert (run.state, "could not read" in run.message, JudgeVersion.objects.count()) == ("stopped", True, 1)
    project.runs.update(message="In other words.")
    with pytest.raises(Refusal, match="Start a new tuning"):
        resume_run(run=run, limits=Limits(max_calls=1000), actor=None)
    assert start_tuning(judge=run.judge, method=method, actor=None)[0] != run


@pytest.mark.parametrize("path", ["/p/desk/judges/{}/", "/p/desk/judges/{}/edit/", "/api/v1/projects/desk/judges/"])
def test_a_lead_who_has_read_a_judges_examples_cannot_label_them_blind(project, lead, add_judge, path):
    load(project, items=items_file(3, split="train"), labels=labels_file(a="012"))
    judge = add_judge(project, lessons=[{"criterion": "accuracy", "examples": ["q0"], "memory": ["q2"]}])
    token = create_token(user=lead.user, name="notebook", actor=None)
    assert lead.get(path.format(judge.pk), headers={"Authorization": f"Bearer {token}"}).status_code == 200
    start_round(project, 3)
    assert Annotator(lead).finish() == ["q1"]


def test_few_shot_covers_the_levels_and_prefers_rulings_with_reasons(project, lead, add_judge):
    load(project, items=items_file(12, split="train"), labels=labels_file(a="000000001112"))
    rule(project, lead, "q5", 0, reason="It misleads.")
    examples = tune(add_judge(project), "few-shot")[1].spec.lesson("accuracy").examples
    assert [example.label for example in examples] == ["0", "0", "1", "1", "2"]
    assert (examples[0].item, examples[0].reason) == ("q5", "It misleads.")


def test_memalign_cites_its_examples_recalls_the_nearest_and_can_be_made_to_forget(model, add_judge, member, run):
    project, model.answer = labelled_project(), learner
    lead, new = member(project, "lead"), tune(add_judge(project), "memalign")[1]
    [guideline] = new.spec.lesson("accuracy").guidelines
    assert (guideline.text, len(guideline.items)) == (RULE, 2)
    model.requests.clear()
    run(new, scope="train")
    for request in model.requests:
        examples = [json.loads(line) for line in request.user.split("\n") if line.startswith("{")]
        assert (len(examples), examples[0]["score"]) == (5, truth(number_of(request)))
        assert f"Answer {number_of(request)} " not in json.dumps(examples)

    def after(judge, **form):
        lead.post(f"/p/desk/judges/{judge.pk}/change/", {"criterion": "accuracy", **form})
        return JudgeVersion.objects.latest("pk")

    assert after(new, guideline=0).spec.lesson("accuracy").guidelines == []
    without_one = after(new, example=guideline.items[0])
    assert without_one.spec.lesson("accuracy").guidelines[0].items == guideline.items[1:]
    lesson = after(without_one, example=guideline.items[1]).spec.lesson("accuracy")
    assert (lesson.guidelines, len(lesson.memory)) == ([], 18)


def test_memory_can_be_searched_by_a_connections_embeddings(model, add_judge):
    project = labelled_project(validation=4)

    def answer(request):
        if "input" in request.body:
            return Reply(vectors=[[1, 0] if "zebra" in request.body["input"][0] else [0, 1]])
        return learner(request)

    model.answer = answer
    tune(add_judge(project), "memalign", embeddings="e")
    asked = [x for x in model.requests if "messages" in x.body and "# Similar items" in x.user]
    assert [set(re.findall(r'"score": "(\w+)"', x.user)) for x in asked] == [{truth(number_of(x))} for x in asked] != []


def test_a_method_says_what_it_lacks_before_any_call_and_offers_the_round(model, add_judge, member, monkeypatch):
    project = labelled_project(train=6, validation=12)
    load(project, items=items_file(40, split="validation"))
    judge, lead = add_judge(project), member(project, "lead")
    for method, why in [
        ("miprov2", "35 validation items .* there are 12"),
        ("memalign", "10 training items .* there are 6"),
    ]:
        with pytest.raises(Refusal, match=why):
            start_tuning(judge=judge, method=method, actor=None)
    assert "Open a round of 29" in text(lead, f"/p/desk/judges/{judge.pk}/tune/")
    lead.post(f"/p/desk/judges/{judge.pk}/tune/round/", {"criterion": "accuracy", "split": "validation", "size": 29})
    drawn = Item.objects.filter(pk__in=project.rounds.get().entries.values("item"))
    assert list(drawn.values_list("split", flat=True)) == ["validation"] * 29
    assert not drawn.filter(key__startswith="validation-id").exists()

    monkeypatch.setitem(extras.MODULES, "optimisers", ["not_installed"])
    assert "uv tool install --force" in text(lead, f"/p/desk/judges/{judge.pk}/tune/")
    with pytest.raises(Refusal, match=r"uv tool install .*optimisers"):
        start_tuning(judge=judge, method="copro", actor=None)
    assert model.requests == []


def test_memalign_wants_passes_and_fails(project, add_judge):
    load(project, items=items_file(12, split="train"), labels=labels_file(a="010101010101"))
    with pytest.raises(Refusal, match="passes and fails mixed, and they all fail"):
        start_tuning(judge=add_judge(project), method="memalign", actor=None)


@pytest.mark.parametrize("where", ["examples", "memory", "guidelines"])
def test_a_judge_file_cannot_name_a_test_item_or_one_of_its_group(add_judge, where):
    project = labelled_project(2, 0, 1)
    project.items.filter(key="train-id-0").update(group=project.items.get(split="test").group)
    for key in ["test-id-2", "train-id-0"]:
        named = [{"text": "So.", "items": [key]}] if where == "guidelines" else [key]
        with pytest.raises(Refusal, match="no judge may be built on it"):
            add_judge(project, lessons=[{"criterion": "accuracy", where: named}])
