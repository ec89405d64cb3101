"""The examples in the docs, and the schema, against a real server."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.samples import RUBRIC, items_file, labels_file

ROOT = Path(__file__).parents[2]
PROGRAMS = Path(sys.executable).parent
pytestmark = pytest.mark.once


def run_examples(installation, page, language, *, url=""):
    shutil.copytree(ROOT / "examples", installation.folder / "examples", dirs_exist_ok=True)
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)
    script = "".join(blocks).replace("http://127.0.0.1:8000", url)
    command = ["bash", "-ec", script] if language == "sh" else [sys.executable, "-c", script]
    env = installation.env | {"PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(command, env=env, cwd=installation.folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


def serve_desk(installation, **options):
    installation.run("project", "create", "desk", "--rubric", installation.write("rubric.yaml", RUBRIC))
    installation.run("user", "add", "lead", "--project", "desk", "--role", "lead")
    installation.env["ANCHORLINE_TOKEN"] = installation.run("token", "add", "lead", "tests").stdout.strip()
    return installation.serve(**options).url


def test_the_examples_of_importing(installation):
    assert "careful: Can stand in" in run_examples(installation, "files.md", "sh")


def test_the_examples_of_exporting(installation):
    assert "simulated-careful can stand in: true" in run_examples(installation, "exports.md", "sh")


def test_the_examples_of_the_api(installation):
    url = serve_desk(installation)
    printed = run_examples(installation, "api.md", "python", url=url)
    assert re.search(r"simulated-careful +can_stand_in", printed)
    assert "left unchanged: 400 labels" in printed
    assert "240 labels by people, of 400" in printed
    assert '"slug":"notebook"' in run_examples(installation, "api.md", "sh", url=url)


# Random text alone would be refused at the door, so half of all values are ones that the project knows.
SETTINGS = """
[parameters]
"path.project" = "desk"
"path.id" = {dictionary = "numbers"}
"path.name" = {dictionary = "exports"}
"path.ending" = {dictionary = "endings"}
[dictionaries]
words = {values = ["q0", "q1", "accuracy", "polite", "0", "2", "No", "a", "j", "lead", "id", "rater", "label"]}
numbers = {values = [1, 2, 3]}
exports = {values = ["labels", "items", "history", "calls", "evidence", "project"]}
endings = {values = ["csv", "jsonl", "parquet", "zip"]}
[generation.dictionaries]
string = {dictionary = "words", probability = 0.5}
integer = {dictionary = "numbers", probability = 0.5}
"""
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_schemathesis_finds_no_server_error_and_no_mismatch(installation, model):
    """ANCHORLINE_TEST_EXAMPLES makes it search longer, with its systematic phase too."""
    run, write, url = installation.run, installation.write, serve_desk(installation)
    labels = labels_file(a="012" * 3, b="011" * 3, judge="0!2" * 3)
    run(
        "import",
        "desk",
        "--items",
        write("items.jsonl", items_file(9)),
        "--labels",
        write("labels.csv", labels),
        "--final",
        "b",
    )
    run("round", "open", "desk", "Gold", "--items", 3, "--overlap", 1)
    run("connection", "add", "local", "--provider", "openai", "--base-url", model.url)
    run("judge", "add", "desk", write("judge.yaml", "{name: j, connection: local, model: m}"))
    run("judge", "run", "desk", "j")
    token = {"Authorization": f"Bearer {installation.env['ANCHORLINE_TOKEN']}"}
    httpx.post(
        f"{url}/api/v1/projects/desk/imports/", headers=token, files={"items": items_file(1).encode()}
    ).raise_for_status()
    longer = os.environ.get("ANCHORLINE_TEST_EXAMPLES")
    command = [PROGRAMS / "schemathesis", "--config-file", write("schemathesis.toml", SETTINGS), "run"]
    command += [f"{url}/api/v1/schema.json", "-H", f"Authorization: {token['Authorization']}"]
    command += ["--checks", CHECKS, "--mode", "all", "--seed", "1", "--max-examples", longer or "8"]
    command += ["--phases", "coverage,fuzzing" if longer else "fuzzing", "--suppress-health-check", "all"]
    done = subprocess.run(command, cwd=installation.folder, capture_output=True, encoding="utf-8")
    print(done.stdout)
    assert done.returncode == 0
    assert re.search(r"Selected: (\d+)/\1\s+Tested: \1\b", done.stdout)
    assert installation.report("desk")["accuracy"]["humans"]["items"] >= 9, "The project was there to the end."
