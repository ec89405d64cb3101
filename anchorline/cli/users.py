import sys
from typing import TYPE_CHECKING

import click
from django.conf import settings
from django.db import transaction

from anchorline.cli.common import open_account, open_project, say
from anchorline.home import last_address
from annotation.errors import Refusal

if TYPE_CHECKING:
    from annotation.models import User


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
