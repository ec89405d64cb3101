import json

import pytest

from tests.support.judging import BINARY, labelled_files, number_of, truth
from tests.support.model_server import score


@pytest.mark.once
def test_a_judge_is_estimated_tuned_tested_approved_checked_and_exported(installation, model):
    def answer(request):
        return score(truth(number_of(request)) if "# Worked examples" in request.system else "good")

    def judge(command, *args, ok=True):
        return installation.run("judge", command, "desk", "j", *args, ok=ok)

    model.answer, (items, labels) = answer, labelled_files(12, 10, 40)
    installation.run("project", "create", "desk", "--rubric", installation.write("rubric.yaml", BINARY))
    installation.run(
        "import",
        "desk",
        "--items",
        installation.write("i.jsonl", items),
        "--labels",
        installation.write("l.jsonl", labels),
    )
    installation.run(
        "connection", "add", "c", "--provider", "anthropic", "--base-url", model.url, "--price", "m 1000 0"
    )
    added = installation.run("judge", "add", "desk", installation.write("j.yaml", "{name: j, connection: c, model: m}"))
    assert "does not look pinned" in added.stderr
    assert "62 labels, in at most 62 calls" in judge("run", "--dry-run").stdout
    assert "could pass the budget of $0.50" in judge("run", "--budget", 0.5, ok=False).stderr
    assert "MIPROv2 needs 35 validation items" in judge("tune", "--method", "miprov2", ok=False).stderr
    assert model.requests == []

    assert (
        judge("tune", "--method", "few-shot", "--max-calls", 20).stdout == "j: Made version 2. Accuracy: 5 examples.\n"
    )
    assert len(model.requests) == 20
    judge("run", "--items", "test")
    assert "can stand in" in judge("approve").stderr
    assert json.loads(judge("export").stdout)["version"] == 2
    card = json.loads(judge("audit", "--items", 12, "--json").stdout)
    assert {finding["result"] for finding in card} == {"not detected", "could not run"}
    model.answer = lambda request: score("good")
    assert "shows drift" in judge("check", ok=False).stderr
