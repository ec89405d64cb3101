"""What the commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError, OperationalError

from anchorline.database import open_database
from anchorline.outages import AWAY, outage_behind
from annotation.errors import Refusal, quoted

if TYPE_CHECKING:
    from annotation.files.source import Source
    from annotation.models import Project, User

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (Refusal, ImproperlyConfigured) as error:
            raise click.ClickException(str(error)) from None
        except DatabaseError as error:
            outage = outage_behind(error)
            if not (outage or isinstance(error, OperationalError)):
                raise
            said = f"The database could not be used: {error}" if outage in (None, AWAY) else str(outage)
            raise click.ClickException(said) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(
                f"{error.filename}: {error.strerror}." if error.filename else str(error)
            ) from None


def open_project(slug: str) -> "Project":
    open_database()
    from annotation.models import Project

    projects = {project.slug: project for project in Project.objects.order_by("slug")}
    if slug not in projects:
        known = f"There are: {', '.join(projects)}." if projects else "Create one with `anchorline project create`."
        raise Refusal(f"There is no project named {quoted(slug)}. {known}")
    return projects[slug]


def open_account(name: str) -> "User":
    open_database()
    from annotation.models import User

    if not (account := User.objects.filter(username=name).first()):
        raise Refusal(f"There is no account named {quoted(name)}.")
    return account


def read_file(path: Path, *, limit_mb: int) -> "Source":
    from annotation.files.source import read_source

    with path.open("rb") as file:
        return read_source(click.format_filename(path), file, limit_mb=limit_mb)


def say(message: str) -> None:
    """Messages go to standard error, and results to standard output."""
    click.echo(message, err=True)
