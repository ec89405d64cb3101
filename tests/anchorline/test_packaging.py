"""What users install serves the demo, with its styles, from a folder that holds nothing of the checkout."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.installation import Visitor

ROOT = Path(__file__).parents[2]


def uv(*args):
    subprocess.run(["uv", "--quiet", *map(str, args)], check=True)


@pytest.mark.skipif(not (shutil.which("uv") and (ROOT / ".git").exists()), reason="Needs uv and a git checkout.")
@pytest.mark.once
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_copy_serves_the_demo(way, installation, tmp_path_factory):
    folder = tmp_path_factory.mktemp(way)
    if way == "wheel":
        uv("build", ROOT, "--out-dir", folder)
    uv("venv", "--python", sys.executable, folder / "env")
    uv("pip", "install", "--python", folder / "env", next(folder.glob("*.whl"), f"git+{ROOT.as_uri()}"))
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
