import csv
import io
import json
from zipfile import ZipFile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.jobs.queue import work_on
from annotation.models import Annotation, Job, Project
from judges.connections.actions import save_connection
from metrics.evidence.verifying import verify_pack
from tests.support.making import load, make_project, report, stored
from tests.support.model_server import score
from tests.support.samples import PAIRWISE, RUBRIC, SEVERAL, items_file, labels_file

BOTH = {"accuracy": {"label": 0}, "polite": {"label": "yes", "rationale": "Civil."}}


def test_a_project_is_made_edited_and_deleted(api):
    rubric = {"criteria": [{"key": "ok", "scale": "ordinal", "levels": [{"label": 0}, {"label": 1, "passes": True}]}]}
    assert api("POST", "/projects/", {"slug": "new", "rubric": rubric})["role"] == "lead"
    assert api("PATCH", "/projects/new/", {"expertise": "experts"})["epsilon"] == 0.2
    assert api("GET", "/projects/new/rubric/")["rubric"]["criteria"][0]["levels"][1] == {"label": "1", "passes": True}
    assert "Someone saved version 1" in api.refused("PUT", "/projects/new/rubric/", {"rubric": RUBRIC, "based_on": 7})
    api("PUT", "/projects/new/rubric/", {"rubric": RUBRIC, "note": "Again"})
    assert [x["note"] for x in api.all("/projects/new/rubric/versions/")] == ["", "Again"]
    assert "Nothing was deleted" in api.refused("DELETE", "/projects/new/?confirm=desk")
    api("DELETE", "/projects/new/?confirm=new")
    assert [x["slug"] for x in api.all("/projects/")] == ["desk"]


def test_items_come_back_once_each_whatever_arrives_between_pages(api):
    items = [{"id": f"{n:03}", "answer": f"Answer {n}", "model": "secret", "split": "test"} for n in range(25)]
    assert "Imported 25 items" in api("POST", "items/", {"items": items, "metadata": ["model"]})["notes"][0]
    first = api("GET", "items/?limit=10&split=test")
    api(
        "POST",
        "items/",
        {"items": [{"id": "late", "answer": "x", "split": x} for x in ["test"]] + [{"id": 7, "split": "train"}]},
    )
    assert [x["id"] for x in [*first["results"], *api.all(first["next"])]] == [*(x["id"] for x in items), "late"]
    [found] = api.all("items/?id=007")
    assert (found["shown"], found["metadata"]) == ({"answer": "Answer 7"}, {"model": "secret"})
    assert [x["id"] for x in api.all("items/?text=answer+24&limit=1")] == ["024"]


def test_a_viewer_gets_no_metadata(project, program):
    load(project, items=items_file(2, model="secret"), metadata="model", group_by="model")
    viewer = program("viewer")
    assert ("Answer 1" in (text := viewer.send("GET", "items/").text), "secret" in text) == (True, False)
    assert list(viewer.all("items/?text=secret")) == []


def test_labels_from_a_data_frame_are_stored_whole_or_not_at_all(project, api):
    rows = [{"id": "q0", "ana": 2.0, "gpt": 1}, {"id": "q1", "ana": float("nan"), "gpt": 7}]
    body = {"labels": rows, "people": ["ana"], "judges": ["gpt"], "criterion": ["accuracy"]}
    assert "entry 2, column “gpt”: “7” is not a level" in api.refused("POST", "labels/", body)
    api("POST", "labels/", body | {"read_as": ["7=0"], "dry_run": True})
    assert stored(project) == []
    api("POST", "labels/", body | {"read_as": ["7=0"]})
    assert [x[2:] for x in stored(project)] == [("ana", "2"), ("gpt", "1"), ("gpt", "0")]


def test_listing_labels_keeps_the_seal_and_ends_blindness(project, api):
    load(project, items="id,answer,split\nq0,x,train\nq1,y,test", labels=labels_file(a="01", judge="2!"))
    page = api("GET", "labels/?kind=judge")
    assert ([(x["item"], x["label"]) for x in page["results"]], page["held_back"]) == ([("q0", "2")], 1)
    assert project.criteria.get(key="accuracy").first_compared_at
    ruled = [{"item": key, "criterion": "accuracy", "label": 1} for key in ("q0", "q1")]
    assert [x["judge_in_view"] for x in api("POST", "rulings/", {"rulings": ruled})["results"]] == [True, False]
    api("POST", "unseal/")
    assert [x["state"] for x in api.all("labels/?item=q1&limit=1")] == ["scored", "failed"]
    api("POST", "rounds/", {"name": "Gold", "size": 2, "overlap": 1})
    assert api("POST", "next/")["task"] is None


