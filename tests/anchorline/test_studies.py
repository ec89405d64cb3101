"""Public studies, through the commands, against what their authors' code and the krippendorff package give."""

import csv
import json

import pytest

from metrics.reports.across import across_criteria
from tests.support.making import load, make_project

STUDIES = ["mt-bench", "summeval", "cebab-stars", "cebab-aspects", "wax", "10k-prompts"]


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_gives_its_expected_figures(name, studies, installation):
    folder = studies / name
    expected = json.loads((folder / "expected.json").read_text())
    items = ["--items", folder / "items.jsonl"] if (folder / "items.jsonl").exists() else []
    metadata = ["--metadata", "model_a,model_b,turn"] if name == "mt-bench" else []
    done = installation.run_all(
        ["project", "create", name, "--rubric", folder / "rubric.yaml"],
        ["import", name, *items, *metadata, "--labels", folder / "labels.csv"],
        ["report", name, "--json", "--epsilon", expected["epsilon"]],
    )
    report = json.loads(done.stdout)["criteria"]

    assert report.keys() == expected["criteria"].keys()
    for key, criterion in expected["criteria"].items():
        assert report[key]["humans"]["alpha"]["value"] == pytest.approx(criterion["alpha"], abs=1e-9)
        assert report[key]["judges"].keys() == criterion["judges"].keys()
        for judge, wanted in criterion["judges"].items():
            found = report[key]["judges"][judge]["alt_test"]
            assert (found["passed"], found["scoring"]) == (wanted["passed"], criterion["scoring"])
            for figure in ["winning_rate", "advantage_probability"]:
                assert found[figure] == pytest.approx(wanted[figure], abs=1e-9)
            for person, row in wanted.get("annotators", {}).items():
                assert {column: found["annotators"][person][column] for column in row} == pytest.approx(
                    row, rel=1e-6, abs=0
                )
    if name == "summeval":
        assert report["consistency"]["judges"]["mistral-v03"]["verdict"] == "uninformative"


@pytest.mark.once
def test_summevals_pooled_row(studies, db):
    folder = studies / "summeval"
    project = make_project(rubric=(folder / "rubric.yaml").read_text())
    load(project, labels=(folder / "labels.csv").read_text())
    expected = json.loads((folder / "expected.json").read_text())
    found = {judge.rater.name: judge for judge in across_criteria(project, None, expected["epsilon"])[0]}
    assert found.keys() == expected["all_criteria_pooled"].keys()
    assert all(constant_passes for *_, constant_passes in found["mistral-v03"].joint)
    for name, wanted in expected["all_criteria_pooled"].items():
        judge = found[name]
        figures = [wanted[figure] for figure in ["winning_rate", "advantage_probability", "passed"]]
        assert [judge.pooled.winning_rate, judge.advantage.value, judge.pooled.passed] == pytest.approx(
            figures, abs=1e-9
        )
        for person, row in wanted["annotators"].items():
            assert {column: getattr(judge.annotators[person], column) for column in row} == pytest.approx(
                row, rel=1e-6, abs=0
            )


@pytest.mark.once
def test_always_giving_five_on_summeval_fails_the_balanced_test(studies, installation):
    with (studies / "summeval/labels.csv").open() as file:
        rows = [row for row in csv.reader(file) if row[1:4:2] == ["consistency", "human"]]
    rows += [[item, "consistency", "five", "judge", "5"] for item in {row[0] for row in rows}]
    labels = installation.write("labels.csv", "\n".join(["item,criterion,rater,kind,label", *map(",".join, rows)]))
    installation.run("project", "create", "s", "--rubric", studies / "summeval/rubric.yaml", "--raters", "experts")
    installation.run("import", "s", "--labels", labels)
    found = installation.report("s")["consistency"]["judges"]["five"]["alt_test"]
    assert (found["winning_rate"], found["balanced"]["winning_rate"]) == (1, 0)
    assert found["balanced"]["advantage_probability"] == pytest.approx(0.4428124603, abs=1e-9)
