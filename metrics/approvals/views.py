from django.contrib import messages
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from annotation.projects.access import LEADS, ProjectRequest, project_page
from annotation.web import refusals_as_messages
from metrics.approvals.actions import approve, check_for_drift, export_judge, withdraw
from metrics.models import Approval


@require_POST
@project_page(LEADS)
def give(request: ProjectRequest, pk: int) -> HttpResponse:
    judge = get_object_or_404(request.project.judge_versions, pk=pk)
    with refusals_as_messages(request):
        given = approve(judge=judge, criterion=request.POST.get("criterion", ""), actor=request.user)
        messages.success(request, f"Approved version {judge.number} on {given.criterion.name}.")
    return redirect("judge-history", request.project.slug, pk)


@require_POST
@project_page(LEADS)
def change(request: ProjectRequest, pk: int) -> HttpResponse:
    approval = get_object_or_404(Approval, pk=pk, judge__project=request.project)
    with refusals_as_messages(request):
        if "check" in request.POST:
            return redirect("run", request.project.slug, check_for_drift(approval=approval, actor=request.user)[0].pk)
        if "withdraw" in request.POST:
            withdraw(approval=approval, actor=request.user)
    return redirect("judge-history", request.project.slug, approval.judge_id)


@project_page(LEADS)
def download(request: ProjectRequest, pk: int) -> HttpResponse:
    approval = get_object_or_404(Approval, pk=pk, judge__project=request.project, withdrawn=False)
    response = JsonResponse(export_judge(approval=approval, actor=request.user), json_dumps_params={"indent": 2})
    name = f"{approval.judge.name}-{approval.criterion.key}.json"
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response
