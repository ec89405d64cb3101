import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Any

import click

from anchorline.cli.common import INPUT, open_project, say
from anchorline.database import open_database, setup_django
from annotation.errors import Refusal, quoted

if TYPE_CHECKING:
    from annotation.files.importing.options import Brings, Plan
    from annotation.files.source import Source
    from annotation.models import Project


def _names(flag: str, metavar: str, about: str) -> Any:
    return click.option(flag, metavar=f"{metavar},...", multiple=True, callback=lambda *x: ",".join(x[2]), help=about)


MAPPING = [
    click.argument("both", metavar="[FILE]...", type=INPUT, nargs=-1),
    click.option("--items", type=INPUT, multiple=True, help="A file of items alone."),
    click.option("--labels", type=INPUT, multiple=True, help="A file of labels alone."),
    click.option("--id", metavar="COLUMN", default="", help="The column that names the item, if not id or item."),
    click.option("--group", "group_by", metavar="FIELD", default="", help="The field that related items share."),
    _names("--metadata", "FIELD", "Fields that only leads see."),
    _names("--ignore", "COLUMN", "Columns to leave out."),
    _names("--people", "NAME", "Columns, or raters, that are people."),
    _names("--judges", "NAME", "Columns, or raters, that are judges."),
    _names("--final", "NAME", "The column, or rater, with the final answer. It becomes a ruling."),
    click.option("--column", metavar="ROLE=COLUMN", multiple=True, help="As in rater=annotator or label=score."),
    click.option("--criterion", metavar="[NAME=]KEY", multiple=True, help="The criterion that labels are on."),
    click.option("--read-as", metavar="TEXT=LEVEL", multiple=True, help="A level, (missing) or (not applicable)."),
    click.option("--sheet", default="", help="Read only this sheet of a workbook, or these, parted by commas."),
    click.option("--separator", default="", help="One character, or tab."),
    click.option("--encoding", default="", help="If it is not UTF-8, UTF-16 or Windows-1252."),
]


def with_mapping(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(MAPPING):
        command = option(command)
    return command


@click.command("import")
@click.argument("slug", metavar="PROJECT")
@with_mapping
@click.option("--final-saw-judges", is_flag=True, help="Whoever gave the final answers could see the judges' labels.")
@click.option("--replace", is_flag=True, help="Correct items and labels that an earlier import got wrong.")
@click.option("--dry-run", is_flag=True, help="Check everything and say what would happen, but store nothing.")
@click.option("--project", "archive", type=INPUT, help="Create the project from what `export --project` wrote.")
@click.option("--same-accounts", is_flag=True, help="With --project: accounts of the same name are the same people.")
def import_files(slug: str, dry_run: bool, archive: Path | None, same_accounts: bool, **options: Any) -> None:
    """Import items, labels or both: all of it, or nothing.

    A FILE holds both. Files may be CSV, TSV, Excel, JSON, JSON Lines or Parquet, or come from Label Studio, promptfoo,
    Inspect, MetaEvaluator, OpenAI fine-tuning or the Alt-Test.
    """
    if archive:
        if any(options.values()):
            raise Refusal("A whole project is imported as it is, with no other file and no mapping.")
        open_database()
        from metrics.transfer.unpacking import unpack_project

        source = _source(archive)
        notes = unpack_project(
            slug=slug, name=source.name, file=source.binary(), same_accounts=same_accounts, dry_run=dry_run
        )
        return say("\n".join(notes))
    project = open_project(slug)
    from annotation.files.actions import run_import

    plan = _plan(project, **options)
    with click.progressbar(length=100, label="Reading", file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:

        def show(share: float) -> None:
            bar.update(round(100 * share) - bar.pos)

        notes = run_import(project=project, actor=None, plan=plan, dry_run=dry_run, progress=show)
    return say("\n".join(notes))


@click.command()
@with_mapping
def propose(**options: Any) -> None:
    """Print a rubric that would hold the labels in these files. It takes the options of `import`."""
    setup_django()
    from annotation.files.importing.proposal import propose_rubric
    from annotation.files.importing.survey import survey
    from annotation.rubrics.schema import as_yaml

    if not (proposals := propose_rubric(survey(_plan(None, **options).files))):
        raise Refusal("These files hold no labels. Say which columns do with --people and --judges.")
    click.echo(as_yaml({"criteria": [proposal.as_document() for proposal in proposals]}), nl=False)
    for proposal in (proposal for proposal in proposals if proposal.unsure):
        say(f"Not made levels of {proposal.key}: {', '.join(map(quoted, proposal.unsure))}. Import with --read-as.")
    say("Check each scale, list its levels from the lowest to the highest, and mark those that pass.")


def _plan(
    project: "Project | None", both: Sequence[Path], items: Sequence[Path], labels: Sequence[Path], **options: Any
) -> "Plan":
    from annotation.files.importing.options import Options, plan_import

    given: dict[Brings, Sequence[Path]] = {"items": items, "both": both, "labels": labels}
    files = [(_source(path), brings) for brings, paths in given.items() for path in paths]
    return plan_import(project, files, Options(**options))


def _source(path: Path) -> "Source":
    """It stays open until the command ends."""
    from annotation.files.source import Source

    keep = click.get_current_context().with_resource
    file: IO[bytes] = keep(path.open("rb"))
    if not file.seekable():  # A pipe can be read only once.
        pipe, file = file, keep(TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(pipe, file)
    return Source(click.format_filename(path), file)
