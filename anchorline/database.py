"""Start Django on a database that is up to date."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import django
from django.conf import settings
from django.core.files import locks
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from anchorline.home import private_file
from anchorline.presence import be_present
from annotation.errors import Refusal

MIGRATION_LOCK = 0x616E63686F72


def setup_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "anchorline.settings"
    django.setup()


def open_database() -> None:
    setup_django()
    be_present()
    bring_up_to_date()


def bring_up_to_date() -> None:
    with one_process_at_a_time():
        executor = MigrationExecutor(connection)
        applied = executor.loader.applied_migrations
        refuse_newer("This database", applied, executor.loader)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            if applied and connection.vendor == "sqlite":
                from anchorline.backups.writing import keep_a_copy

                print(f"Upgrading the database. As it was, it is in {keep_a_copy('upgrade')}.", file=sys.stderr)
            migrate()


def migrate() -> None:
    from django.core.management import call_command

    call_command("migrate", verbosity=0, skip_checks=True)


def refuse_newer(what: str, migrations: Iterable[tuple[str, str]], loader: MigrationLoader) -> None:
    if unknown := sorted(set(migrations) - loader.disk_migrations.keys()):
        raise Refusal(
            f"{what} comes from a newer release of Anchorline: it has had the migration {'.'.join(unknown[-1])!r}, "
            "which this one does not know. Nothing was changed. Upgrade Anchorline."
        )


@contextmanager
def one_process_at_a_time() -> Iterator[None]:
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
