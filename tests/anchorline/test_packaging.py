"""What users install serves the demo, with its styles, from a folder that holds nothing of the checkout."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.support.installation import Visitor

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(
    not (shutil.which("uv") and (ROOT / ".git").exists()), reason="Needs uv and a git checkout."
)


def uv(*args):
    subprocess.run(["uv", "--quiet", *map(str, args)], check=True)


def test_the_wheel_that_is_built_from_the_source_archive_has_every_file(tmp_path):
    uv("build", ROOT, "--out-dir", tmp_path)
    folders = ["anchorline", "annotation", "judges", "metrics", "templates", "static"]
    tracked = subprocess.check_output(["git", "ls-files", *folders], cwd=ROOT, text=True).splitlines()
    expected = {re.sub("^(templates|static)/", r"anchorline/\1/", name) for name in tracked if (ROOT / name).exists()}
    with ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert (len(expected) > 400, expected - set(wheel.namelist())) == (True, set())


@pytest.mark.once
def test_a_copy_installed_from_git_serves_the_demo(installation, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    uv("venv", "--python", sys.executable, folder / "env")
    uv("pip", "install", "--python", folder / "env", f"git+{ROOT.as_uri()}")
    installation.command = [folder / "env/bin/anchorline"]
    server = installation.serve("--demo", worker=False)

    with Visitor(server.url) as visitor:
        assert visitor.send_form(server.link).url.path == "/p/demo/"
        report = visitor.get("/p/demo/report/").text
        assert "A judge can stand in for your people on 2 of 3 criteria" in report
        assets = re.findall(r'"(/static/[^"]+)"', visitor.get("/p/demo/label/").text)
        assert {visitor.get(asset).raise_for_status().url.path.split(".")[-1] for asset in assets} == {
            "css",
            "js",
            "svg",
        }
        raters = {line.split(",")[2] for line in visitor.get("/p/demo/export/labels.csv").text.splitlines()[1:]}
        assert len(raters) == 9
        assert all(name.startswith("simulated-") for name in raters)
    scratch = Path(re.search(r"files in (\S+)\. ", server.output())[1])
    server.terminate()
    server.wait(30)
    assert not scratch.exists()
    assert not (installation.folder / "home").exists()
