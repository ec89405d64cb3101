import csv
import errno
import io
import re
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from anchorline.cli import main
from tests.support.model_server import Reply
from tests.support.samples import RUBRIC, items_file, labels_file

JUDGE = "name: judge-a\nkind: llm\nconnection: local\nmodel: m\ncriteria: [accuracy]\nreplications: 3\n"


def test_the_commands_go_from_a_rubric_to_a_verdict_with_no_server(installation, model):
    run, write = installation.run, installation.write
    run("project", "create", "desk", "--rubric", write("rubric.yaml", RUBRIC))
    labels = write("labels.csv", labels_file(a="1112" * 10, b="1102" * 10))
    run("import", "desk", "--items", write("items.jsonl", items_file(40)), "--labels", labels)
    assert "/accounts/link/" in run("user", "add", "c", "--project", "desk", "--role", "annotator").stdout
    run("round", "open", "desk", "Gold", "--items", 10, "--overlap", 2)
    run("connection", "add", "local", "--provider", "openai", "--base-url", model.url, "--key-env", "DESK_KEY")
    run("judge", "add", "desk", write("judge.yaml", JUDGE))

    assert "DESK_KEY, which is not set" in run("judge", "run", "desk", "judge-a", ok=False).stderr
    installation.env["DESK_KEY"] = "sk-from-the-environment"
    assert run("judge", "run", "desk", "judge-a").stdout == "judge-a: 120 scored, 0 failed.\n"
    assert model.requests[0].headers["authorization"] == "Bearer sk-from-the-environment"
    model.answer = lambda request: Reply(status=401)
    run("judge", "run", "desk", "judge-a")

    found = installation.report("desk")["accuracy"]
    assert (found["humans"]["raters"], found["humans"]["items"], found["judges"]["judge-a"]["scored"]) == (2, 40, 40)
    assert "judge-a: Not proven" in run("report", "desk").stdout
    run("export", "desk", "--labels", "out.csv", "--items", "out.jsonl")
    rows = list(csv.DictReader(io.StringIO((installation.folder / "out.csv").read_text(encoding="utf-8-sig"))))
    assert len(rows) == 200
    assert {"item", "criterion", "rater", "label", "kind", "rationale", "replicate", "state"} <= rows[0].keys()


@pytest.mark.once
def test_the_readmes_three_commands_give_a_verdict(installation):
    root = Path(__file__).parents[2]
    shutil.copytree(root / "examples", installation.folder / "examples")
    commands = re.findall(
        r"^uv run anchorline (.* example\b.*)$", (root / "README.md").read_text("utf-8"), re.MULTILINE
    )
    *_, report = (installation.run(*command.split()) for command in commands)
    assert report.stdout.startswith("A judge can stand in for your people on Accuracy")


def test_bad_input_exits_non_zero_with_its_cause_on_standard_error(installation):
    installation.run("project", "create", "desk", "--rubric", installation.write("rubric.yaml", RUBRIC))
    installation.write("bad.csv", labels_file(a="019"))
    for command, message in {
        "import desk --labels bad.csv": "bad.csv, row 4: “9” is not a level",
        "project create desk --rubric rubric.yaml": "already exists",
        "report nowhere": "There are: desk",
        "report desk --epsilon nan": "must be at least 0",
        "round open desk Gold --items 5 --overlap 2": "Import items first",
        "export desk --labels out.xlsx": "must end in .csv, .jsonl or .parquet",
        "connection add c --provider openai --base-url localhost:80": "must be a web address",
    }.items():
        done = installation.run(*command.split(), ok=False)
        assert (message in done.stderr, done.stdout) == (True, ""), done.stderr
    assert installation.report("desk")["accuracy"]["humans"]["items"] == 0


def test_an_export_that_breaks_off_leaves_the_earlier_file(project, tmp_path, monkeypatch):
    def breaks_off(**options):
        yield b"item,criterion"
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("anchorline.cli.exporting.open_project", lambda slug: project)
    monkeypatch.setattr("metrics.transfer.actions.export", breaks_off)
    (earlier := tmp_path / "labels.csv").write_text("the earlier export")
    result = CliRunner().invoke(main, ["export", "desk", "--labels", str(earlier)])
    assert (result.exit_code, "No space left" in result.stderr) == (1, True)
    assert (list(tmp_path.iterdir()), earlier.read_text()) == ([earlier], "the earlier export")


def test_a_rubric_changes_and_its_items_are_relabelled_by_command(installation):
    run, write = installation.run, installation.write
    run("project", "create", "desk", "--rubric", write("rubric.yaml", RUBRIC))
    run("import", "desk", "--items", write("i.jsonl", items_file(4)), "--labels", write("l.csv", labels_file(a="012")))
    edited = write("edited.yaml", run("rubric", "show", "desk").stdout.replace("misleading", "false"))
    assert "changes the meaning of: accuracy" in run("rubric", "set", "desk", edited, ok=False).stderr
    assert "accuracy has 3 items" in run("rubric", "set", "desk", edited, "--changed", "accuracy").stderr
    assert "3 items at overlap 1" in run("round", "relabel", "desk").stderr
    assert "is closed" in run("round", "set", "desk", "Relabelling for rubric version 2", "closed").stderr
    assert run("export", "desk", "--history", "-").stdout.count(",accuracy,a,") == 3
