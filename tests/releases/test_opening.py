"""What each release stored, in the folders beside this file, opens whole. So does what this build stores."""

import json
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.releases.keep import contents, keep
from tests.support import services
from tests.support.installation import Installation

KEPT = sorted(path.parent.name for path in Path(__file__).parent.glob("*/expected.zip"))
SCALED_OUT = bool(services.POSTGRES_URL)


@pytest.mark.parametrize("release", [*KEPT, "this build"])
def test_a_releases_database_backup_and_project_export_open_whole(release, tmp_path_factory, tmp_path):
    folder = Path(__file__).parent / release
    if release not in KEPT:
        keep(folder := tmp_path / "kept")
    with ZipFile(folder / "expected.zip") as archive:
        expected = json.loads(archive.read("expected.json"))
    assert all(expected.values())

    for name, command in {"database": (), "backup": ["restore"], "project": ["import", "demo", "--project"]}.items():
        with closing(Installation(tmp_path_factory.mktemp(name), scaled_out=SCALED_OUT and name == "backup")) as new:
            if not command:
                with ZipFile(folder / "database.zip") as archive:
                    archive.extractall(new.folder / "home")
            found = contents(new, [*command, folder / f"{name}.zip"]) if command else contents(new)
            for table, rows in expected.items():  # A later release may add tables and columns.
                then = [{key: new_row.get(key) for key in row} for row, new_row in zip(rows, found[table], strict=True)]
                assert then == rows, (name, table)
