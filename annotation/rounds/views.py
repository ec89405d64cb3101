from django import forms
from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation.models import Role, Seat
from annotation.projects.access import LEADS, READERS, ProjectRequest, project_page, require
from annotation.rounds import actions
from annotation.web import Form, full_url, refusals_on, whole_number


class RoundForm(Form):
    name = forms.CharField(max_length=100)
    size = forms.IntegerField(label="Items", min_value=1)
    overlap = forms.IntegerField(label="People per item", min_value=1, max_value=actions.MAX_OVERLAP)


@project_page(READERS)
def rounds(request: ProjectRequest) -> HttpResponse:
    project = request.project
    seats = Prefetch("seats", Seat.objects.filter(done__gt=0).select_related("rater").order_by("rater__name"))
    existing = list(project.rounds.select_related("batch").prefetch_related(seats).order_by("-pk"))
    undrawn = actions.undrawn_items(project).count()
    suggested = {"name": f"Gold set {len(existing) + 1}", "size": min(100, undrawn), "overlap": 3}
    form = RoundForm.of(request, initial=suggested)
    if form.is_valid():
        require(request, LEADS)
        with refusals_on(form):
            opened = actions.open_round(project=project, actor=request.user, **form.cleaned_data)
            messages.success(request, f"{opened.name} is open.")
            return redirect("rounds", project.slug)
    context = {
        "rounds": existing,
        "form": form,
        "undrawn": undrawn,
        "annotators": project.memberships.filter(role=Role.ANNOTATOR).count(),
        "label_url": full_url(request, reverse("label", args=[project.slug])),
    }
    return render(request, "rounds/rounds.html", context)


@require_POST
@project_page(LEADS)
def change(request: ProjectRequest, pk: int) -> HttpResponse:
    round = get_object_or_404(request.project.rounds, pk=pk)
    if "overlap" in request.POST:
        actions.raise_overlap(round=round, overlap=whole_number(request.POST.get("overlap")), actor=request.user)
    else:
        actions.set_round_closed(round=round, closed="reopen" not in request.POST, actor=request.user)
    return redirect("rounds", request.project.slug)
