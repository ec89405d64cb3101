"""What every write to a project starts and ends with."""

from django.db import connection
from django.db.models import QuerySet

from annotation.models import Event, Project, User
from annotation.prepared import prepared
from annotation.text import storable


def lock(project: Project) -> None:
    """Wait for the project's other writers, until this transaction ends. SQLite does so for every transaction."""
    if connection.features.has_select_for_update and not _locked(project.pk):
        raise Project.DoesNotExist


@prepared
def _locked(project: int) -> QuerySet[Project, int]:
    return Project.objects.select_for_update(no_key=True).filter(pk=project).values_list("pk", flat=True)


def log(project: Project | None, actor: User | None, kind: str, detail: str) -> None:
    """Add a line to the project's log, which its leads read, or else to the site's, which administrators read."""
    Event.objects.create(project=project, actor=actor, kind=kind, detail=storable(detail))