def test_rulings_are_stored_together_and_none_is_overruled_unawares(project, api):
    load(project, labels=labels_file(a="01", b="10"))
    first, second = ({"item": key, "criterion": "accuracy", "label": "Correct"} for key in ("q0", "q1"))
    assert "`rulings.1`: “9” is not a level" in api.refused(
        "POST", "rulings/", {"rulings": [first, second | {"label": 9}]}
    )
    assert list(api.all("rulings/")) == []
    [made] = api("POST", "rulings/", {"rulings": [first | {"gold": True}]})["results"]
    assert [x["label"] for x in api.all("rulings/?gold=true")] == ["2"]
    fix = f"`replaces` with the id of that ruling, {made['id']}."
    assert fix in api.refused("POST", "rulings/", {"rulings": [first | {"label": None}]})
    api("POST", "rulings/", {"rulings": [first | {"label": None, "reopens": True, "replaces": made["id"]}]})
    assert (len(list(api.all("rulings/"))), list(api.all("rulings/?stands=true"))) == (2, [])
    assert api("POST", "rulings/", {"rulings": [second], "saw_judges": True})["results"][0]["judge_in_view"]


def test_an_answer_past_the_overlap_a_second_one_an_unknown_level_and_a_gap_are_each_refused(project, api, program):
    load(project, items=items_file(1, model="secret"), metadata="model")
    *three, fourth = (program("annotator", name) for name in "abcd")
    round = api("POST", "rounds/", {"name": "Gold", "items": ["q0"], "overlap": 3})
    for annotator in three:
        task = annotator("POST", "next/")["task"]
        assert (task["item"][1], "secret" in str(task)) == ({"name": "answer", "value": "Answer 0."}, False)
        held = {"assignment": task["assignment"]}
        for answers, cause in [
            (BOTH | {"accuracy": {"label": 3}}, "“3” is not a level of accuracy"),
            ({"accuracy": {"label": 0}}, "Pick a level for Polite"),
            (BOTH | {"tone": {"label": 0}}, "“tone” is not one of the criteria"),
        ]:
            assert cause in annotator.refused("POST", "answers/", held | {"answers": answers})
        annotator("POST", "answers/", held | {"answers": BOTH})
        assert "a person counts once" in annotator.refused("POST", "answers/", held | {"answers": BOTH})
    assert fourth("POST", "next/") == {
        "task": None,
        "reasons": ["Gold has no more for you: each item goes to 3 raters at most."],
    }
    assert "its round's overlap" in fourth.refused("POST", "answers/", held | {"answers": BOTH})
    added = {"item": "q0", "criterion": "accuracy", "rater": "a", "label": 2}
    assert "cannot add to or change their labels" in api.refused(
        "POST", "labels/", {"labels": [added], "replace": True}
    )
    annotator("POST", "answers/", held | {"answers": BOTH | {"accuracy": {"not_applicable": True}}, "change": True})
    assert [x[3] for x in stored(project)] == ["0", "0", "not_applicable", "Yes", "Yes", "Yes"]
    assert len(list(api.all(f"labels/?history=true&round={round['id']}"))) == 7
    assert "It can only rise" in api.refused("PATCH", f"rounds/{round['id']}/", {"overlap": 2, "state": "closed"})
    assert api("PATCH", f"rounds/{round['id']}/", {"overlap": 4}) == round | {"overlap": 4, "needed": 4, "done": 3}


def test_a_pair_is_stored_by_its_field_whichever_came_first(db, program):
    project = make_project("pairs", PAIRWISE)
    load(project, items="\n".join(["id,old,new", *(f"{n},worse {n},better {n}" for n in range(25))]))
    lead, at = program("lead", of=project), "/projects/pairs/"
    lead("POST", f"{at}rounds/", {"name": "Gold", "size": 25, "overlap": 1})
    work, picked = lead("POST", f"{at}next/"), set()
    while task := work["task"]:
        assert [part["name"] for part in task["item"]] == ["A", "B"]
        picked.add(label := "a" if task["item"][0]["value"].startswith("better") else "b")
        work = lead(
            "POST", f"{at}answers/", {"assignment": task["assignment"], "answers": {"winner": {"label": label}}}
        )
    assert (picked, [x[3] for x in stored(project)]) == ({"a", "b"}, ["b"] * 25)


def test_several_picks_and_a_note_are_answered(db, program):
    project = make_project("several", SEVERAL)
    load(project, items=items_file(1))
    lead, at = program("lead", of=project), "/projects/several/"
    lead("POST", f"{at}rounds/", {"name": "Gold", "size": 1, "overlap": 1})
    answers = {"faults": {"label": "long; rude"}, "notes": {"label": "Hm."}}
    lead("POST", f"{at}answers/", {"assignment": lead("POST", f"{at}next/")["task"]["assignment"], "answers": answers})
    assert [x["label"] for x in lead.all(f"{at}labels/")] == ["rude; long", "Hm."]


def test_a_file_is_imported_by_a_job(project, api):
    form = {
        "file": SimpleUploadedFile("q3.csv", b"id;answer;ana;ben\n1;x;2;1"),
        "people": ["ana", "ben"],
        "criterion": "accuracy",
    }
    started = api.client.post("/api/v1/projects/desk/imports/", form).json()
    assert (started["state"], stored(project)) == ("importing", [])
    work_on(Job.objects.get().pk)
    assert "Imported 2 labels" in api("GET", f"imports/{started['id']}/")["message"]
    assert "has finished" in api.refused("DELETE", f"imports/{started['id']}/")


