"""Who takes part in a round. The caller holds the project's lock."""

from django.db.models import F

from annotation.labels.exported import note_exported
from annotation.models import Project, Rater, Round, Seat, User
from annotation.rounds.checks import plan_checks


def take_seat(round: Round, user: User) -> Seat:
    """A new seat, or the one that this person had."""
    rater = _rater(round.project, user)
    seat = round.seats.filter(rater=rater).first()
    if seat is None:
        note_exported(round.project, user)
        seat = Seat(round=round, rater=rater, active=False, admitted=round.requires_id is None)
        seat.checks_planned = plan_checks(seat)
    set_active(seat, True)
    return seat


def set_active(seat: Seat, active: bool) -> None:
    if seat.active == active:
        return
    round, step = seat.round, 1 if active else -1
    seat.active = active
    seat.save()
    # Everyone in a calibration round scores everything.
    owed = round.screens - seat.done if round.is_calibration else 0
    Round.objects.filter(pk=round.pk).update(people=F("people") + step, needed=F("needed") + step * owed)
    round.refresh_from_db(fields=["people", "needed"])


def _rater(project: Project, user: User) -> Rater:
    if rater := project.raters.filter(user=user).first():
        return rater
    name = user.username
    while project.raters.filter(name__iexact=name).exists():  # An imported namesake may be someone else.
        name += " (account)"
    return project.raters.create(name=name, kind=Rater.Kind.HUMAN, user=user)
