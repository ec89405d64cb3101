from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Sum
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation.errors import Refusal
from annotation.jobs.queue import is_attended
from annotation.labels.viewing import note_seen
from annotation.models import Annotation
from annotation.projects.access import LEADS, READERS, ProjectRequest, project_page
from annotation.web import Form, refusals_as_messages
from judges.models import Call, JudgeVersion, Run
from judges.runs.actions import Limits, end_run, job_of, resume_run, start_run, start_validation
from judges.tuning.actions import score_on_test


class LimitsForm(Form):
    budget = forms.FloatField(
        label="Budget, $", required=False, min_value=0, max_value=10**9, widget=forms.NumberInput({"step": "any"})
    )
    max_calls = forms.IntegerField(label="Cap on calls", required=False, min_value=1, max_value=10**9)

    def limits(self) -> Limits:
        if not self.is_valid():
            name, errors = next(iter(self.errors.items()))
            raise Refusal(f"{self[name].label}: {errors[0]}")
        return Limits(self.cleaned_data["budget"], self.cleaned_data["max_calls"])


@require_POST
@project_page(LEADS)
def start(request: ProjectRequest, pk: int) -> HttpResponse:
    judge, scope = get_object_or_404(request.project.judge_versions, pk=pk), request.POST.get("scope", Run.Scope.ALL)
    with refusals_as_messages(request):
        if scope == Run.Purpose.VALIDATION:
            started: Any = start_validation(judge=judge, actor=request.user)
        elif "look" in request.POST:
            if not (started := score_on_test(judge=judge, actor=request.user)):
                return redirect("judge-history", request.project.slug, pk)
        elif scope in Run.Scope.values:
            limits, again = LimitsForm(request.POST).limits(), "retry_failed" in request.POST
            started = start_run(judge=judge, actor=request.user, scope=scope, retry_failed=again, limits=limits)
        else:
            raise Refusal("Choose which items to score.")
        if started:
            return redirect("run", request.project.slug, started[0].pk)
        messages.info(request, f"{judge.name} has already been through these items.")
    return redirect("judge", request.project.slug, pk)


@require_POST
@project_page(LEADS)
def change(request: ProjectRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(request.project.runs, pk=pk)
    with refusals_as_messages(request):
        if "resume" in request.POST:
            resume_run(run=shown, limits=LimitsForm(request.POST).limits(), actor=request.user)
        else:
            end_run(shown, why=f"Stopped by {request.user}.")
    return redirect("run", request.project.slug, pk)


def progress_of(run: Run) -> dict[str, Any]:
    """What `judges/_progress.html` needs."""
    form = LimitsForm(initial={"budget": run.budget, "max_calls": run.max_calls})
    return {"run": run, "no_worker": run.is_running and not is_attended(*job_of(run)), "limits": form}


@project_page(READERS)
def run(request: ProjectRequest, pk: int) -> HttpResponse:
    """While the run goes on, the page asks for its progress every second."""
    shown = get_object_or_404(request.project.runs.select_related("judge"), pk=pk)
    context = progress_of(shown) | {"section": "judges"}
    if "HX-Request" in request.headers:
        response = render(request, "judges/_progress.html", context)
        if not shown.is_running:
            response["HX-Refresh"] = "true"
        return response
    listing = request.GET.get("show", "labels") if shown.batch and shown.done else "calls"
    rows: Any = shown.calls.select_related("item").defer("request", "reply", "item__content")
    if listing in ("labels", "failures"):
        rows = Annotation.objects.filter(batch=shown.batch_id).select_related("item", "version").defer("item__content")
        rows = rows.filter(state=Annotation.State.FAILED) if listing == "failures" else rows
    context |= {
        "listing": listing,
        "page": Paginator(rows.order_by("pk"), 25).get_page(request.GET.get("page")),
        "tokens": shown.calls.aggregate(input=Sum("input_tokens"), output=Sum("output_tokens")),
        "made": JudgeVersion.objects.filter(made_by=shown).first(),
    }
    return render(request, "judges/run.html", context)


@project_page(LEADS)
def trial(request: ProjectRequest, pk: int) -> HttpResponse:
    """The part of the editor that waits for a trial on one item."""
    shown = get_object_or_404(request.project.runs, pk=pk, purpose=Run.Purpose.TRIAL)
    reading = shown.readings.first()
    if reading and shown.criterion:
        note_seen(request.user, [reading.item_id], of_judges=True)
    answer = (
        shown.criterion.in_words(reading.level) if reading and shown.criterion and reading.level is not None else ""
    )
    calls = reading.calls.defer("request", "reply") if reading else Call.objects.none()
    context = progress_of(shown) | {"trial": shown, "reading": reading, "answer": answer, "calls": calls}
    return render(request, "judges/_trial.html", context)
