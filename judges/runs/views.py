import json

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Sum
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation.jobs.queue import is_attended
from annotation.labels.viewing import view_judges_label
from annotation.models import Annotation
from annotation.projects.access import LEADS, READERS, ProjectRequest, project_page
from annotation.text import storable
from annotation.web import refusals_as_messages
from judges.models import Run
from judges.runs.actions import HANDLER, end_run, start_run


@require_POST
@project_page(LEADS)
def start(request: ProjectRequest, pk: int) -> HttpResponse:
    judge = get_object_or_404(request.project.judge_versions, pk=pk)
    with refusals_as_messages(request):
        if started := start_run(judge=judge, actor=request.user, retry_failed="retry_failed" in request.POST):
            return redirect("run", request.project.slug, started[0].pk)
        messages.info(request, f"{judge.name} has already been through every item.")
    return redirect("judge", request.project.slug, pk)


@require_POST
@project_page(LEADS)
def stop(request: ProjectRequest, pk: int) -> HttpResponse:
    end_run(get_object_or_404(Run, pk=pk, judge__project=request.project), why=f"Stopped by {request.user}.")
    return redirect("run", request.project.slug, pk)


@project_page(READERS)
def run(request: ProjectRequest, pk: int) -> HttpResponse:
    """While the run goes on, the page asks for its progress every second."""
    shown = get_object_or_404(Run.objects.select_related("judge"), pk=pk, judge__project=request.project)
    context = {"run": shown, "no_worker": shown.is_running and not is_attended(HANDLER, shown.judge_id)}
    if "HX-Request" in request.headers:
        response = render(request, "judges/_progress.html", context)
        if not shown.is_running:
            response["HX-Refresh"] = "true"
        return response
    calls = shown.calls.select_related("annotation__item", "annotation__version").defer("request", "reply")
    only_failed = "failed" in request.GET
    calls = calls.filter(annotation__state=Annotation.State.FAILED) if only_failed else calls
    listing = {
        "page": Paginator(calls.order_by("pk"), 25).get_page(request.GET.get("page")),
        "only_failed": only_failed,
        "tokens": shown.calls.aggregate(input=Sum("input_tokens"), output=Sum("output_tokens")),
    }
    return render(request, "judges/run.html", context | listing)


@project_page(LEADS)
def calls(request: ProjectRequest, pk: int) -> HttpResponse:
    """What was sent for one of a judge's labels, and what came back."""
    label = view_judges_label(project=request.project, pk=pk, viewer=request.user)
    made = [(call, _indented(call.request), _indented(call.reply)) for call in label.calls.order_by("pk")]
    return render(request, "judges/calls.html", {"label": label, "calls": made})


def _indented(text: str) -> str:
    try:
        return storable(json.dumps(json.loads(text), ensure_ascii=False, indent=2))
    except (ValueError, RecursionError):
        return text
