"""What an annotator does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.db import transaction

from annotation.errors import Refusal
from annotation.items.presentation import blind_pair, other_side
from annotation.labelling.queries import own_assignments, own_labels
from annotation.models import Annotation, Assignment, CriterionVersion, Project, User
from annotation.projects.writing import lock
from annotation.rounds.reserving import has_seen_labels, release, reserve_in, reserve_next
from annotation.text import storable

LONGEST_RATIONALE = 10_000
State = Assignment.State


class Withdrawn(Refusal):
    """The item is no longer this person's to answer, so trying again will not help."""


@dataclass(frozen=True)
class Answer:
    level: int | None  # as it was shown to this person; None for "does not apply"
    rationale: str = ""


def _is_swapped(assignment: Assignment, criteria: Sequence[CriterionVersion]) -> bool:
    return assignment.swapped and bool(blind_pair(criteria))


def as_shown(assignment: Assignment, criteria: Sequence[CriterionVersion], level: int | None) -> int | None:
    """Convert between a level as stored and as shown, either way. They differ where a pair was swapped."""
    return other_side(level) if level is not None and _is_swapped(assignment, criteria) else level


@transaction.atomic
def next_item(*, project: Project, user: User) -> Assignment | None:
    lock(project)
    return reserve_next(project, user)


@transaction.atomic
def submit(
    *,
    project: Project,
    user: User,
    assignment_id: int,
    criteria: Sequence[CriterionVersion],
    answers: Mapping[int, Answer],
) -> Assignment | None:
    """Store an answer for each criterion version, and return the next item.

    A changed answer keeps the earlier one, and sending the same answers again changes nothing.
    """
    _check(criteria, answers)
    lock(project)
    assignment = _answerable(project, user, assignment_id)
    seat, first_time = assignment.seat, assignment.state == State.HELD
    earlier = {} if first_time else own_labels(assignment)
    labels = []
    for version in criteria:
        answer, old = answers[version.pk], earlier.get(version.pk)
        level, rationale = as_shown(assignment, criteria, answer.level), storable(answer.rationale.strip())
        if old and (old.level, old.rationale) == (level, rationale):
            continue
        if old:
            Annotation.objects.filter(pk=old.pk).update(current=False)
        label = Annotation(item_id=assignment.entry.item_id, rater_id=seat.rater_id, batch_id=seat.round.batch_id)
        label.version, label.level, label.rationale = version, level, rationale
        label.state = Annotation.State.NOT_APPLICABLE if level is None else Annotation.State.SCORED
        label.swapped = _is_swapped(assignment, criteria)
        labels.append(label)
    Annotation.objects.bulk_create(labels)
    if not first_time:
        return reserve_next(project, user)
    assignment.state = State.DONE
    assignment.save(update_fields=["state"])
    for tally in (seat, seat.round):
        tally.done += 1
        tally.save(update_fields=["done"])
    return reserve_in(seat, user) or reserve_next(project, user)


@transaction.atomic
def skip(*, project: Project, user: User, assignment_id: int) -> Assignment | None:
    lock(project)
    if held := own_assignments(project, user).filter(pk=assignment_id, state=State.HELD).first():
        release(held, skipped=True)
    return reserve_next(project, user)


@transaction.atomic
def take_skipped_again(*, project: Project, user: User) -> None:
    lock(project)
    own_assignments(project, user).filter(state=State.SKIPPED).delete()


def _check(criteria: Sequence[CriterionVersion], answers: Mapping[int, Answer]) -> None:
    for version in criteria:
        answer = answers.get(version.pk)
        if answer is None:
            raise Refusal(f"Pick a level for {version.name}, or say that it does not apply.")
        if answer.level is not None and not 0 <= answer.level < len(version.level_specs):
            raise Refusal(f"That is not a level of {version.name}.")
        if len(answer.rationale) > LONGEST_RATIONALE:
            raise Refusal(f"The reason for {version.name} is over the limit of {LONGEST_RATIONALE:,} characters.")


def _answerable(project: Project, user: User, assignment_id: int) -> Assignment:
    mine = own_assignments(project, user).select_related("entry", "seat__round__batch")
    assignment = mine.filter(pk=assignment_id).first()
    if assignment is None or assignment.state == State.SKIPPED:
        raise Withdrawn("Your last answer was not saved: you skipped that item, or it has gone to someone else.")
    if assignment.seat.round.closed_at:
        raise Withdrawn("Your last answer was not saved: the lead has closed that round.")
    if has_seen_labels(user, assignment):
        raise Withdrawn("Your last answer was not saved: you have seen other labels on that item, so it is not blind.")
    return assignment
