"""A number that changes whenever a project's labels or items do, so that what was worked out from them can be kept."""

import secrets
from datetime import datetime

from django.db import connection

from annotation.models import Event, Stamp


def restamp(project: int) -> None:
    """Call this in each transaction that writes labels or items. A random number cannot come back after a restore."""
    insert = "INSERT INTO annotation_stamp (project_id, value) VALUES (%s, %s)"
    with connection.cursor() as cursor:
        cursor.execute(
            f"{insert} ON CONFLICT (project_id) DO UPDATE SET value = excluded.value", [project, secrets.randbits(62)]
        )


def stamp_of(project: int) -> int | None:
    return Stamp.objects.filter(project=project).values_list("value", flat=True).first()


def items_stamp_of(project: int) -> datetime | None:
    """Items change only in an import or a choice of fields, and each is logged in its own transaction."""
    changes = Event.objects.filter(project=project, kind__in=["import", "fields"])
    return changes.order_by("pk").values_list("created_at", flat=True).last()
