from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation.items.queries import items_with_text
from annotation.models import Role, Round, User
from annotation.projects.access import LEADS, READERS, ProjectRequest, labellers, project_page
from annotation.rounds import actions, calibration
from annotation.rounds.drawing import describe
from annotation.rounds.marks import below_the_mark
from annotation.rounds.progress import people_in
from annotation.rubrics.queries import current_criteria
from annotation.web import full_url, refusals_as_messages, whole_number


@project_page(READERS)
def rounds(request: ProjectRequest) -> HttpResponse:
    project = request.project
    listed = project.rounds.exclude(purpose=Round.Purpose.CALIBRATION).select_related("batch").order_by("-pk")
    rows = [(x, describe(x.draw, with_metadata=request.role == Role.LEAD), len(below_the_mark(x))) for x in listed]
    return render(request, "rounds/rounds.html", {"rows": rows, "has_items": items_with_text(project).exists()})


@project_page(READERS)
def round_page(request: ProjectRequest, pk: int) -> HttpResponse:
    project, is_lead = request.project, request.role == Role.LEAD
    round = get_object_or_404(project.rounds.select_related("batch"), pk=pk)
    people, team = people_in(round), list(labellers(project))
    active = {person.seat.rater.user_id for person in people if person.seat.active}
    context = {
        "round": round,
        "section": "calibration" if round.is_calibration else "rounds",
        "people": people,
        "team": team,
        "others": [user for user in team if user.pk not in active],
        "takes": round.overlap + (round.policy == Round.Policy.ANOTHER),
        "criteria": [version.name for version in current_criteria(project) if version.criterion_id in round.criteria],
        "drawn": describe(round.draw, with_metadata=is_lead),
        "strata": round.draw.get("strata", {}).items() if is_lead else (),
        "label_url": full_url(request, reverse("label", args=[project.slug])),
    }
    return render(request, "rounds/round.html", context)


@require_POST
@project_page(LEADS)
def change(request: ProjectRequest, pk: int) -> HttpResponse:
    project, actor, sent = request.project, request.user, request.POST
    round = get_object_or_404(project.rounds, pk=pk)
    with refusals_as_messages(request):
        if sent.get("state") in Round.State.values:
            actions.set_state(round=round, state=str(sent["state"]), actor=actor)
        elif "overlap" in sent:
            actions.raise_overlap(round=round, overlap=whole_number(sent.get("overlap")), actor=actor)
        elif "reveal" in sent:
            calibration.reveal(round=round, actor=actor)
            return redirect("calibration-results", project.slug, pk)
        elif "again" in sent:
            pk = calibration.vote_again(round=round, actor=actor).pk
        elif user := _chosen(request):
            actions.add_person(round=round, user=user, actor=actor)
    return redirect("round", project.slug, pk)


@require_POST
@project_page(LEADS)
def change_seat(request: ProjectRequest, pk: int) -> HttpResponse:
    round, actor = get_object_or_404(request.project.rounds, pk=pk), request.user
    seat = get_object_or_404(round.seats, pk=whole_number(request.POST.get("seat")))
    with refusals_as_messages(request):
        match request.POST.get("do"):
            case "reassign":
                actions.reassign(seat=seat, to=_chosen(request), actor=actor)
            case "release":
                actions.release_hold(seat=seat, actor=actor)
            case "admit":
                actions.admit(seat=seat, actor=actor)
            case "briefed":
                actions.mark_briefed(seat=seat, actor=actor)
            case _:
                raise Http404
    return redirect("round", request.project.slug, pk)


def _chosen(request: ProjectRequest) -> User | None:
    pk = whole_number(request.POST.get("user"))
    return get_object_or_404(labellers(request.project), pk=pk) if pk else None
