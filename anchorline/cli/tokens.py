import click

from anchorline.cli.common import open_account, say


@click.group()
def token() -> None:
    """Make and revoke tokens for the API."""


@token.command()
@click.argument("user")
@click.argument("name")
def add(user: str, name: str) -> None:
    """Print a new token, with which a program can do what USER may."""
    account = open_account(user)
    from annotation.tokens.actions import create_token

    click.echo(create_token(user=account, name=name, actor=None))


@token.command()
@click.argument("user")
@click.argument("name")
def revoke(user: str, name: str) -> None:
    """Stop a token from working."""
    account = open_account(user)
    from annotation.tokens.actions import revoke_token

    revoke_token(user=account, name=name, actor=None)
    say(f"Revoked {name}.")
