"""Put a backup in place of what the database holds."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.db import DatabaseError, DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from anchorline.backups.layout import MANIFEST, Manifest, models_after, rows_at_once, rows_file, stored_fields
from anchorline.backups.writing import keep_a_copy, place_to_keep
from anchorline.database import migrate, one_process_at_a_time, refuse_newer
from anchorline.outages import DAMAGED, outage_behind
from annotation.bulk import analyse, chunks, fill_table
from annotation.errors import Refusal, counted
from annotation.files.archives import UNREADABLE
from annotation.models import Project, User
from judges.models import Connection, Run
from judges.runs.actions import stop_runs

# The kinds of field that the database takes just as JSON holds them.
AS_THEY_ARE = ("CharField", "TextField", "BooleanField", "IntegerField", "AutoField")


def restore_backup(path: Path, *, replace: bool, say: Callable[[str], None]) -> Manifest:
    """All of it or nothing. One from an older release is loaded into that release's tables, and then upgraded."""
    loader = MigrationLoader(connection)
    manifest = _checked(path, loader)
    models = models_after(manifest.migrations, loader)
    with one_process_at_a_time(), ZipFile(path) as archive:
        if not is_empty():
            if not replace:
                raise Refusal(
                    "This installation is not empty. Restore into a new one, or add --replace to put the backup in "
                    "place of all that it holds."
                )
            say(f"What this installation held is in {keep_a_copy('restore')}.")
        if set(manifest.migrations) != loader.applied_migrations.keys():
            _go_back_to(manifest.migrations, loader)
        _load(archive, manifest, models)
        migrate()
        # They would go on without their keys or, with a key from the environment, spend money in a mere drill.
        if stopped := stop_runs(Run.objects.all(), why="The installation was restored while this was under way."):
            say(f"Stopped {counted(stopped, 'judge run')} that the backup caught under way. A lead can resume each.")
    return manifest


def is_empty() -> bool:
    return not any(model.objects.exists() for model in (Project, User, Connection))


def make_way_if_damaged(path: Path, *, replace: bool, say: Callable[[str], None]) -> None:
    """A damaged SQLite file can be neither backed up nor written to. It is moved aside, if the backup is sound."""
    if connection.vendor != "sqlite" or not _is_damaged():
        return
    if not replace:
        raise Refusal(str(DAMAGED))
    _checked(path, MigrationLoader(None))
    connection.close()
    database, folder = Path(connection.settings_dict["NAME"]), place_to_keep("damaged")
    folder.mkdir()
    for file in sorted(database.parent.glob(f"{database.name}*"), reverse=True):  # Its write-ahead log goes first.
        file.rename(folder / file.name)
    say(f"The database file was damaged. It is now in {folder}.")


def _is_damaged() -> bool:
    if not Path(connection.settings_dict["NAME"]).exists():
        return False
    try:
        with connection.cursor() as cursor:
            return bool(cursor.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",))
    except DatabaseError as error:
        if outage_behind(error) != DAMAGED:
            raise
        return True


def _checked(path: Path, loader: MigrationLoader) -> Manifest:
    try:
        with ZipFile(path) as archive:
            manifest = Manifest.model_validate_json(archive.read(MANIFEST))
            counts = {name: sum(1 for _ in archive.open(rows_file(name))) for name in manifest.tables}
    except UNREADABLE:
        raise Refusal(f"{path} is damaged, or is not a file that `anchorline backup` wrote.") from None
    refuse_newer(str(path), manifest.migrations, loader)
    expected = {name: set(stored_fields(model)) for name, model in models_after(manifest.migrations, loader).items()}
    found = {name: set(table.columns) for name, table in manifest.tables.items()}
    if not expected or found != expected:
        raise Refusal(f"The tables in {path} are not those of any release. Restore it with the build that wrote it.")
    for name, table in manifest.tables.items():
        if counts[name] != table.rows:
            raise Refusal(f"{path} is damaged: {name} has {counts[name]:,} rows, and should have {table.rows:,}.")
    return manifest


def _go_back_to(migrations: list[tuple[str, str]], loader: MigrationLoader) -> None:
    with connection.schema_editor() as editor:
        for model in models_after(loader.applied_migrations, loader).values():
            if not model._meta.auto_created:
                editor.delete_model(model)
        MigrationExecutor(connection).recorder.flush()
    executor = MigrationExecutor(connection)
    everything = executor.migration_plan(loader.graph.leaf_nodes())
    executor.migrate(migrations, [step for step in everything if (step[0].app_label, step[0].name) in migrations])


@transaction.atomic
def _load(archive: ZipFile, manifest: Manifest, models: dict[str, type[Model]]) -> None:
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), list(models), reset_sequences=True))
    try:
        for name, table in manifest.tables.items():
            for rows in chunks(_rows(archive, models[name], table.columns), rows_at_once(models[name])):
                fill_table(name, table.columns, rows)
            analyse(name, added=table.rows)
        connection.check_constraints()
    except (IntegrityError, DataError) as error:
        raise Refusal(f"{archive.filename} is damaged: {error}") from None
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)


def _rows(archive: ZipFile, model: type[Model], columns: list[str]) -> Iterator[list[Any]]:
    fields, name = stored_fields(model), rows_file(model._meta.db_table)
    kinds = [getattr(fields[column], "target_field", fields[column]) for column in columns]
    converted = [(at, field) for at, field in enumerate(kinds) if not field.get_internal_type().endswith(AS_THEY_ARE)]
    with archive.open(name) as member:
        for number, line in enumerate(member, 1):
            try:
                row = [value for value, _ in zip(json.loads(line), columns, strict=True)]
                for at, field in converted:
                    row[at] = field.get_db_prep_save(field.to_python(row[at]), connection)
            except (ValueError, TypeError, ValidationError) as error:
                raise Refusal(f"{archive.filename} is damaged: {name}, row {number}: {error}") from None
            yield row
