"""A project's home page: where it stands, and what waits for a lead."""

from collections.abc import Iterator

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.text import get_text_list

from annotation.errors import counted
from annotation.items.queries import count_flagged
from annotation.models import Project, Role, Round
from annotation.projects.access import MEMBERS, ProjectRequest, project_page
from annotation.rounds.marks import below_the_mark
from annotation.rounds.relabelling import outdated_criteria
from metrics.overview.steps import steps_of


@project_page(MEMBERS)
def overview(request: ProjectRequest) -> HttpResponse:
    if request.role == Role.ANNOTATOR:
        return redirect("label", request.project.slug)
    steps = steps_of(request.project)
    context = {
        "steps": steps,
        "next": next((step for step in steps if not (step.done or step.can_wait)), None),
        "alerts": list(_alerts(request.project)) if request.role == Role.LEAD else [],
    }
    return render(request, "projects/overview.html", context)


def _alerts(project: Project) -> Iterator[tuple[str, str, str]]:
    """What waits for a lead, each with the text and the address of a link."""
    if flagged := count_flagged(project):
        url = reverse("disagreements", args=[project.slug], query={"flagged": 1})
        yield f"Annotators have flagged {counted(flagged, 'item')}.", "Look at them", url
    for round in project.rounds.exclude(state=Round.State.CLOSED).select_related("batch"):
        url = reverse("round", args=[project.slug, round.pk])
        if below := below_the_mark(round):
            who = get_text_list([rater.name for rater in project.raters.filter(pk__in=below)], "and")
            yield f"{who} fell below the pass mark on hidden checks in {round.name}.", "See the round", url
        if round.is_calibration and round.complete and not round.revealed_at:
            yield f"Everyone has finished {round.name}.", "Go and reveal it", url
    if outdated := outdated_criteria(project):
        names = get_text_list([version.name for version in outdated], "and")
        yield (
            f"Since the rubric changed, items lack labels on {names}.",
            "Relabel",
            reverse("rubric", args=[project.slug]),
        )
