"""Make a new project of an archive: all of it, or nothing."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import IO, Any
from zipfile import ZipFile

from django.core.exceptions import ValidationError
from django.db import DEFAULT_DB_ALIAS, DataError, IntegrityError, connection, connections, transaction
from django.db.models import DateTimeField, JSONField, Model

from annotation.bulk import insert_rows
from annotation.errors import Refusal, quoted
from annotation.files.archives import UNREADABLE
from annotation.items.word_index import update_index
from annotation.models import Project, User
from annotation.projects.actions import check_slug
from annotation.projects.writing import log
from judges.models import Connection
from judges.runs.actions import stop_runs
from metrics.transfer.layout import (
    MANIFEST,
    Manifest,
    Renumber,
    columns,
    paths_to_project,
    renumberings,
    rows_file,
    stored_fields,
)

NO_ADDRESS = "https://not-set.invalid"

Ids = dict[type[Model], Sequence[int]]  # the id that each row of the archive gets here


def unpack_project(*, slug: str, name: str, file: IO[bytes], same_accounts: bool, dry_run: bool = False) -> list[str]:
    """Return notes on what happened."""
    check_slug(slug)
    if Project.objects.filter(slug=slug).exists():
        raise Refusal(f"A project named {slug} already exists. An archive makes a new one, so choose another name.")
    try:
        with ZipFile(file) as archive:
            manifest = Manifest.model_validate_json(archive.read(MANIFEST))
            if manifest.columns != columns():
                raise Refusal(
                    f"{name} comes from Anchorline {manifest.version}, whose tables differ. Upgrade both sides."
                )
            ids: Ids = {x: _reserve(x, sum(1 for _ in archive.open(rows_file(x)))) for x in paths_to_project()}
            if manifest.rows != {model._meta.label_lower: len(own) for model, own in ids.items()}:
                raise ValueError("rows are missing")
            with transaction.atomic():
                notes = _load(slug, archive, manifest, ids, same_accounts=same_accounts)
                transaction.set_rollback(dry_run)
    except (*UNREADABLE, TypeError, IndexError, ValidationError, IntegrityError, DataError) as error:
        cause = "it is damaged, or is not the archive of a whole project"
        raise Refusal(f"{name}: {cause} ({quoted(error)}).") from None
    return ["This was a dry run, and nothing was stored. It would have gone like this:"] * dry_run + notes


def _load(slug: str, archive: ZipFile, manifest: Manifest, ids: Ids, *, same_accounts: bool) -> list[str]:
    notes: list[str] = []
    ids[User] = [_account(name, notes, same=same_accounts).pk for name in manifest.people]
    ids[Connection] = [_connection(name, provider, notes).pk for name, provider in manifest.connections]
    for model in paths_to_project():
        names = ["id", *(str(field.column) for field in stored_fields(model))]
        insert_rows(model, names, _rows(archive, model, ids, slug))
    connection.check_constraints([model._meta.db_table for model in paths_to_project()])
    [project] = Project.objects.filter(pk__in=ids[Project])
    update_index(project)
    stop_runs(project.runs.all(), why="The project was moved while this was under way.")
    log(project, None, "import", "Moved here from an archive of the whole project.")
    items, labels = (manifest.rows[f"annotation.{name}"] for name in ("item", "annotation"))
    return [f"Created the project {slug}. Items: {items:,}. Labels: {labels:,}.", *notes]


def _rows(archive: ZipFile, model: type[Model], ids: Ids, slug: str) -> Iterator[list[Any]]:
    def ids_of(target: type[Model]) -> Renumber:
        return lambda number: ids[target][number - 1]

    fields, with_ids = stored_fields(model), renumberings(model, ids_of)
    converted = [(at, x) for at, x in enumerate(fields) if isinstance(x, (DateTimeField, JSONField))]
    database = connections[DEFAULT_DB_ALIAS]  # Going through the proxy for each value would double the time.
    for pk, line in zip(ids[model], archive.open(rows_file(model)), strict=True):
        row = json.loads(line)
        if len(row) != len(fields):
            raise ValueError(f"a row of {rows_file(model)} has another length")
        for at, renumber in with_ids:
            row[at] = row[at] and renumber(row[at])
        for at, field in converted:
            row[at] = field.get_db_prep_save(field.to_python(row[at]), database)
        if model is Project:
            row[fields.index(Project._meta.get_field("slug"))] = slug
        yield [pk, *row]


@transaction.atomic
def _reserve(model: type[Model], rows: int) -> range:
    """Ids in a row that nobody else will be given."""
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(f"LOCK TABLE {connection.ops.quote_name(table)} IN SHARE MODE")
            cursor.execute("SELECT setval(s, nextval(s) + %s) FROM pg_get_serial_sequence(%s, 'id') s", [rows, table])
        else:
            new = "INSERT INTO sqlite_sequence SELECT %s, 0 WHERE %s NOT IN (SELECT name FROM sqlite_sequence)"
            cursor.execute(new, [table, table])
            cursor.execute("UPDATE sqlite_sequence SET seq = seq + %s WHERE name = %s RETURNING seq", [rows, table])
        [[last]] = cursor.fetchall()
    return range(last - rows + 1, last + 1)


def _account(name: str, notes: list[str], *, same: bool) -> User:
    """A namesake may be someone else, and must not be let into the project unasked."""
    if same and (known := User.objects.filter(username=name).first()):
        return known
    names = chain([name], (f"{name[:140]}.{number}" for number in count(2)))
    user = User.objects.create_user(next(x for x in names if not User.objects.filter(username__iexact=x).exists()))
    because = f", because this installation has another {name}" * (user.username != name)
    notes.append(f"Made the account {user.username}{because}. It cannot sign in until it is given a password link.")
    return user


def _connection(name: str, provider: str, notes: list[str]) -> Connection:
    found, new = Connection.objects.get_or_create(name=name, defaults={"provider": provider, "base_url": NO_ADDRESS})
    if new:
        notes.append(f"The connection {name} needs its address and key before its judges can run.")
    return found
