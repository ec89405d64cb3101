"""What every write to a project starts and ends with."""

from django.db import connection

from annotation.models import Project, User
from annotation.text import storable


def lock(project: Project) -> None:
    """Wait for the project's other writers, until this transaction ends. SQLite does so for every transaction."""
    if connection.features.has_select_for_update:
        Project.objects.select_for_update(no_key=True).values_list("pk").get(pk=project.pk)


def log(project: Project, actor: User | None, kind: str, detail: str) -> None:
    project.events.create(actor=actor, kind=kind, detail=storable(detail))
