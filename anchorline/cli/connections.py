from typing import Any

import click

from anchorline.cli.common import say
from anchorline.database import open_database

LIMIT = click.IntRange(1, 10**9)


@click.group()
def connection() -> None:
    """Add a connection to a model provider."""


@connection.command("add")
@click.argument("name")
@click.option(
    "--provider", type=click.Choice(["openai", "anthropic"]), required=True, help="openai: any compatible server."
)
@click.option("--base-url", metavar="URL", required=True)
@click.option("--key-env", metavar="VAR", default="", help="The variable that holds the key wherever judges run.")
@click.option("--price", metavar="'MODEL IN OUT'", multiple=True, help="Dollars for a million tokens in and out.")
@click.option("--concurrency", type=LIMIT, help="Calls at once, for all runs together.")
@click.option("--requests-per-minute", type=LIMIT)
@click.option("--tokens-per-minute", type=LIMIT)
def add_connection(name: str, key_env: str, price: tuple[str, ...], **values: Any) -> None:
    """Add a connection that every project's judges can use."""
    open_database()
    from judges.connections.actions import save_connection

    save_connection(name=name, key_variable=key_env, prices="\n".join(price), **values)
    say(f"Added the connection {name}.")
