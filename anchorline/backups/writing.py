"""Write a backup of one moment, while others go on writing."""

import json
from base64 import b64encode
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Field, Model, Value
from django.utils import timezone

from anchorline.backups.layout import MANIFEST, Manifest, Table, models_after, rows_at_once, rows_file, stored_fields
from anchorline.replacing import whole_file
from annotation.bulk import chunks, snapshot
from annotation.errors import Refusal
from annotation.files.archives import UNREADABLE

# Their rows would let someone in, bring a spent link back to life, or describe processes that are gone.
LEFT_EMPTY = ("django_session", "annotation_link", "annotation_token", "annotation_heartbeat", "axes_")


def write_backup(path: Path) -> Manifest:
    """The file appears once it is whole, and only its owner can read it."""
    if path.exists() and not (path.is_file() and path.stat().st_size == 0):
        _require_our_backup(path)
    if not path.parent.is_dir():
        raise Refusal(f"There is no folder {path.parent}.")
    with whole_file(path, private=True) as file:
        return _write(file)


def keep_a_copy(before: str) -> Path:
    """Back up into the home folder, ahead of something that cannot be undone."""
    path = place_to_keep(f"before-{before}").with_suffix(".zip")
    write_backup(path)
    return path


def place_to_keep(what: str) -> Path:
    folder: Path = settings.HOME / "backups"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder / f"{what}-{timezone.now():%Y%m%d-%H%M%S-%f}"


def _require_our_backup(path: Path) -> None:
    not_one = Refusal(f"{path} exists, and is not a backup. Choose another name.")
    if not path.is_file():
        raise not_one
    try:
        with ZipFile(path) as archive:
            manifest = Manifest.model_validate_json(archive.read(MANIFEST))
    except UNREADABLE:
        raise not_one from None
    if manifest.installation != _installation():
        raise Refusal(
            f"{path} is a backup of another installation, made at {manifest.made_at}. Choose another name, or check "
            "ANCHORLINE_HOME and DATABASE_URL."
        )


def _installation() -> str:
    return str(min(row.applied for row in MigrationRecorder(connection).migration_qs))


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
            installation=_installation(),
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
