"""Write a backup of one moment, while others go on writing."""

import json
import os
import tempfile
from base64 import b64encode
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile, is_zipfile

from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import Field, Model, Value
from django.utils import timezone

from anchorline.backups.layout import MANIFEST, Manifest, Table, models_after, rows_at_once, rows_file, stored_fields
from annotation.bulk import chunks, snapshot
from annotation.errors import Refusal

# Their rows would let someone in, bring a spent link back to life, or describe processes that are gone.
LEFT_EMPTY = ("django_session", "annotation_link", "annotation_token", "annotation_heartbeat", "axes_")


def write_backup(path: Path) -> Manifest:
    """The file appears once it is whole, and only its owner can read it."""
    if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or _is_backup(path))):
        raise Refusal(f"{path} exists, and is not a backup. Choose another name.")
    if not path.parent.is_dir():
        raise Refusal(f"There is no folder {path.parent}.")
    descriptor, partial = tempfile.mkstemp(prefix=f".{path.name}.", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            manifest = _write(file)
            file.flush()
            os.fsync(file)
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)
    return manifest


def keep_a_copy(before: str) -> Path:
    """Back up into the home folder, ahead of something that cannot be undone."""
    folder: Path = settings.HOME / "backups"
    folder.mkdir(mode=0o700, exist_ok=True)
    path = folder / f"before-{before}-{timezone.now():%Y%m%d-%H%M%S-%f}.zip"
    write_backup(path)
    return path


def _is_backup(path: Path) -> bool:
    if not is_zipfile(path):
        return False
    with ZipFile(path) as archive:
        return rows_file("django_session") in archive.namelist()


def _write(file: IO[bytes]) -> Manifest:
    with snapshot(), ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        loader, tables = MigrationLoader(connection), {}
        migrations = sorted(loader.applied_migrations)
        for name, model in models_after(migrations, loader).items():
            tables[name] = Table(columns=list(stored_fields(model)), rows=0)
            with archive.open(rows_file(name), "w", force_zip64=True) as member:
                for lines in chunks(() if name.startswith(LEFT_EMPTY) else _lines(model), 20):
                    member.write("".join(lines).encode())
                    tables[name].rows += len(lines)
        manifest = Manifest(
            kind="anchorline-backup",
            version=version("anchorline"),
            made_at=timezone.now().isoformat(timespec="seconds"),
            migrations=migrations,
            tables=tables,
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


def _lines(model: type[Model]) -> Iterator[str]:
    fields = stored_fields(model).values()
    values = [Value("") if _is_left_blank(field) else field.attname for field in fields]
    rows = model._base_manager.order_by("pk").values_list(*values).iterator(rows_at_once(model))
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_as_text).encode
    return (f"{encode(row)}\n" for row in rows)


def _is_left_blank(field: Field) -> bool:
    """Provider keys, and a worker's hold on a job."""
    return field.name.startswith("encrypted_") or str(field) == "annotation.Job.holder"


def _as_text(value: Any) -> str:
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)
