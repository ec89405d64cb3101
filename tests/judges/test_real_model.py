"""With a real language model on this machine. How often it is right is printed (see it with -s), and not tested."""

import json

import pytest

from tests.support.browsing import PASSWORD
from tests.support.installation import Visitor
from tests.support.labelling import words
from tests.support.panel_study import set_up_study
from tests.support.services import MODEL_URL

pytestmark = [
    pytest.mark.real_model,
    pytest.mark.skipif(
        not MODEL_URL, reason="Set ANCHORLINE_TEST_MODEL_URL to a local server with a model named `local`."
    ),
]


def test_few_shot_and_memalign_each_make_a_version_that_is_measured_on_test_items(studies, installation):
    folder = studies / "cebab-stars"
    lines = (folder / "items.jsonl").read_text(encoding="utf-8").strip().split("\n")
    reviews = list({json.loads(line)["group"]: line for line in lines}.values())[:80]
    ids = {json.loads(review)["id"] for review in reviews} | {"item"}
    labels = [line for line in (folder / "labels.csv").read_text().splitlines() if line.split(",")[0] in ids]
    files = installation.write("items.jsonl", "\n".join(reviews)), installation.write("labels.csv", "\n".join(labels))
    judge = "{name: real, kind: llm, connection: local, model: local, concurrency: 1, max_tokens: 200, timeout: 900}"
    installation.run("project", "create", "stars", "--rubric", folder / "rubric.yaml")
    installation.run("import", "stars", "--items", files[0], "--labels", files[1])
    installation.run("connection", "add", "local", "--provider", "openai", "--base-url", MODEL_URL)
    installation.run("judge", "add", "stars", installation.write("judge.yaml", judge))
    for method in ["few-shot", "memalign"]:
        print(installation.run("judge", "tune", "stars", "real", "--version", 1, "--method", method).stdout)
        installation.run("judge", "run", "stars", "real", "--items", "test")

    installation.run("judge", "add", "stars", installation.write("judge.yaml", judge.replace("real", "plain")))
    installation.run("judge", "run", "stars", "plain", "--items", "test")

    found = installation.report("stars")["stars"]["judges"]
    for name, tuning in {"plain": "untuned", "real@2": "tuned", "real": "tuned"}.items():
        judged = found[name]
        print(name, judged["failed"], judged["accuracy"], judged["errors"]["absolute"], judged["confusion"])
        assert (judged["tuning"], judged["accuracy"]["n"]) == (tuning, found["plain"]["accuracy"]["n"])
        assert judged["failed"] < judged["scored"]


def test_a_sample_of_the_panel_study_runs(studies, installation):
    set_up_study(installation, studies, MODEL_URL, items=4, more="concurrency: 1\nmax_tokens: 200\ntimeout: 900\n")
    installation.run("user", "add", "lead", "--project", "ask", "--role", "lead", "--password-stdin", stdin=PASSWORD)
    lead = Visitor(installation.serve(worker=False).url).sign_in("lead", PASSWORD)
    print(page := words(lead.get("/p/ask/panels/1/").text))
    assert "scored by every viewpoint" in page
    assert "Where blended landed" in page
