import sys
from contextlib import nullcontext
from pathlib import Path

import click

from anchorline.cli.common import INPUT, open_project, say
from anchorline.replacing import whole_file
from annotation.errors import Refusal

OUTPUT = click.Path(dir_okay=False, allow_dash=True, path_type=Path)
ARCHIVES = ("evidence", "project")


@click.command()
@click.argument("slug", metavar="PROJECT")
@click.option("--items", type=OUTPUT)
@click.option("--labels", type=OUTPUT, help="The labels that count. They can be imported again.")
@click.option("--history", type=OUTPUT, help="Every label ever given, with calibration and earlier answers.")
@click.option("--rulings", type=OUTPUT)
@click.option("--gold", type=OUTPUT, help="The gold answers.")
@click.option("--calls", type=OUTPUT, help="Each request to a model, and its reply.")
@click.option("--evidence", type=OUTPUT, metavar="FILE.zip", help="The report and all behind it, for an auditor.")
@click.option("--pseudonyms", is_flag=True, help="In the evidence, number the people and leave out what they wrote.")
@click.option("--project", type=OUTPUT, metavar="FILE.zip", help="The whole project, for another installation.")
def export(slug: str, pseudonyms: bool, **paths: Path | None) -> None:
    """Write tables that end in .csv, .jsonl or .parquet, or archives. A table named - is CSV on standard output."""
    wanted = {what: path for what, path in paths.items() if path}
    _check(wanted, pseudonyms=pseudonyms)
    project = open_project(slug)
    from metrics.transfer import actions

    for what, path in wanted.items():
        with nullcontext(sys.stdout.buffer) if str(path) == "-" else whole_file(path) as file:
            if what == "evidence":
                from metrics.evidence.pack import write_evidence

                fingerprint = write_evidence(project=project, file=file, actor=None, pseudonyms=pseudonyms)
                say(f"The evidence's fingerprint is {fingerprint}. Give it to the auditor apart from the file.")
            elif what == "project":
                from metrics.transfer.packing import pack_project

                pack_project(project=project, file=file, actor=None)
            else:
                file.writelines(
                    actions.export(project=project, table=what, ending=path.suffix.lower()[1:] or "csv", actor=None)
                )
    say(f"Exported the {' and '.join(wanted)}.")


@click.command()
@click.argument("path", metavar="FILE.zip", type=INPUT)
@click.option(
    "--fingerprint", default="", help="The one that its maker gave you. It shows that nobody has rewritten it."
)
def verify(path: Path, fingerprint: str) -> None:
    """Check an evidence pack's hashes, and work out its figures again from its labels. This needs no database."""
    from metrics.evidence.verifying import verify_pack

    with path.open("rb") as file:
        for line in verify_pack(click.format_filename(path), file, fingerprint=fingerprint):
            click.echo(line)


def _check(wanted: dict[str, Path], *, pseudonyms: bool) -> None:
    if not wanted:
        raise Refusal("Name a file to write, with --items, --labels or --evidence. `--help` lists the others.")
    if pseudonyms and list(wanted) != ["evidence"]:
        raise Refusal("Only the evidence can have pseudonyms, so export it by itself.")
    if len({path.resolve() for path in wanted.values()}) < len(wanted):
        raise Refusal("Give each table a file of its own.")
    for what, path in wanted.items():
        if what in ARCHIVES and path.suffix.lower() != ".zip":
            raise Refusal(f"{path}: the name must end in .zip.")
        if what not in ARCHIVES and str(path) != "-" and path.suffix.lower() not in (".csv", ".jsonl", ".parquet"):
            raise Refusal(f"{path}: the name must end in .csv, .jsonl or .parquet, which sets the format.")
        if not path.parent.is_dir():
            raise Refusal(f"{path}: there is no folder {path.parent}.")
