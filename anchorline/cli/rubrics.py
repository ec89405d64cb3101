import sys
from pathlib import Path

import click

from anchorline.cli.common import INPUT, open_project, read_file, say
from annotation.errors import Refusal, counted, quoted


@click.group()
def rubric() -> None:
    """Read and change a project's rubric."""


@rubric.command()
@click.argument("slug", metavar="PROJECT")
@click.option("--version", "number", type=int, help="By default, the latest.")
def show(slug: str, number: int | None) -> None:
    """Print the rubric as YAML."""
    project = open_project(slug)
    from annotation.rubrics.queries import rubric_at
    from annotation.rubrics.schema import as_yaml

    if number is not None and not 1 <= number <= project.rubric:
        raise Refusal(f"The rubric of {slug} has {counted(project.rubric, 'version')}.")
    sys.stdout.buffer.write(as_yaml(rubric_at(project, number).as_document()).encode())


@rubric.command("set")
@click.argument("slug", metavar="PROJECT")
@click.argument("path", metavar="FILE", type=INPUT)
@click.option("--same", metavar="KEY", multiple=True, help="An edited criterion that means what it did.")
@click.option("--changed", metavar="KEY", multiple=True, help="One that does not, so that its labels stop counting.")
@click.option("--note", default="", help="Why, for the list of versions.")
def set_one(slug: str, path: Path, same: tuple[str, ...], changed: tuple[str, ...], note: str) -> None:
    """Save a new version. Once labelling has begun, name each edited criterion under --same or --changed."""
    project = open_project(slug)
    from annotation.files.documents import LIMIT_MB, read_document
    from annotation.rounds.opening import outdated_criteria
    from annotation.rubrics.actions import set_rubric
    from annotation.rubrics.advice import advise
    from annotation.rubrics.schema import Rubric

    source = read_file(path, limit_mb=LIMIT_MB)
    new = read_document(source, Rubric)
    if unknown := sorted({*same, *changed} - {criterion.key for criterion in new.criteria}):
        raise Refusal(f"{quoted(unknown[0])} is not a criterion in {source.name}.")
    if both := sorted(set(same) & set(changed)):
        raise Refusal(f"{both[0]} is under both --same and --changed.")
    meanings = dict.fromkeys(same, True) | dict.fromkeys(changed, False)
    saved = set_rubric(project=project, rubric=new, actor=None, same_meaning=meanings, note=note)
    outdated = [
        f"{version.key} has {counted(count, 'item')} labelled under an earlier meaning: see `anchorline round relabel`."
        for version, count in outdated_criteria(project).items()
    ]
    outcome = f"Saved version {saved.number}." if saved else "Nothing has changed."
    say("\n".join([outcome, *source.notices, *advise(new), *outdated]))
