"""From a hand edit to a look at the test items, an approval, and what makes that stale."""

import json

import pytest

from annotation.items.actions import choose_shown_fields
from annotation.models import Annotation
from judges.models import Connection, JudgeVersion
from metrics.models import Approval
from tests.support.judging import BINARY, is_good, labelled_project, number_of, truth, work_off
from tests.support.labelling import words
from tests.support.making import edit_rubric
from tests.support.model_server import Reply, score
from tests.support.statistics import text


@pytest.fixture
def project(db):
    return labelled_project(note=lambda n: "Hidden.")


def at(judge, page=""):
    return f"/p/desk/judges/{judge.pk}/{page and f'{page}/'}"


def test_a_rerun_shows_what_an_edit_fixed_and_broke_and_saving_compares_it(project, lead, model, add_judge, run):
    first_good = next(filter(is_good, range(20)))

    def answer(request):
        n = number_of(request)
        return score("good" if "zebra" not in request.system else "bad" if n == first_good else truth(n))

    model.answer, bad = answer, sum(not is_good(n) for n in range(20))
    judge = add_judge(project)
    assert "at most 20 calls" in text(lead, at(judge, "improve"))
    run(judge)
    page = text(lead, at(judge, "improve"))
    assert f"It gets {bad} of 20 training items wrong" in page
    assert ("train-reason" in page, "test-" in page, "validation-" in page) == (True, False, False)

    url = lead.post(at(judge, "improve"), {"advice": "Look for a zebra."}).url
    work_off()
    page = words(lead.get(url).text)
    assert f"Fixed {bad} Broke 1 Still wrong 0" in page
    assert ("Look for a zebra." in page, JudgeVersion.objects.count()) == (True, 1)
    assert Annotation.objects.filter(rater=judge.rater).count() == 96

    ticked = f"train-id-{next(n for n in range(20) if not is_good(n))}"
    lead.post(url, {"advice": "Look for a zebra.", "example": ticked, "offered": ticked, "save": ""})
    work_off()
    new = JudgeVersion.objects.get(number=2)
    assert [(x.item, x.label) for x in new.spec.lesson("accuracy").examples] == [(ticked, "bad")]
    page = text(lead, at(new, "history"))
    for said in ["Look for a zebra.", "↑ Better", "n = 36", "Not scored on the test items"]:
        assert said in page


def test_a_tuned_judge_is_shown_on_test_items_only_when_a_lead_asks_and_each_look_counts(
    project, lead, member, model, add_judge, run
):
    model.answer = lambda request: score(truth(number_of(request)) if "zebra" in request.system else "good")
    run(add_judge(project))
    assert "1 judge has been scored on the test items. They are still sealed." in text(lead, "report")
    run(tuned := add_judge(project, instructions="Look for a zebra."))
    viewer = member(project, "viewer")
    for client in (lead, viewer):
        found = client.get("/p/desk/report.json").json()["criteria"]["accuracy"]["judges"]["judge"]
        assert (found["accuracy"]["n"], found["verdict"]) == (0, "not_enough_evidence")
        assert "Tuned: not tested yet" in text(client, "report")
        assert "judge has not been scored on the test items" in text(client, "compare")
        assert "test items" not in text(client, "plan").split("Each figure")[0]
    lead.post(at(tuned, "approve"), {"criterion": "accuracy"})
    assert (Approval.objects.count(), project.events.filter(kind="look").count()) == (0, 0)

    lead.post(at(tuned, "run"), {"look": ""})
    lead.post("/p/desk/unseal/")
    page = text(viewer, "report")
    assert "2 judges have been scored on the test items, 1 of them tuned. They have been unsealed." in page
    assert "Can stand in" in page
    assert project.events.get(kind="look").actor == lead.user


@pytest.fixture
def approved(project, lead, model, add_judge, run):
    model.answer = lambda request: score(truth(number_of(request)))
    run(judge := add_judge(project, instructions="Be fair."), scope="test")
    lead.post(at(judge, "approve"), {"criterion": "accuracy"})
    assert "✓ Approved" in text(lead, "report")
    return Approval.objects.get()


def check_for_drift(lead, approval):
    lead.post(f"/p/desk/approvals/{approval.pk}/change/", {"check": ""})
    work_off()


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ("criterion", "The criterion or the guidelines have changed."),
        ("prompt", "Version 2 has taken its place, with another prompt."),
        ("model", "Version 2 has taken its place, with another model."),
        ("fields", "Its prompt has changed."),
        ("server", "Its model has changed."),
        ("served", "now answers with the model served-2"),
        ("drift", "shows drift."),
    ],
)
def test_an_approval_goes_stale(project, lead, model, add_judge, approved, change, why):
    if change == "criterion":
        edit_rubric(project, BINARY.replace("label: bad", "label: bad, anchor: Poor."), accuracy=True)
    elif change in ("prompt", "model"):
        add_judge(project, **{"instructions": "Be fair.", {"prompt": "instructions"}.get(change, change): "other"})
    elif change == "fields":
        choose_shown_fields(project=project, systems={}, shown=["answer", "note"], actor=lead.user)
    elif change == "server":
        Connection.objects.update(base_url=f"{model.url}/other")
    else:
        same = change == "served"
        model.answer = lambda x: Reply(score(truth(number_of(x)) if same else "good").text, model=f"served-{1 + same}")
        check_for_drift(lead, approved)
    again = lead.post(at(approved.judge, "approve"), {"criterion": "accuracy"}, follow=True)
    assert "Score it again as a new" in again.text
    for page in [text(lead, "report"), text(lead, at(approved.judge, "history"))]:
        assert ("Stale" in page, why in page) == (True, True)


def test_a_check_that_finds_the_same_leaves_it_fresh_and_starting_again_asks_afresh(
    project, lead, model, add_judge, run, approved
):
    model.answer = lambda request: score("good" if number_of(request) == 60 else truth(number_of(request)))
    check_for_drift(lead, approved)
    assert add_judge(project, instructions="Be fair.", concurrency=9) == approved.judge
    page = text(lead, at(approved.judge, "history"))
    assert ("Not detected" in page, "Stale" in page, len(model.requests)) == (True, False, 80)
    lead.post(at(approved.judge, "change"), {"renew": "afresh"})
    assert run(JudgeVersion.objects.get(number=2), scope="test").sent == 40


def test_the_exported_file_rebuilds_the_request_that_a_run_sent(project, lead, model, approved):
    exported = lead.get(f"/p/desk/approvals/{approved.pk}/judge.json").json()
    sent, (system, user) = model.requests[0], exported["messages"]
    answer = project.items.get(key=f"test-id-{number_of(sent)}").values["answer"]
    assert system == sent.body["messages"][0]
    assert user["content"].replace("{{answer}}", answer).split("\n")[1] == sent.user.split("\n")[1]
    assert exported["schema"] == sent.body["response_format"]["json_schema"]["schema"]
    assert exported["parameters"] == {"model": "m", "temperature": 0, "max_tokens": 2048}
    assert exported["approval"]["verdict"] == "can_stand_in"
    assert "secret" not in json.dumps(exported)
