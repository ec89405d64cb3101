from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from annotation.errors import Refusal
from annotation.items.presentation import blind_pair, present
from annotation.items.queries import shown_fields
from annotation.labelling import actions
from annotation.labelling.form import questions, read_answers
from annotation.labelling.queries import own_assignments, own_labels, own_total
from annotation.models import Assignment, CriterionVersion
from annotation.projects.access import LABELLERS, ProjectRequest, project_page
from annotation.rounds.reserving import held_by_others
from annotation.rubrics.queries import current_criteria
from annotation.web import whole_number

State = Assignment.State


@project_page(LABELLERS)
def label(request: ProjectRequest) -> HttpResponse:
    """GET gives the next item. POST saves an answer, or skips, and gives the next item in the same reply."""
    project, user, criteria = request.project, request.user, current_criteria(request.project)
    if request.method != "POST":
        return _show(request, actions.next_item(project=project, user=user), criteria)
    pk, notice = whole_number(request.POST.get("assignment")), ""
    try:
        if "skip" in request.POST:
            upcoming = actions.skip(project=project, user=user, assignment_id=pk)
        else:
            answers = read_answers(criteria, request.POST.dict())
            upcoming = actions.submit(project=project, user=user, assignment_id=pk, criteria=criteria, answers=answers)
    except actions.Withdrawn as refusal:
        upcoming, notice = actions.next_item(project=project, user=user), str(refusal)
    except Refusal as refusal:
        return HttpResponse(str(refusal), content_type="text/plain; charset=utf-8", status=422)
    return _show(request, upcoming, criteria, notice=notice)


@require_GET
@project_page(LABELLERS)
def back(request: ProjectRequest) -> HttpResponse:
    """The item that this person answered before the given one, to change the answer."""
    project, user, criteria = request.project, request.user, current_criteria(request.project)
    done = own_assignments(project, user).filter(state=State.DONE, seat__round__closed_at=None)
    before = whole_number(request.GET.get("before"))
    if previous := (done.filter(pk__lt=before) if before else done).order_by("pk").last():
        return _show(request, previous, criteria)
    shown = done.filter(pk=before).first() or actions.next_item(project=project, user=user)
    return _show(request, shown, criteria, notice="There is no earlier answer to go back to.")


@require_POST
@project_page(LABELLERS)
def skipped(request: ProjectRequest) -> HttpResponse:
    actions.take_skipped_again(project=request.project, user=request.user)
    return redirect("label", request.project.slug)


def _show(
    request: ProjectRequest, assignment: Assignment | None, criteria: list[CriterionVersion], *, notice: str = ""
) -> HttpResponse:
    context = _item(request, assignment, criteria) if assignment else _nothing_left(request)
    if "HX-Request" in request.headers:
        return render(request, "labelling/_work.html", {**context, "notice": notice, "is_fragment": True})
    return render(request, "labelling/label.html", {**context, "notice": notice})


def _item(request: ProjectRequest, assignment: Assignment, criteria: list[CriterionVersion]) -> dict[str, Any]:
    changing = assignment.state == State.DONE
    answers = {
        version: actions.Answer(actions.as_shown(assignment, criteria, label.level), label.rationale)
        for version, label in (own_labels(assignment) if changing else {}).items()
    }
    fields, pair = shown_fields(request.project), blind_pair(criteria)
    return {
        "assignment": assignment,
        "changing": changing,
        "total": own_total(assignment),
        "parts": present(assignment.entry.item, fields, pair=pair, swapped=assignment.swapped),
        "questions": questions(criteria, answers),
    }


def _nothing_left(request: ProjectRequest) -> dict[str, Any]:
    mine = own_assignments(request.project, request.user).filter(seat__round__closed_at=None)
    return {
        "done": mine.filter(state=State.DONE).count(),
        "skipped": mine.filter(state=State.SKIPPED, entry__free__gt=0).count(),
        "held": held_by_others(request.project, request.user),
        "any_round": request.project.rounds.filter(closed_at=None).exists(),
    }
