"""Keep the demo as this release stores it, for later releases to open: `uv run python -m tests.releases.keep`."""

import csv
import io
import json
import tempfile
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from tests.support.installation import Installation

TABLES = ("items", "history", "rulings", "calls")


def keep(folder):
    """Write the embedded database, a backup, the project's export, and what each must give back."""
    with tempfile.TemporaryDirectory() as scratch:
        made = Installation(Path(scratch), scaled_out=False)
        made.build_demo()
        folder.mkdir()
        writing = ["backup", folder / "backup.zip"], ["export", "demo", "--project", folder / "project.zip"]
        with ZipFile(folder / "expected.zip", "w", ZIP_DEFLATED) as archive:
            archive.writestr("expected.json", json.dumps(contents(made, *writing)))
        with ZipFile(folder / "database.zip", "w", ZIP_DEFLATED) as archive:
            for file in (made.folder / "home").glob("anchorline.sqlite3*"):
                archive.write(file, file.name)


def contents(installation, *first):
    """After these commands, the rows of the demo's exports and the counts behind its report."""
    export = ["export", "demo", *(f"--{table}={table}.csv" for table in TABLES)]
    criteria = json.loads(installation.run_all(*first, export, ["report", "demo", "--json"]).stdout)["criteria"]
    texts = {table: (installation.folder / f"{table}.csv").read_bytes().decode("utf-8-sig") for table in TABLES}
    report = [
        {"criterion": key, "rater": name} | {count: figures[count] for count in counts}
        for key, criterion in criteria.items()
        for name, figures, counts in [
            ("", criterion["humans"], ("raters", "items", "level_counts")),
            *((name, judge, ("scored", "failed")) for name, judge in criterion["judges"].items()),
        ]
    ]
    return {table: list(csv.DictReader(io.StringIO(text))) for table, text in texts.items()} | {"report": report}


if __name__ == "__main__":
    keep(Path(__file__).resolve().parent / version("anchorline"))
