"""Provider keys, encrypted under the installation's secret key."""

import os
from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from annotation.errors import Refusal
from judges.models import Connection


def encrypt(key: str) -> str:
    return _cipher().encrypt(_checked(key).encode()).decode()


def key_of(connection: Connection) -> str:
    """The connection's key, or an empty string if it has none."""
    if variable := connection.key_variable:
        if key := os.environ.get(variable, "").strip():
            return _checked(key)
        raise Refusal(f"The connection {connection} takes its key from {variable}, which is not set for this process.")
    try:
        return _cipher().decrypt(connection.encrypted_key).decode() if connection.encrypted_key else ""
    except InvalidToken:
        raise Refusal(
            f"The key of the connection {connection} was stored under another secret key. Enter it again."
        ) from None


def _checked(key: str) -> str:
    if not (key.isascii() and key.isprintable()):
        raise Refusal("The key holds a line break or another character that no key has. Copy it again.")
    return key


def _cipher() -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("anchorline.provider-keys", "", algorithm="sha256").digest()))
