"""Start Django on a database that is up to date."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import django
from django.conf import settings
from django.core.files import locks
from django.db import connection

from anchorline.home import private_file

MIGRATION_LOCK = 0x616E63686F72


def setup_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "anchorline.settings"
    django.setup()


def open_database() -> None:
    setup_django()
    from django.core.management import call_command
    from django.db.migrations.executor import MigrationExecutor

    with _one_process_at_a_time():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)


@contextmanager
def _one_process_at_a_time() -> Iterator[None]:
    if connection.vendor == "sqlite":
        os.close(private_file(connection.settings_dict["NAME"], os.O_CREAT | os.O_RDWR))
        with (settings.HOME / "migration.lock").open("a") as file:
            locks.lock(file, locks.LOCK_EX)
            yield
    else:
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
            yield
            cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
