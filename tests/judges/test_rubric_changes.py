"""What a judge is sent, and how it is measured, as the rubric grows."""

from annotation.rubrics.actions import add_example
from tests.support.making import edit_rubric, load, make_project, report, rule, stored
from tests.support.model_server import score
from tests.support.samples import RUBRIC, SEVERAL, items_file, json_lines, labels_file

REWORDED = RUBRIC.replace("Wrong or misleading", "False")


def test_a_judge_is_asked_again_only_when_the_meaning_has_changed(project, add_judge, run, model):
    load(project, items=items_file(2))
    run(judge := add_judge(project))
    edit_rubric(project, REWORDED, accuracy=True)
    assert run(judge) is None
    edit_rubric(project, REWORDED.replace("False", "Untrue"), accuracy=False)
    run(judge)
    assert ["Untrue" in request.system for request in model.requests] == [False, False, True, True]


def test_a_judge_that_runs_on_a_rubric_reworded_after_a_comparison_counts_as_tuned(project, add_judge, run):
    load(project, items=items_file(2), labels=labels_file(a="01"))
    run(add_judge(project))
    report(project)
    edit_rubric(project, REWORDED, accuracy=True)
    run(add_judge(project, name="later"))
    assert {name: x["tuning"] for name, x in report(project)["accuracy"]["judges"].items()} == {
        "judge": "untuned",
        "later": "tuned",
    }


def test_no_test_item_reaches_a_prompt_as_an_example_and_no_example_is_measured(project, lead, add_judge, run, model):
    splits = {"q0": ("g", "train"), "q1": ("g", "train"), "q2": ("h", "test"), "q3": ("i", "train")}
    rows = ({"id": key, "answer": f"Text of {key}", "group": x[0], "split": x[1]} for key, x in splits.items())
    load(project, items=json_lines(rows), labels=labels_file(a="1111"))
    for key in ("q0", "q2"):
        add_example(ruling=rule(project, lead, key, 1, reason=f"Reason for {key}"), actor=lead.user)
    assert "Text of q2" in lead.get("/p/desk/rubric/").text
    run(add_judge(project))
    [system] = {request.system for request in model.requests}
    assert ("Text of q0" in system, "Reason for q0" in system, "q2" in system) == (True, True, False)
    assert report(project)["accuracy"]["judges"]["judge"]["accuracy"]["n"] == 1


def test_a_judge_picks_several_levels_and_is_never_asked_for_a_note(add_judge, run, model):
    project, replies = make_project(rubric=SEVERAL), [["long", "false"], [], "rude", ["rude", "dull"]]
    load(project, items=items_file(4))
    model.answer = lambda request: score(next(x for n, x in enumerate(replies) if f"Answer {n}." in request.user))
    run(add_judge(project, criteria=[]))
    assert [label for *_, label in stored(project)] == ["false; long", "(none)", "rude", "failed"]
    assert model.requests[0].body["response_format"]["json_schema"]["schema"]["properties"]["score"]["type"] == "array"
