"""A person's own work. Nothing here reads anyone else's."""

from django.db.models import QuerySet

from annotation.models import Annotation, Assignment, Project, User


def own_assignments(project: Project, user: User) -> QuerySet[Assignment]:
    return Assignment.objects.filter(seat__rater__user=user, seat__round__project=project)


def own_labels(assignment: Assignment) -> dict[int, Annotation]:
    """By criterion version id."""
    labels = Annotation.objects.filter(item=assignment.entry.item_id, rater=assignment.seat.rater_id, current=True)
    return {label.version_id: label for label in labels}


def own_total(assignment: Assignment) -> int:
    """The most that this person can end up labelling in the round. It falls as others take their share."""
    seat = assignment.seat
    return min(seat.round.size, seat.done + seat.round.needed - seat.round.done)
