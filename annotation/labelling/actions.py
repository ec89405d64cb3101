"""What an annotator does."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.errors import Refusal
from annotation.labelling.queries import own_assignments, own_labels
from annotation.labelling.sheet import Sheet
from annotation.labels.stamps import restamp
from annotation.models import Annotation, Assignment, CriterionVersion, Project, Round, Standing, User
from annotation.prepared import add_to, insert, prepared, save_fields
from annotation.projects.writing import lock
from annotation.rounds.policies import apply_policy
from annotation.rounds.reserving import HOLD, has_seen_labels, release, reserve_next
from annotation.rubrics.queries import criteria_at
from annotation.text import storable

LONGEST_RATIONALE = 10_000
State = Assignment.State


class Withdrawn(Refusal):
    """The item is no longer this person's to answer, so trying again will not help."""

    def __init__(self, why: str) -> None:
        super().__init__(f"Your last answer was not saved: {why}.")
        self.why = why


@dataclass(frozen=True)
class Answer:
    level: int | None  # None for "does not apply", and for a note
    rationale: str = ""


@dataclass(frozen=True)
class Sent:
    """What comes with the answers."""

    assignment: int
    rubric: int = 0  # the version that the form showed
    revision: int = 0
    seconds: float = 0
    flag: str | None = None  # a note for the lead, which may be empty


@transaction.atomic
def next_item(*, project: Project, user: User) -> Assignment | None:
    lock(project)
    return reserve_next(project, user)


@transaction.atomic
def submit(
    *, project: Project, user: User, sent: Sent, answer: Callable[[Sheet], Mapping[int, Answer]]
) -> Assignment | None:
    """Store an answer for each of the sheet's criterion versions, and return the next item.

    A changed answer keeps the earlier one, and sending the same answers again changes nothing.
    """
    lock(project)
    assignment = _own(project, user, sent)
    first_time = assignment.state == State.HELD
    sheet = Sheet.of(assignment, assignment.rubric)
    answers = _checked(sheet, answer(sheet))
    earlier = {} if first_time else own_labels(assignment)
    changed = [version for version in sheet.criteria if _differs(version, answers[version.pk], earlier.get(version.pk))]
    if changed or first_time:
        _store(assignment, sheet, {version: answers[version.pk] for version in changed}, _standing(user, assignment))
    _set_flag(assignment, sent.flag)
    _finish(assignment, sent)
    if changed:
        apply_policy(assignment, sheet.criteria)
    return reserve_next(project, user)


def save_draft(*, project: Project, user: User, sent: Sent, changing: bool, typed: Mapping[str, list[str]]) -> int:
    """Keep the form as it stands, unless a later revision of it has arrived. Return the revision that is kept."""
    assignment = _own(project, user, sent)
    state = State.DONE if changing else State.HELD
    if assignment.state != state:
        raise Refusal("You have answered this item already, perhaps in another tab. Submit would change that answer.")
    draft = {storable(name): [storable(value) for value in values] for name, values in typed.items()}
    # The conditions are checked again on the row, since an answer may be on its way into it.
    Assignment.objects.filter(pk=assignment.pk, state=state, revision__lt=sent.revision).update(
        draft=draft, revision=sent.revision, rubric=assignment.rubric, held_until=timezone.now() + HOLD
    )
    _standing(user, assignment)
    return max(assignment.revision, sent.revision)


@transaction.atomic
def skip(*, project: Project, user: User, sent: Sent) -> Assignment | None:
    """Leave an item to others or, if it has been answered, leave the answer as it is."""
    lock(project)
    assignment = own_assignments(project, user).filter(pk=sent.assignment).select_related("seat__round").first()
    if assignment and assignment.state == State.HELD:
        if assignment.seat.round.is_calibration:
            raise Refusal("Everyone scores every item of a calibration round. Flag it, if something is wrong with it.")
        _set_flag(assignment, sent.flag)
        release(assignment, skipped=True)
    elif assignment:
        assignment.draft, assignment.revision = None, max(assignment.revision, sent.revision)
        assignment.save(update_fields=["draft", "revision"])
    return reserve_next(project, user)


@transaction.atomic
def take_skipped_again(*, project: Project, user: User) -> None:
    lock(project)
    own_assignments(project, user).filter(state=State.SKIPPED).delete()


@prepared
def _not_skipped(project: int, user: int, pk: int) -> QuerySet[Assignment]:
    mine = own_assignments(project, user).select_related("item", "seat__round")
    return mine.filter(pk=pk).exclude(state=State.SKIPPED)


@prepared
def _counting(item: int, rater: int) -> QuerySet[Annotation, Any]:
    return Annotation.objects.filter(item=item, rater=rater, counts=True).values_list("pk", "version__pool")