@pytest.mark.django_db(transaction=True)
def test_a_judge_is_run_and_a_tuned_one_waits_for_a_look(project, api, model):
    load(project, items=items_file(40, split="test"), labels=labels_file(a="0112" * 10, b="0112" * 10))
    save_connection(name="local", provider="openai", base_url=model.url, key="sk-very-secret-key")
    model.answer = lambda request: score("1")
    judge = {"name": "careful", "connection": "local", "model": "m", "criteria": ["accuracy"]}

    def figures_after(**more):
        saved = api("POST", "judges/", {"judge": judge | more})
        run = api("POST", "runs/", {"judge": "careful", "max_calls": 99})
        assert api("PATCH", f"runs/{run['id']}/", {"state": "stopped"})["message"] == "Stopped by lead."
        api("PATCH", f"runs/{run['id']}/", {"state": "running"})
        work_on(Job.objects.get().pk)
        assert (api("GET", f"runs/{run['id']}/")["scored"], api("POST", "runs/", {"judge": "careful"})) == (40, None)
        return saved, api("GET", "report/")["criteria"]["accuracy"]["judges"]["careful"]

    assert figures_after()[1]["accuracy"]["value"] == 0.5
    tuned, figures = figures_after(instructions="Be strict.")
    assert (figures["tuning"], figures["accuracy"]["value"]) == ("tuned", None)
    api("POST", f"judges/{tuned['id']}/look/")
    assert api("GET", "report/")["criteria"] == report(project)
    figures_after(instructions="Be kind.")
    calls = b"".join(api.send("GET", "exports/calls.jsonl").streaming_content)
    assert (len(calls.splitlines()), b"very-secret" in calls) == (120, False)
    assert project.events.filter(kind="look", actor=api.user).count() == 2
    assert [x["rater"] for x in api.all("judges/?name=careful")] == ["careful@1", "careful@2", "careful"]
    pack = io.BytesIO(b"".join(api.send("GET", "exports/evidence.zip?pseudonyms=true").streaming_content))
    assert "accuracy: careful is tuned, and measured on all its test items and no others: true" in verify_pack(
        "pack", pack
    )
    files = {name: ZipFile(pack).read(name).decode("utf-8-sig") for name in ZipFile(pack).namelist()}
    last = list(csv.DictReader(io.StringIO(files["calls.csv"])))[-1]
    assert files[f"prompts/{last['prompt']}.txt"] == model.requests[-1].system
    assert json.loads(last["parameters"]) == {k: x for k, x in model.requests[-1].body.items() if k != "messages"}
    assert not any(text in "".join(files.values()) for text in ("very-secret", "Answer 7."))


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("items/", {"items": [{"id": 1}], "metdata": ["x"]}, "`metdata`: This is not one of"),
        ("items/?limt=1", {}, "`limt`: This is not one of"),
        ("items/", {"items": [{"id": 1}, 2]}, "`items.1`: Expected a dictionary"),
        ("items/", '{"items": [}', "line 1: this is not valid JSON"),
        ("items/", b'{"items": "\xff"}', "not in the encoding"),
        ("items/", "[" * 100_000, "nested past the limit of 50"),
        ("items/", " " * 20_000_001, "over the limit of 20 MB"),
        ("judges/", {"judge": {"name": "j", "connection": "nowhere", "model": "m"}}, "nowhere"),
        (
            "/projects/",
            {"slug": "x", "rubric": {"criteria": [{"key": "k", "scael": "text"}]}},
            "perhaps you meant `scale`",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_is_told_its_cause(api, path, body, cause):
    assert cause in api.refused("POST", path, body)
    assert (Project.objects.count(), Project.objects.get().items.count()) == (1, 0)


def test_nul_is_replaced_with_a_notice(api):
    label = {"item": "q", "criterion": "polite", "rater": "a", "label": "No", "rationale": "a\0b"}
    assert "replaced" in api("POST", "labels/", json.dumps({"labels": [label]}))["notes"][-1]
    assert Annotation.objects.get().rationale == "a\ufffdb"


def test_a_page_takes_as_many_queries_whatever_its_length(project, api, django_assert_max_num_queries):
    load(project, items=items_file(60), labels=labels_file(a="012" * 20, b="012" * 20, judge="012" * 20), final="b")
    for path in ("items/", "labels/", "rulings/"):
        with django_assert_max_num_queries(20):
            assert len(api("GET", path)["results"]) >= 60


def test_a_report_takes_an_epsilon(project, api):
    assert (api("GET", "report/?epsilon=0.05")["epsilon"], api("GET", "report/")["epsilon"]) == (0.05, 0.1)
    assert "below 1" in api.refused("GET", "report/?epsilon=1")
