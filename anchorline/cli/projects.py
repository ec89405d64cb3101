from pathlib import Path

import click

from anchorline.cli.common import INPUT, open_project, read_file, say
from anchorline.database import open_database
from annotation.errors import Refusal


@click.group()
def project() -> None:
    """Create and delete projects."""


@project.command()
@click.argument("slug", metavar="PROJECT")
@click.option("--rubric", "path", type=INPUT, help="A YAML file.")
@click.option("--starter", metavar="NAME", help="One of the built-in rubrics, in place of a file.")
@click.option(
    "--raters",
    type=click.Choice(["crowd", "skilled", "experts"]),
    default="crowd",
    show_default=True,
    help="Who labels. It sets the Alt-Test's ε to 0.1, 0.15 or 0.2.",
)
def create(slug: str, path: Path | None, starter: str | None, raters: str) -> None:
    """Create a project from a rubric."""
    open_database()
    from annotation.files.documents import LIMIT_MB, read_document
    from annotation.projects.actions import create_project
    from annotation.rubrics.advice import advise, pair_notes
    from annotation.rubrics.schema import Rubric
    from annotation.rubrics.starters import starter_source

    if bool(path) == bool(starter):
        raise Refusal("Give either --rubric FILE or --starter NAME.")
    source = read_file(path, limit_mb=LIMIT_MB) if path else starter_source(starter or "")
    rubric = read_document(source, Rubric).model_copy(update={"title": slug} if starter else {})
    create_project(slug=slug, rubric=rubric, expertise=raters, actor=None)
    say("\n".join([f"Created the project {slug}.", *source.notices, *advise(rubric), *pair_notes(rubric)]))


@project.command()
@click.argument("slug", metavar="PROJECT")
@click.option("--confirm", "typed", metavar="PROJECT", help="Its name again. Without this, you are asked for it.")
def delete(slug: str, typed: str | None) -> None:
    """Delete a project with all its items and labels. This cannot be undone."""
    project = open_project(slug)
    from annotation.projects.deleting import delete_project

    typed = typed or click.prompt(f"To delete {slug} with all its items and labels, type its name", err=True)
    delete_project(project=project, typed_name=str(typed), actor=None)
    say(f"Deleted the project {slug}.")
