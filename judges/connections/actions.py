import re
from urllib.parse import urlsplit

from django.db import transaction

from annotation.errors import Refusal, quoted
from annotation.models import User
from annotation.projects.writing import log
from judges.connections.keys import encrypt
from judges.connections.prices import read_prices
from judges.models import Connection


@transaction.atomic
def save_connection(
    *,
    name: str,
    provider: str,
    base_url: str,
    key: str = "",
    key_variable: str = "",
    prices: str = "",
    concurrency: int | None = None,
    requests_per_minute: int | None = None,
    tokens_per_minute: int | None = None,
    existing: Connection | None = None,
    actor: User | None = None,
) -> Connection:
    """Add a connection, or change one. A key never follows a connection to another address."""
    connection = existing or Connection()
    if not re.fullmatch(r"\w[\w. -]{0,59}", name):
        raise Refusal(f"{quoted(name)} cannot name a connection. Use up to 60 letters, digits, spaces, _, - and .")
    if Connection.objects.filter(name=name).exclude(pk=connection.pk).exists():
        raise Refusal(f"A connection named {name} already exists.")
    if key_variable and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,63}", key_variable):
        raise Refusal("Give the name of the environment variable that holds the key, not the key itself.")
    base_url = _checked_url(base_url)
    if key or key_variable or base_url != connection.base_url:
        connection.encrypted_key, connection.key_variable = encrypt(key) if key else "", key_variable
    connection.name, connection.provider, connection.base_url = name, provider, base_url
    connection.prices, connection.concurrency = read_prices(prices), concurrency
    connection.requests_per_minute, connection.tokens_per_minute = requests_per_minute, tokens_per_minute
    connection.save()
    log(None, actor, "connection", f"{'Changed' if existing else 'Added'} the connection {name}, to {base_url}.")
    return connection


def connection_named(name: str) -> Connection:
    connections = {connection.name: connection for connection in Connection.objects.order_by("name")}
    if name not in connections:
        known = f"There are: {', '.join(connections)}." if connections else "Add one first."
        raise Refusal(f"There is no connection named {quoted(name)}. {known}")
    return connections[name]


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or len(url) > 500 or " " in url.strip() or not url.isprintable():
        raise Refusal("The base URL must be a web address, such as http://127.0.0.1:11434/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise Refusal("The base URL cannot hold a password or a query, because it is shown on pages.")
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")
