"""Numbers that change whenever a project's labels or items do, so that what was worked out from them can be kept."""

import secrets

from django.db import connection

from annotation.models import Stamp


def restamp(project: int, *, items: bool = False) -> None:
    """Call this in each transaction that writes labels, with `items` if it writes items or fields."""
    stamp = secrets.randbits(62)  # A random number cannot come back after a restore.
    insert = "INSERT INTO annotation_stamp (project_id, labels, items) VALUES (%s, %s, %s)"
    update = "labels = excluded.labels" + ", items = excluded.items" * items
    with connection.cursor() as cursor:
        cursor.execute(f"{insert} ON CONFLICT (project_id) DO UPDATE SET {update}", [project, stamp, stamp])


def stamp_of(project: int, what: str) -> int | None:
    """Of its `items`, or of its `labels`, which changes with the items too."""
    stamp: int | None = Stamp.objects.filter(project=project).values_list(what, flat=True).first()
    return stamp
