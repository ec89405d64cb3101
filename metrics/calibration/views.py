from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation.items.queries import items_with_text
from annotation.models import Role, Round
from annotation.projects.access import LABELLERS, MEMBERS, READERS, ProjectRequest, project_page
from annotation.rounds.calibration import add_comment, earlier_votes
from annotation.web import refusals_as_messages, whole_number
from metrics.calibration.results import discussions, drifts
from metrics.calibration.trend import trends
from metrics.rounds.agreement import agreement_in, rubrics_used

ROUNDS_IN_TREND = 8


@project_page(READERS)
def calibration(request: ProjectRequest) -> HttpResponse:
    project = request.project
    rounds = list(project.rounds.filter(purpose=Round.Purpose.CALIBRATION).select_related("batch").order_by("pk"))
    answered = [round for round in rounds if round.done][-ROUNDS_IN_TREND:]
    context = {
        "rounds": rounds[::-1],
        "columns": [(round, rubrics_used(round)) for round in answered],
        "trends": trends(answered),
        "has_items": items_with_text(project).exists(),
    }
    return render(request, "calibration/calibration.html", context)


@project_page(MEMBERS)
def results(request: ProjectRequest, pk: int) -> HttpResponse:
    round = _open_to_read(request, pk)
    found, for_lead = discussions(round, request.user), request.role != Role.ANNOTATOR
    drifted = drifts(round, found)
    agreement = agreement_in(round) if for_lead else []
    measured = [result for result in agreement if result.raw.value is not None and result.raw.value < 1]
    mine = [outcome for discussion in found for outcome in discussion.outcomes if outcome.mine]
    context = {
        "round": round,
        "section": "calibration" if for_lead else "own-work",
        "earlier": earlier_votes(round),
        "next_vote": request.project.rounds.filter(repeats=round).first(),
        "discussions": found,
        "agreement": agreement,
        "weakest": min(measured, key=lambda result: result.raw.value or 0, default=None),
        "drifts": drifted if for_lead else [],
        "own": next((drift for drift in drifted if drift.rater.user_id == request.user.pk), None),
        "answers": len(mine),
        "outvoted": sum(outcome.i_am_outvoted for outcome in mine),
    }
    return render(request, "calibration/results.html", context)


@require_POST
@project_page(LABELLERS)
def comment(request: ProjectRequest, pk: int) -> HttpResponse:
    round, item = _open_to_read(request, pk), whole_number(request.POST.get("item"))
    with refusals_as_messages(request):
        add_comment(round=round, item=item, text=request.POST.get("text", ""), actor=request.user)
        return redirect(f"{reverse('calibration-results', args=[request.project.slug, pk])}#talk-{item}")
    return redirect("calibration-results", request.project.slug, pk)


def _open_to_read(request: ProjectRequest, pk: int) -> Round:
    round = get_object_or_404(request.project.rounds, pk=pk, purpose=Round.Purpose.CALIBRATION)
    seat = round.seats.filter(rater__user=request.user).first()
    if request.role == Role.ANNOTATOR and not (seat and seat.sees_results):
        raise PermissionDenied(
            "You can see a calibration round once you have finished it and the lead has revealed it."
        )
    return round
