"""Whether other processes are using the database: on SQLite by a lock on a file, on PostgreSQL by their connections."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import IO

from django.conf import settings
from django.core.files import locks
from django.db import Error, connection

from annotation.errors import Refusal

IN_USE = (
    "A server, a worker or another command is using this installation, and what it stored meanwhile would be lost. "
    "Nothing was changed. Stop it first."
)
OTHERS = """SELECT 1 FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND datname = current_database()
AND application_name = current_setting('application_name')"""


def be_present() -> None:
    """Until this process ends. It waits for one that is alone."""
    if connection.vendor == "sqlite":
        locks.lock(_lock_file(), locks.LOCK_SH)


def stay_present() -> None:
    """For a server, which may otherwise hold no connection while nobody asks for a page."""
    tried = threading.Event()

    def keep_connected() -> None:
        while True:
            try:
                with connection.cursor() as cursor:
                    cursor.execute("SELECT 1")
            except Error:
                connection.close()
            tried.set()
            time.sleep(1)

    if connection.vendor == "postgresql":
        threading.Thread(target=keep_connected, daemon=True).start()
        tried.wait()


@contextmanager
def alone() -> Iterator[None]:
    """Refuse unless no other process is present. One that starts meanwhile waits."""
    if connection.vendor == "sqlite":
        locks.unlock(_lock_file())
        if not locks.lock(_lock_file(), locks.LOCK_EX | locks.LOCK_NB):
            raise Refusal(IN_USE)
        try:
            yield
        finally:
            locks.unlock(_lock_file())
    else:
        from anchorline.database import one_process_at_a_time

        with one_process_at_a_time(), connection.cursor() as cursor:
            cursor.execute(OTHERS)
            if cursor.fetchone():
                raise Refusal(IN_USE)
            yield


@cache
def _lock_file() -> IO[str]:
    file: IO[str] = (settings.HOME / "presence.lock").open("a+")
    return file
