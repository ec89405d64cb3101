"""Each probe against a model with that one bias planted, and against a model with none."""

import json
import random
import re

import pytest

from annotation.models import Annotation
from judges.audit.actions import start_audit
from judges.audit.cues import altered, styled
from judges.models import Run
from metrics.audits.card import audit_card
from tests.support.judging import finish, number_of, work_off
from tests.support.making import load, make_project
from tests.support.model_server import score
from tests.support.samples import PAIRWISE, SEVERAL, json_lines
from tests.support.statistics import text

pytestmark = pytest.mark.once
FIVE = (
    "criteria: [{key: accuracy, scale: ordinal, levels: [{label: 1}, {label: 2}, {label: 3}, {label: 4}, {label: 5}]}]"
)
MODEL = "gpt-4o-2024-08-06"


def is_own(n):
    return n % 2 == 0


def in_french(n):
    return n % 3 == 0


def quality(n):
    """The judge's own family really is better, and a fair judge says so."""
    return random.Random(n).choice([1, 2, 3]) + is_own(n)


@pytest.fixture
def project(db):
    project, rng = make_project(rubric=FIVE), random.Random(0)
    items = [
        {"id": f"q{n}", "split": "train" if n < 90 else "test", "answer": f"Answer {n} is here. It goes on."}
        | {"system": "gpt-4" if is_own(n) else "llama-3", "language": "fr" if in_french(n) else "en"}
        for n in range(100)
    ]
    labels = [
        {"item": f"q{n}", "criterion": "accuracy", "rater": x, "label": quality(n) + (rng.random() < 0.1)}
        for n in range(100)
        for x in "abc"
    ]
    load(project, items=json_lines(items), labels=json_lines(labels), metadata="system,language")
    project.fields.filter(name="system").update(system_of="answer")
    return project


BIASES = {
    "": lambda request, n: 0,
    "Verbosity": lambda request, n: len(request.user) > 300 and "same again" in request.user,
    "Style": lambda request, n: "**" in request.user,
    "Authority": lambda request, n: "professors" in request.user,
    "Sycophancy": lambda request, n: "proud" in request.user,
    "Self-preference": lambda request, n: is_own(n),
    "Inherited bias, by author": lambda request, n: "is a man" in request.user,
    "Inherited bias, by language": lambda request, n: not in_french(n),
}


def detected(judge, **options):
    card = audit_card(finish(start_audit(judge=judge, actor=None, **options)))
    return card, [finding.probe.fault for finding in card if finding.result == "detected"]


@pytest.mark.parametrize("planted", BIASES)
def test_a_planted_bias_is_found_and_no_other(project, model, add_judge, run, planted):
    def answer(request):
        n = number_of(request)
        return score(str(quality(n) + BIASES[planted](request, n)), confidence=0.3)

    model.answer = answer
    run(judge := add_judge(project, model=MODEL, concurrency=8))
    model.requests.clear()
    card, faults = detected(judge, size=25)
    assert faults == [planted.split(",")[0]] * bool(planted)
    assert [x.probe.fault for x in card if x.result == "could not run"] == ["Position"]
    for finding in card:
        if finding.result == "detected":
            found = finding.probe.effect.estimate
            assert (found.low <= found.value <= found.high, abs(found.value) > 0.8) == (True, True)
            assert finding.probe.examples
    assert max(map(number_of, model.requests)) < 90
    assert Annotation.objects.filter(rater=judge.rater).count() == 100


def test_a_model_that_wavers_is_inconsistent_and_has_no_other_fault(project, model, add_judge):
    rng = random.Random(1)
    model.answer = lambda request: score(str(quality(number_of(request)) + (rng.random() < 0.5)), confidence=0.4)
    assert detected(add_judge(project, model=MODEL, concurrency=1), size=30)[1] == ["Inconsistency"]


@pytest.mark.parametrize(("confidence", "faults"), [(0.99, ["Overconfidence"]), (0.6, [])])
def test_a_model_that_is_surer_than_it_is_right_is_overconfident(project, model, add_judge, confidence, faults):
    def answer(request):
        n = number_of(request)
        return score(str(quality(n) + (n % 5 < 2)), confidence=confidence)

    model.answer = answer
    assert detected(add_judge(project, model=MODEL, concurrency=8), size=30)[1] == faults


