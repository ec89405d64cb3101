"""The labelling page."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from annotation.errors import Refusal
from annotation.items.queries import shown_fields
from annotation.labelling import actions
from annotation.labelling.form import Typed, as_typed, first, questions_as_html, read_answers
from annotation.labelling.queries import own_assignments, own_labels, own_progress, own_seats, why_waiting
from annotation.labelling.sheet import Sheet
from annotation.models import Assignment, Round
from annotation.projects.access import LABELLERS, ProjectRequest, project_page
from annotation.rounds.reserving import at_daily_cap
from annotation.rubrics.queries import rubric_at
from annotation.web import whole_number

State = Assignment.State
IN_A_DRAFT = ("level-", "reason-", "flag", "milliseconds")
TEXT = "text/plain; charset=utf-8"


@project_page(LABELLERS)
def label(request: ProjectRequest) -> HttpResponse:
    """GET gives the next item. POST saves an answer, or skips, and gives the next item in the same reply."""
    project, user = request.project, request.user
    if request.method != "POST":
        return _show(request, actions.next_item(project=project, user=user))
    typed = dict(request.POST.lists())
    sent, notice = _sent(typed), ""
    try:
        if "skip" in typed:
            upcoming = actions.skip(project=project, user=user, sent=sent)
        else:
            upcoming = actions.submit(
                project=project, user=user, sent=sent, answer=lambda sheet: read_answers(sheet, typed)
            )
    except actions.Withdrawn as refusal:
        upcoming, notice = actions.next_item(project=project, user=user), str(refusal)
    except Refusal as refusal:
        return HttpResponse(str(refusal), content_type=TEXT, status=422)
    if not notice and 0 < sent.rubric < project.rubric:
        notice = "The lead has changed the rubric. Your last answer stands under the version that you gave it in."
    return _show(request, upcoming, notice=notice)


@require_POST
@project_page(LABELLERS)
def draft(request: ProjectRequest) -> HttpResponse:
    typed = dict(request.POST.lists())
    kept = {name: values for name, values in typed.items() if name.startswith(IN_A_DRAFT)}
    sent, changing = _sent(typed), "changing" in typed
    try:
        revision = actions.save_draft(
            project=request.project, user=request.user, sent=sent, changing=changing, typed=kept
        )
    except actions.Withdrawn as refusal:
        return HttpResponse(f"This answer cannot be submitted: {refusal.why}.", TEXT, status=410)
    except Refusal as refusal:
        return HttpResponse(str(refusal), TEXT, status=410)
    return HttpResponse(status=204) if revision == sent.revision else HttpResponse(revision, TEXT, status=409)


@require_GET
@project_page(LABELLERS)
def back(request: ProjectRequest) -> HttpResponse:
    """An earlier answer, to change it: the one named `to`, or the last one `before` the given one."""
    project, user = request.project, request.user
    seats = [seat for seat in own_seats(project, user) if seat.may_change_answers]
    done = Assignment.objects.filter(seat__in=seats, state=State.DONE).select_related("item", "seat__round__batch")
    to, before = (whole_number(request.GET.get(name)) for name in ("to", "before"))
    wanted = done.filter(pk=to) if to else done.filter(pk__lt=before) if before else done
    if previous := wanted.order_by("pk").last():
        return _show(request, previous)
    shown = done.filter(pk=before).first() or actions.next_item(project=project, user=user)
    return _show(request, shown, notice="There is no earlier answer that can still be changed.")


@require_POST
@project_page(LABELLERS)
def skipped(request: ProjectRequest) -> HttpResponse:
    actions.take_skipped_again(project=request.project, user=request.user)
    return redirect("label", request.project.slug)


def _sent(typed: Typed) -> actions.Sent:
    assignment, rubric, revision, milliseconds = (
        whole_number(first(typed, name)) for name in ("assignment", "rubric", "revision", "milliseconds")
    )
    flag = first(typed, "flag-note") if "flag" in typed else None
    return actions.Sent(assignment, min(rubric, 2**30), min(revision, 2**30), milliseconds / 1000, flag)


def _show(request: ProjectRequest, assignment: Assignment | None, *, notice: str = "") -> HttpResponse:
    context = (_item(request, assignment) if assignment else _nothing_left(request)) | {"notice": notice}
    if "HX-Request" not in request.headers:
        return render(request, "labelling/label.html", context)
    shown_before = whole_number(request.POST.get("rubric") or request.GET.get("rubric"))
    return render(request, "labelling/_work.html", context | {"is_fragment": True, "rubric_before": shown_before})


def _item(request: ProjectRequest, assignment: Assignment) -> dict[str, Any]:
    """An item stays under its rubric version once work on it has begun."""
    project, changing = request.project, assignment.state == State.DONE
    sheet = Sheet.of(assignment, assignment.rubric if changing or assignment.draft else project.rubric)
    typed = assignment.draft or (_as_answered(assignment, sheet) if changing else {})
    return {
        "assignment": assignment,
        "round": assignment.seat.round,
        "changing": changing,
        "rubric": sheet.rubric,
        "guidelines": (project if sheet.rubric == project.rubric else rubric_at(project, sheet.rubric)).guidelines,
        "progress": own_progress(assignment.seat),
        "parts": sheet.parts(assignment.item, shown_fields(project)),
        "questions": questions_as_html(sheet, typed),
        "has_examples": any(level.examples for version in sheet.criteria for level in version.levels),
        "flagged": "flag" in typed,
        "flag_note": first(typed, "flag-note"),
        "milliseconds": whole_number(first(typed, "milliseconds")) or round(1000 * assignment.seconds),
    }


def _as_answered(assignment: Assignment, sheet: Sheet) -> Typed:
    flag = assignment.seat.flags.filter(item=assignment.item_id, resolved_by=None).first()
    return as_typed(sheet, own_labels(assignment)) | ({"flag": ["on"], "flag-note": [flag.note]} if flag else {})


def _nothing_left(request: ProjectRequest) -> dict[str, Any]:
    project, user = request.project, request.user
    seats = own_seats(project, user)
    live = [seat for seat in seats if seat.active and not seat.round.is_closed]
    unfinished = [seat for seat in live if not seat.round.complete]
    return {
        "rubric": project.rubric,
        "guidelines": project.guidelines,
        "capped": at_daily_cap(project, user),
        "done": sum(own_progress(seat).done for seat in live),
        "may_go_back": any(seat.done and seat.may_change_answers for seat in seats),
        "skipped": own_assignments(project, user).filter(seat__in=unfinished, state=State.SKIPPED).count(),
        "reasons": [reason for seat in live for reason in why_waiting(seat, user)],
        "results": next((seat.round for seat in seats if seat.sees_results), None),
        "any_round": project.rounds.exclude(state=Round.State.CLOSED).exists(),
    }
