"""What every write to a project starts and ends with."""

from django.db import connection

from annotation.models import Event, Project, User
from annotation.text import storable


def lock(project: Project) -> None:
    """Wait for the project's other writers, until this transaction ends. SQLite does so for every transaction."""
    if connection.features.has_select_for_update:
        Project.objects.select_for_update(no_key=True).values_list("pk").get(pk=project.pk)


def log(project: Project | None, actor: User | None, kind: str, detail: str) -> None:
    """Add a line to the project's log, which its leads read, or else to the site's, which administrators read."""
    Event.objects.create(project=project, actor=actor, kind=kind, detail=storable(detail))