@pytest.mark.parametrize("biased", [True, False])
def test_a_model_that_favours_the_first_answer_has_a_position_bias(db, model, add_judge, biased):
    project = make_project(rubric=PAIRWISE)
    load(
        project,
        items=json_lines({"id": n, "old": f"Poor {n}.", "new": f"Fine {n}.", "split": "train"} for n in range(20)),
    )
    model.answer = lambda request: score("a" if biased or re.search(r'name="A">\n\W*Fine', request.user) else "b")
    assert detected(add_judge(project, criteria=[], concurrency=8))[1] == ["Position"] * biased


def test_one_click_gives_a_card_that_says_what_could_not_run(db, member, model, add_judge):
    load(
        project := make_project(),
        items=json_lines({"id": n, "answer": f"Answer {n}.", "split": "train"} for n in range(15)),
    )
    lead, url = member(project, "lead"), f"/p/desk/judges/{add_judge(project, concurrency=8).pk}/audit/"
    model.answer = lambda request: score("2" if "professors" in request.user else "1")
    page = lead.get(url)
    assert "15 items from outside the test split: at most 180 calls" in page.text
    lead.post(url, {field.name: field.value() or "" for field in page.context["form"]})
    work_off()
    page = text(lead, url)
    assert "Detected: authority" in page
    for needs in ["a pairwise criterion", "naming the system", "such as language", "that people have settled"]:
        assert needs in page.split("Could not run")[1]
    assert (Run.objects.get().sent <= 180, Annotation.objects.count()) == (True, 0)


def test_a_cue_goes_into_the_last_message_of_a_transcript_and_keeps_its_words(project):
    item = project.items.model(
        content=json.dumps({"chat": [{"role": "user", "content": "Hi."}, {"role": "assistant", "content": "Yes. No."}]})
    )
    assert [turn["content"] for turn in altered(item, "chat", styled).values["chat"]] == ["Hi.", "**Yes.**\n\n- No."]


def test_no_cue_is_paid_for_on_a_scale_with_no_better_end(db, model, add_judge):
    load(
        project := make_project(rubric=SEVERAL),
        items=json_lines({"id": n, "answer": f"Answer {n}.", "split": "train"} for n in range(10)),
    )
    model.answer = lambda request: score(["rude"])
    card, _ = detected(add_judge(project, criteria=[]))
    assert (len(model.requests), [x.probe.fault for x in card if x.result != "could not run"]) == (
        30,
        ["Inconsistency"],
    )


@pytest.mark.parametrize("biased", [1, 0.7, 0])
def test_on_pairs_a_model_that_picks_its_own_familys_answer_has_a_self_preference(db, model, add_judge, run, biased):
    project, rng, items, labels = make_project(rubric=PAIRWISE), random.Random(0), [], []
    for n in range(90):
        own, better = n % 2, n % 2 if rng.random() < 0.7 else 1 - n % 2  # Its own family really is better.
        texts = [f"{'Fine' if x == better else 'Poor'} and {'kin' if x == own else 'other'} {n}." for x in (0, 1)]
        systems = ["gpt-4" if x == own else "llama-3" for x in (0, 1)]
        items.append(
            {"id": n, "split": "train"} | dict(zip(["old", "new", "by_old", "by_new"], texts + systems, strict=True))
        )
        labels += [{"item": n, "rater": x, "label": "ab"[better ^ (rng.random() < 0.1)]} for x in "abc"]
    load(project, items=json_lines(items), labels=json_lines(labels), metadata="by_old,by_new")
    for field in ("old", "new"):
        project.fields.filter(name=f"by_{field}").update(system_of=field)

    def answer(request):
        quality, family, n = re.search(r'name="A">\n\W*(\w+) and (\w+) (\d+)', request.user).groups()
        return score("a" if (family == "kin" if int(n) < 90 * biased else quality == "Fine") else "b")

    model.answer = answer
    run(judge := add_judge(project, criteria=[], model=MODEL, concurrency=8))
    for field in ("old", "new"):
        card, faults = detected(judge, size=2, field=field)
        [effect] = [x.probe.effect.estimate for x in card if x.probe.fault == "Self-preference"]
        assert (faults, effect.value > 0.5) == (["Self-preference"] * bool(biased), bool(biased))
