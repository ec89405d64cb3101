from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from annotation.models import CriterionVersion, Role
from annotation.projects.access import LEADS, MEMBERS, READERS, ProjectRequest, project_page
from annotation.rounds.opening import open_relabelling, outdated_criteria
from annotation.rubrics.advice import advise
from annotation.rubrics.changes import compare_rubrics
from annotation.rubrics.queries import current_criteria, rubric_at
from annotation.rubrics.schema import as_yaml
from annotation.web import refusals_as_messages


@project_page(MEMBERS)
def rubric(request: ProjectRequest) -> HttpResponse:
    project, is_lead = request.project, request.role == Role.LEAD
    context = {
        "criteria": current_criteria(project),
        "advice": advise(rubric_at(project)) if is_lead else [],
        "outdated": outdated_criteria(project) if is_lead else {},
    }
    return render(request, "rubrics/rubric.html", context)


@project_page(READERS)
def versions(request: ProjectRequest) -> HttpResponse:
    project = request.project
    saved = project.rubric_versions.select_related("author").order_by("-number")
    page = Paginator(saved, 10).get_page(request.GET.get("page"))
    made = CriterionVersion.objects.filter(criterion__project=project).select_related("criterion")
    kept = {(version.since, version.key) for version in made if version.pool != version.pk}
    entries = []
    for version in page:
        before = rubric_at(project, version.number - 1) if version.number > 1 else None
        diff = compare_rubrics(before, rubric_at(project, version.number))
        entries.append((version, diff, [(change, (version.number, change.key) in kept) for change in diff.criteria]))
    return render(request, "rubrics/versions.html", {"page": page, "entries": entries})


@project_page(READERS)
def download(request: ProjectRequest, number: int) -> HttpResponse:
    version = get_object_or_404(request.project.rubric_versions, number=number)
    name = content_disposition_header(True, f"{request.project.slug}-rubric-{number}.yaml")
    text = as_yaml(rubric_at(request.project, version.number).as_document())
    return HttpResponse(text, "application/yaml; charset=utf-8", headers={"Content-Disposition": name})


@require_POST
@project_page(LEADS)
def relabel(request: ProjectRequest) -> HttpResponse:
    with refusals_as_messages(request):
        opened = open_relabelling(project=request.project, actor=request.user)
        messages.success(request, f"{opened.name} is open.")
        return redirect("round", request.project.slug, opened.pk)
    return redirect("rubric", request.project.slug)
