"""What a backup holds. Its tables are those of the migrations that it names, so a new model needs no code here."""

from collections.abc import Iterable
from typing import Literal

from django.db.migrations.loader import MigrationLoader
from django.db.models import BinaryField, Field, Model
from pydantic import BaseModel

MANIFEST = "manifest.json"


class Table(BaseModel):
    columns: list[str]
    rows: int


class Manifest(BaseModel):
    kind: Literal["anchorline-backup"]
    version: str
    made_at: str
    installation: str = ""  # when its database was created, which tells it from any other
    migrations: list[tuple[str, str]]
    tables: dict[str, Table]


def models_after(migrations: Iterable[tuple[str, str]], loader: MigrationLoader) -> dict[str, type[Model]]:
    """The models as those migrations left them, by table."""
    apps = loader.project_state(sorted(migrations)).apps
    models = apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if model._meta.managed and not model._meta.proxy}


def stored_fields(model: type[Model]) -> dict[str, Field]:
    return {str(field.column): field for field in model._meta.concrete_fields if not field.generated}


def rows_at_once(model: type[Model]) -> int:
    return 10 if any(isinstance(field, BinaryField) for field in model._meta.fields) else 2000


def rows_file(table: str) -> str:
    return f"tables/{table}.jsonl"
