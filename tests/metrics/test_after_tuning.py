"""What follows a tuning on one criterion of two: the other's verdict, the scores, and the evidence."""

import io
import json
import re
from zipfile import ZipFile

import pytest

from judges.models import JudgeVersion
from judges.tuning.actions import start_tuning
from tests.support.judging import finish, labelled_files, number_of, truth, work_off
from tests.support.labelling import words
from tests.support.making import load, make_project, report
from tests.support.model_server import score
from tests.support.samples import json_lines
from tests.support.statistics import text

LEVELS = "scale: nominal, levels: [{label: bad}, {label: good, passes: true}]"


@pytest.fixture
def project(db):
    project = make_project(rubric=f"criteria: [{{key: accuracy, {LEVELS}}}, {{key: tone, {LEVELS}}}]")
    items, labels = labelled_files(20, 36, 40)
    load(project, items=items, labels=labels + "\n" + labels.replace('"accuracy"', '"tone"'))
    load(project, items=json_lines({"id": n, "answer": f"Answer {n} is new."} for n in range(96, 110)))
    return project


@pytest.fixture
def tuned(project, lead, model, add_judge, run):
    model.answer = lambda request: score(truth(number_of(request)))
    run(first := add_judge(project, criteria=["accuracy", "tone"], concurrency=8))
    report(project)
    made = finish(start_tuning(judge=first, method="few-shot", criteria=["tone"], actor=None))
    model.requests.clear()
    judge = JudgeVersion.objects.get(made_by=made)
    lead.post(f"/p/desk/judges/{judge.pk}/run/", {"look": ""})
    work_off()
    return judge


def test_the_untuned_criterion_keeps_its_verdict_and_costs_no_call(project, model, tuned):
    judges = {key: figures["judges"]["judge"] for key, figures in report(project).items()}
    assert {key: x["accuracy"]["n"] for key, x in judges.items()} == {"accuracy": 96, "tone": 40}
    last = tuned.runs.latest("pk")
    assert (len(model.requests), last.scored) == (40, last.total)


def test_the_scores_and_the_evidence_move_to_the_new_version_once_it_has_run_on_everything(project, lead, tuned, run):
    batch = project.batches.filter(kind="import").first().pk
    lead.post("/p/desk/scores/sampling/", {"batch": batch, "criterion": "accuracy", "method": "random"})
    assert "judge@1 is an earlier version" in text(lead, "scores", criterion="accuracy")
    run(tuned)
    lead.post(f"/p/desk/judges/{tuned.pk}/approve/", {"criterion": "tone"})
    page = text(lead, "scores", criterion="accuracy")
    assert ("with the help of judge ·" in page, "earlier version" in page) == (True, False)

    pack = ZipFile(io.BytesIO(b"".join(lead.get("/p/desk/export/evidence.zip").streaming_content)))
    found, printed = json.loads(pack.read("scores.json"))[0], words(pack.read("report.html").decode())
    shown = re.search(r"Corrected for the judge’s errors ((\d+)% \S+)", page)
    assert (found["judge"], round(100 * found["rate"]["corrected"]["value"])) == ("judge", int(shown[2]))
    assert f"accuracy Pass rate {shown[1]}" in printed
    assert re.search(r"Approvals .* judge tone . Can stand in .* Stands", printed)
