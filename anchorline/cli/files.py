import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from anchorline.cli.common import open_project, say
from annotation.errors import Refusal

OUTPUT = click.Path(dir_okay=False, allow_dash=True, path_type=Path)


@click.command()
@click.argument("slug", metavar="PROJECT")
@click.option("--items", type=OUTPUT)
@click.option("--labels", type=OUTPUT, help="The labels that count. They can be imported again.")
@click.option("--history", type=OUTPUT, help="Every label ever given, with calibration and earlier answers.")
@click.option("--rulings", type=OUTPUT)
@click.option("--gold", type=OUTPUT, help="The gold answers.")
def export(slug: str, **paths: Path | None) -> None:
    """Write files that end in .csv or .jsonl. A file named - is CSV on standard output."""
    wanted = {table: path for table, path in paths.items() if path}
    if not wanted:
        raise Refusal("Name a file to write with --items, --labels, --history, --rulings or --gold.")
    if len({path.resolve() for path in wanted.values()}) < len(wanted):
        raise Refusal("Give each table a file of its own.")
    for path in wanted.values():
        if str(path) != "-" and path.suffix.lower() not in (".csv", ".jsonl"):
            raise Refusal(f"{path}: the name must end in .csv or .jsonl, which sets the format.")
        if not path.parent.is_dir():
            raise Refusal(f"{path}: there is no folder {path.parent}.")
    project = open_project(slug)
    from annotation.files import export as files

    for table, path in wanted.items():
        _write(path, files.export(project=project, table=table, as_csv=path.suffix.lower() != ".jsonl", actor=None))
    say(f"Exported the {' and '.join(wanted)}.")


def _write(path: Path, chunks: Iterable[bytes]) -> None:
    """A file is replaced only by a whole export. Click's atomic files replace it even after an error."""
    if str(path) == "-":
        sys.stdout.buffer.writelines(chunks)
        return
    path = path.resolve()
    with TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        with draft.open("wb") as file:
            file.writelines(chunks)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
