from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.items.filter_form import FilterForm
from annotation.items.search import find_items
from annotation.models import Item
from annotation.projects.access import LEADS, READERS, ProjectRequest, project_page
from annotation.rounds.drawing import undrawn_items
from annotation.rounds.opening import Terms, open_round, unused_name
from annotation.web import refusals_on, whole_number
from metrics.rounds.agreement import agreement_in
from metrics.rounds.forms import RoundForm

USUAL_SIZE = 100


def ticked_items(request: ProjectRequest) -> list[Item]:
    """Those that were ticked in the item browser."""
    return list(request.project.items.filter(pk__in=[whole_number(pk) for pk in request.GET.getlist("item")[:500]]))


@project_page(LEADS)
def new_round(request: ProjectRequest) -> HttpResponse:
    """The query string may bring a filter, ticked items or a `size`."""
    project, ticked = request.project, ticked_items(request)
    where = FilterForm(request.POST or request.GET, project=project, with_metadata=True)
    undrawn = undrawn_items(project)
    matching = find_items(project, undrawn, where.read(), with_metadata=True) if where.is_valid() else []
    available = len(matching) if isinstance(matching, list) else matching.count()
    suggested = vars(Terms()) | {
        "name": unused_name(project, "Gold set"),
        "method": "hand" if ticked else "random",
        "ids": "\n".join(item.key for item in ticked),
        "size": min(whole_number(request.GET.get("size")) or USUAL_SIZE, available) or None,
        "check_every": None,
    }
    form = RoundForm.of(request, project=project, initial=suggested)
    if form.is_valid() and where.is_valid():
        with refusals_on(form):
            name, draw = form.cleaned_data["name"], form.draw(where)
            opened = open_round(project=project, name=name, draw=draw, terms=form.terms(), actor=request.user)
            messages.success(request, f"{opened.name} is open.")
            return redirect("round", project.slug, opened.pk)
    return render(request, "rounds/new.html", {"form": form, "where": where, "available": available})


@project_page(READERS)
def agreement(request: ProjectRequest, pk: int) -> HttpResponse:
    """A fragment of a round's page."""
    round = get_object_or_404(request.project.rounds, pk=pk)
    return render(request, "rounds/_agreement.html", {"round": round, "agreement": agreement_in(round)})
