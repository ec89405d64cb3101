"""Deleting a project. It follows the models' foreign keys, so a new model needs no code here."""

from typing import Any

from django.db import connection, transaction
from django.db.models import CASCADE, ForeignObjectRel, Model, QuerySet

from annotation.errors import Refusal
from annotation.models import Project, User
from annotation.projects.writing import lock, log


def delete_project(*, project: Project, typed_name: str, actor: User | None) -> None:
    if typed_name.strip() != project.slug:
        raise Refusal(f"Nothing was deleted. To delete the project, type its name exactly: {project.slug}")
    with transaction.atomic():
        project.jobs.all().delete()  # First: this waits for a job that is storing results, and stops it storing more.
        lock(project)
        _delete(Project.objects.filter(pk=project.pk), above=())
        log(None, actor, "project", f"Deleted the project {project.slug}.")
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:  # The write-ahead log still holds the pages as they were.
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _delete(rows: QuerySet[Any], above: tuple[type[Model], ...]) -> None:
    """Delete what hangs from these rows, and then the rows. Django's own `delete` would load every label first."""
    meta, above = rows.model._meta, (*above, rows.model)
    for relation in meta.get_fields(include_hidden=True):
        if isinstance(relation, ForeignObjectRel) and relation.on_delete is CASCADE:
            model: Any = relation.related_model
            if model not in above:
                _delete(model._base_manager.filter(**{f"{relation.field.name}__in": rows}), above)
    select, parameters = rows.order_by().values("pk").query.sql_with_params()
    table, key = (connection.ops.quote_name(str(name)) for name in (meta.db_table, meta.pk.column))
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {table} WHERE {key} IN ({select})", parameters)