def _own(project: Project, user: User, sent: Sent) -> Assignment:
    assignment = next(iter(_not_skipped(project.pk, user.pk, sent.assignment)), None)
    if assignment is None:
        raise Withdrawn("you skipped that item, or it has gone to someone else")
    assignment.seat.round.project = project
    if assignment.state == State.HELD and assignment.rubric < sent.rubric <= project.rubric:
        assignment.rubric = sent.rubric
    return assignment


def _checked(sheet: Sheet, answers: Mapping[int, Answer]) -> dict[int, Answer]:
    checked = {}
    for version in sheet.criteria:
        answer = answers.get(version.pk, Answer(None) if version.is_note else None)
        if answer is None:
            raise Refusal(f"Pick a level for {version.name}, or say that it does not apply.")
        if answer.level is not None and not version.allows(answer.level):
            raise Refusal(f"That is not a level of {version.name}.")
        if len(answer.rationale) > LONGEST_RATIONALE:
            raise Refusal(f"The reason for {version.name} is over the limit of {LONGEST_RATIONALE:,} characters.")
        if sheet.needs_rationale(version) and not answer.rationale.strip():
            raise Refusal(f"{version.name} needs {'a note' if version.is_note else 'a reason'}.")
        checked[version.pk] = Answer(answer.level, storable(answer.rationale.strip()))
    return checked


def _differs(version: CriterionVersion, answer: Answer, old: Annotation | None) -> bool:
    if old is None:
        return bool(answer.rationale) or not version.is_note
    return (old.level, old.rationale) != (answer.level, answer.rationale)


def _standing(user: User, assignment: Assignment) -> str:
    """That of the labels which this person gives now, if they still may."""
    seat = assignment.seat
    if seat.round.is_closed:
        raise Withdrawn("the lead has closed that round")
    if not seat.active:
        raise Withdrawn("the lead has taken you off that round")
    if seat.sees_results:
        raise Withdrawn("the answers of that round have been revealed")
    if not has_seen_labels(user, assignment):
        return assignment.standing
    if seat.round.standing == Standing.BLIND:
        raise Withdrawn("you have seen other labels on that item, so it is not blind")
    return Standing.INFORMED if seat.round.is_calibration else assignment.standing


def _store(assignment: Assignment, sheet: Sheet, answers: Mapping[CriterionVersion, Answer], standing: str) -> None:
    where = {"item_id": assignment.item_id, "rater_id": assignment.seat.rater_id}
    batch, labels = assignment.seat.round.batch_id, []
    project = assignment.seat.round.project
    published = [*sheet.criteria, *criteria_at(project, project.rubric)]
    given_away = {version.criterion_id for version in published if assignment.item.key in version.example_items}
    if assignment.state == State.DONE:
        if any(version.criterion_id in given_away for version in answers):
            raise Withdrawn("that item has become a worked example, so your earlier answer stands")
        Annotation.objects.filter(**where, batch=batch, version__in=answers).update(replaced=True, counts=False)
    for version, answer in answers.items():
        label = Annotation(**where, batch_id=batch, version=version, **vars(answer))
        label.swapped = sheet.turns(version) if version.compare else sheet.swapped
        label.state = "note" if version.is_note else "not_applicable" if answer.level is None else "scored"
        label.standing = Standing.INFORMED if version.criterion_id in given_away else standing
        label.counts = label.standing == Standing.BLIND
        if answer.rationale or not version.is_note:
            labels.append(label)
    blind = {label.version.pool for label in labels if label.counts}
    if superseded := [pk for pk, pool in _counting(*where.values()) if pool in blind]:
        Annotation.objects.filter(pk__in=superseded).update(counts=False)
    if labels:
        insert(*labels)
    restamp(project.pk)


def _set_flag(assignment: Assignment, note: str | None) -> None:
    if note is None and assignment.state == State.HELD:
        return
    own = assignment.seat.flags.filter(item=assignment.item_id)
    if note is None:
        own.filter(resolved_by=None).delete()
    elif not own.filter(note=(note := storable(note.strip()[:LONGEST_RATIONALE]))).exists():
        own.filter(resolved_by=None).delete()
        assignment.seat.flags.create(item_id=assignment.item_id, note=note)


def _finish(assignment: Assignment, sent: Sent) -> None:
    seat, now = assignment.seat, timezone.now()
    if assignment.state == State.HELD:
        assignment.state, assignment.done_at = State.DONE, now
        if assignment.entry_id:
            seat.done += 1
            add_to(Round, seat.round_id, "done", 1)
        else:
            seat.checks_done += 1
        save_fields(seat, "done", "checks_done")
    assignment.draft, assignment.revision = None, max(assignment.revision, sent.revision)
    assignment.seconds = max(assignment.seconds, min(sent.seconds, (now - assignment.given_at).total_seconds()))
    save_fields(assignment, "state", "done_at", "rubric", "draft", "revision", "seconds")
