"""What a lead has seen by exporting it.

An export costs its line in the log, and no row for each item. That line becomes sightings only for a lead who
also labels.
"""

from datetime import datetime

from django.db.models import Max, Q, QuerySet

from annotation.bulk import chunks
from annotation.labels.viewing import note_seen
from annotation.models import Annotation, Item, Project, Rater, Ruling, User

LABELS, RULINGS = "export of labels", "export of rulings"  # kinds of line in the log; the first counts as both


def note_exported(project: Project, user: User) -> None:
    """For someone who labels: every item on which their exports held another's label or ruling."""
    if until := _last_export(project, user, LABELS, RULINGS):
        _note(user, Ruling.objects.filter(~Q(author=user), item__project=project, created_at__lte=until))
    if until := _last_export(project, user, LABELS):
        others = project.raters.exclude(user=user)
        _note(user, Annotation.objects.filter(rater__in=others, item__project=project, created_at__lte=until))


def has_seen_judges(user: User, item: Item) -> bool:
    """On a page, through the API or in an export."""
    until, judged = _last_export(item.project, user, LABELS), item.annotations.filter(rater__kind=Rater.Kind.JUDGE)
    exported = until is not None and judged.filter(created_at__lte=until).exists()
    return exported or item.sightings.filter(user=user, of_judges=True).exists()


def _last_export(project: Project, user: User, *kinds: str) -> datetime | None:
    last: datetime | None = project.events.filter(actor=user, kind__in=kinds).aggregate(at=Max("created_at"))["at"]
    return last


def _note(user: User, said: QuerySet[Annotation] | QuerySet[Ruling]) -> None:
    for items in chunks(list(said.values_list("item", flat=True).distinct()), 5000):
        note_seen(user, items)
