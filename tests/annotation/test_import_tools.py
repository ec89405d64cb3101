"""Other tools' files. Those under `tools/` were written by the tools themselves: see `tools/recipes/`."""

import json
from pathlib import Path

import pytest

from annotation.errors import Refusal
from annotation.files.importing.options import Options, plan_import
from annotation.files.importing.proposal import propose_rubric
from annotation.files.importing.survey import survey
from annotation.items.queries import shown_fields
from annotation.models import Annotation
from annotation.rubrics.schema import as_yaml
from tests.support.making import bring, make_project, report, source, stored
from tests.support.samples import json_lines

pytestmark = pytest.mark.once


def written(name):
    return source((Path(__file__).parent / "tools" / name).read_bytes(), name)


def imported(*sources):
    """Into a project with the rubric that is proposed for them, and then once more."""
    found = survey(plan_import(None, [(file, "both") for file in sources], Options()).files)
    project = make_project(rubric=as_yaml({"criteria": [x.as_document() for x in propose_rubric(found)]}))
    project.notes = bring(project, *sources)
    assert "Imported 0 labels" in bring(project, *sources)
    return project


@pytest.mark.parametrize(
    ("name", "a", "b", "judged"),
    [
        ("label_studio.json", "user 1", "user 2", []),
        (
            "label_studio_snapshot.json",
            "rater-a@example.org",
            "rater-b@example.org",
            [("1", "accuracy", "judge-a", "Incomplete")],
        ),
    ],
)
def test_label_studio_gives_its_last_annotations_and_no_draft_or_skip(db, name, a, b, judged):
    project = imported(written(name))
    by_a = {"accuracy": "Correct", "better": "right", "faults": "rude; long", "tone": "4", "why": "note"}
    others = [("1", "accuracy", b, "Wrong"), ("1", "faults", b, "rude"), ("2", "accuracy", a, "Incomplete")]
    assert stored(project) == sorted([*(("1", key, a, x) for key, x in by_a.items()), *others, *judged])
    assert project.items.get(key="2").values == {"question": "When is it due?", "answer": "In May. 退款"}
    assert (project.items.count(), project.raters.exclude(user=None).count()) == (3, 0)
    assert "not being a label on the whole item: “span”" in project.notes


def test_promptfoo_gives_a_label_for_each_assertion_and_no_error_becomes_a_fail(db):
    project = imported(written("promptfoo.json"))
    answers = {item.key: item.values["answer"] for item in project.items.all()}
    assert {(answers[item], criterion): label for item, criterion, _, label in stored(project)} == {
        ("By 1 May.", "accuracy"): "pass",
        ("By 1 May.", "not-contains"): "pass",
        ("A stupid question.", "accuracy"): "fail",
        ("A stupid question.", "not-contains"): "fail",
        ("Broken.", "accuracy"): "failed",
        ("Broken.", "not-contains"): "pass",
    }
    assert Annotation.objects.filter(rationale="No deadline is given.", rater__kind="judge").count() == 1
    assert ("system" in shown_fields(project), "having no output: 1 result" in project.notes) == (False, True)


def test_inspect_gives_a_judge_for_each_scorer_and_unscored_is_a_failure(db):
    project = imported(written("inspect.json"))
    assert [(item.split("/")[1], rater, label) for item, _, rater, label in stored(project)] == [
        *[("q0", "includes", "C"), ("q0", "model_graded_qa", "C")],
        *[("q1", "includes", "I"), ("q1", "model_graded_qa", "P")],
        *[("q2", "includes", "I"), ("q2", "model_graded_qa", "failed")],
    ]
    assert project.items.get(group="desk/q0").values["messages"][1]["content"].startswith("By 1 May. Late")
    assert (shown_fields(project), "ending in an error: 1 sample" in project.notes) == (["messages", "target"], True)


@pytest.mark.parametrize("ending", ["json", "csv"])
def test_meta_evaluator_gives_people_and_judges_and_no_skip(db, ending):
    project = imported(written("meta_evaluator_person.parquet"), written(f"meta_evaluator_judge.{ending}"))
    assert [(item, label) for item, _, _, label in stored(project, rater__kind="judge")] == [
        *[("c-1", "Correct"), ("c-1", "(none)"), ("c-2", "failed"), ("c-2", "failed")]
    ]
    labels = [label for *_, label in stored(project, rater__name="rater_a")]
    assert labels == ["Correct", "long", "Wrong", "long; rude", "Wrong", "(none)"]


def test_meta_evaluators_autosave_is_a_draft(project):
    draft = written("meta_evaluator_person.parquet")
    draft.name = "annotations/autosave_run_data.parquet"
    with pytest.raises(Refusal, match="this is a draft"):
        bring(project, draft)


def test_a_preference_pair_does_not_give_its_winner_away(db):
    def turn(role, text):
        return [{"role": role, "content": text}]

    pairs = [
        {
            "input": {"messages": turn("user", f"Question {n}?")},
            "preferred_output": turn("assistant", f"Good {n}."),
            "non_preferred_output": turn("assistant", f"Bad {n}."),
        }
        for n in range(20)
    ]
    project = imported(source(json_lines(pairs)))
    winners = {item: label for item, _, _, label in stored(project)}
    assert all(x.values[winners[x.key]][0]["content"].startswith("Good") for x in project.items.all())
    assert (len(winners), set(winners.values())) == (20, {"answer_a", "answer_b"})
    assert shown_fields(project) == ["messages", "answer_a", "answer_b"]


def test_chats_get_ids_from_their_content_and_lose_their_weights(project):
    call = {"id": "k1", "type": "function", "function": {"name": "track", "arguments": '{"order":12}'}}
    asked = [{"role": "user", "content": "Where is order 12?"}, {"role": "assistant", "tool_calls": [call]}]
    chats = [{"messages": [*asked, {"role": "assistant", "content": x, "weight": 0}]} for x in ("Sent.", "No.", "No.")]
    bring(project, source(json_lines(chats)))
    first, second = project.items.order_by("pk")
    assert first.values == {"messages": [*asked, {"role": "assistant", "content": "Sent."}]}
    assert first.group == second.group


def test_the_alt_tests_two_files_give_people_and_judges(db):
    labels = {f"c-{n}": n % 3 for n in range(40)}
    people, judges = dict.fromkeys("abc", labels), {"gpt": labels | {"c-0": 2}}
    files = source(json.dumps(people), "human_annotations.json"), source(json.dumps(judges), "llm_annotations.json")
    [found] = report(imported(*files)).values()
    assert (found["humans"]["raters"], found["judges"]["gpt"]["accuracy"]["value"]) == (3, 39 / 40)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": {"c-1": 2}}', "only its name can say whose labels these are"),
        ('{"evalId": "e", "results": {"results": [{"response": {"output": "x"}}]}}', "it lacks “provider”"),
        ('[{"data": {}, "annotations": [7]}]', "not in the shape of Label Studio"),
    ],
)
def test_a_tools_file_in_another_shape_is_refused(project, content, message):
    with pytest.raises(Refusal, match=message):
        bring(project, source(content, "file.json"))
