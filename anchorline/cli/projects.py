import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click
from django.conf import settings
from django.db import transaction

from anchorline.cli.common import INPUT, open_account, open_project, read_file, say
from anchorline.database import open_database
from anchorline.home import last_address
from annotation.errors import Refusal

if TYPE_CHECKING:
    from annotation.models import User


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
    rubric = read_document(source, Rubric)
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


@click.group()
def user() -> None:
    """Add and remove people, and reset their passwords."""


@user.command()
@click.argument("name")
@click.option("--project", "slug", metavar="PROJECT", required=True)
@click.option("--role", type=click.Choice(["lead", "annotator", "viewer"]), required=True)
@click.option("--password-stdin", is_flag=True, help="Without it, a new account gets a link that sets its password.")
@click.option("--email", default="", metavar="ADDRESS", help="For a new account. Its password links are mailed there.")
def add(name: str, slug: str, role: str, password_stdin: bool, email: str) -> None:
    """Give someone a role in a project, creating their account if it is new."""
    project = open_project(slug)
    from annotation.models import User
    from annotation.people.actions import create_account, set_role
    from annotation.people.mail import WELCOME, mail_link

    password = sys.stdin.readline().rstrip("\r\n") if password_stdin else None
    with transaction.atomic():
        existing = User.objects.filter(username=name).first()
        if existing and password is not None and not existing.check_password(password):
            raise Refusal(f"{name} already has an account, with another password. Leave out --password-stdin.")
        account = existing or create_account(name=name, password=password, email=email)
        set_role(project=project, user=account, role=role, actor=None)
    say(f"{account} has the role {role} in {slug}.")
    if existing and email and email != existing.email:
        say(f"{account} already had an account, so --email was not used. They set their address on their account page.")
    if not existing and password is None:
        link = _print_password_link(account)
        if email and not settings.EMAIL_HOST:
            say("It was not mailed, since ANCHORLINE_SMTP_HOST is not set.")
        elif email:
            sent = mail_link(account, link, WELCOME, actor=None)
            say(f"It {'was also' if sent else 'could not be'} mailed to {email}.")


@user.command()
@click.argument("name")
def reset(name: str) -> None:
    """Print a link with which someone can choose a new password."""
    _print_password_link(open_account(name))


@user.command()
@click.argument("name")
@click.option("--project", "slug", metavar="PROJECT", required=True)
def remove(name: str, slug: str) -> None:
    """Take someone out of a project. Their labels stay."""
    project = open_project(slug)
    from annotation.people.actions import set_role

    account = open_account(name)
    if not account.memberships.filter(project=project).exists():
        raise Refusal(f"{account} has no role in {slug}.")
    set_role(project=project, user=account, role=None, actor=None)
    say(f"Removed {account} from {slug}. Their labels stay.")


def _print_password_link(account: "User") -> str:
    from annotation.people.actions import password_link

    link = (settings.PUBLIC_URL or last_address(settings.HOME)) + password_link(account)
    say(f"Send {account} this link, which sets their password and works once:")
    click.echo(link)
    return link
