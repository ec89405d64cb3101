"""The folder that holds an embedded installation's database and secret key."""

import os
import secrets
from pathlib import Path

from django.core.files import locks
from platformdirs import user_data_path


def home_folder() -> Path:
    home = Path(os.environ.get("ANCHORLINE_HOME") or user_data_path("anchorline", appauthor=False)).expanduser()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home.resolve()


def private_file(path: str | Path, flags: int) -> int:
    """An opener for files that only their owner may read."""
    return os.open(path, flags, 0o600)


def stored_secret_key(home: Path) -> str:
    with open(home / "secret-key", "a+", opener=private_file) as file:
        locks.lock(file, locks.LOCK_EX)
        file.seek(0)
        key = file.read().strip()
        if not key:
            file.write(key := secrets.token_urlsafe(48))
        return key


def remember_address(home: Path, address: str) -> None:
    if address != last_address(home):
        (home / "address").write_text(address, encoding="utf-8")


def last_address(home: Path) -> str:
    """Where `serve` last listened, for the links that other commands print."""
    file = home / "address"
    return (file.exists() and file.read_text(encoding="utf-8")) or "http://127.0.0.1:8000"
