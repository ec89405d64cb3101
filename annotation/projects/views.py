from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify

from annotation.models import Project
from annotation.projects import actions
from annotation.projects.access import LEADS, ProjectRequest, SignedIn, may_create_projects, project_page, projects_of
from annotation.rubrics.views import RubricForm
from annotation.web import Form, refusals_on


class ExpertiseForm(Form):
    expertise = forms.ChoiceField(
        label="Who are your raters?",
        choices=Project.Expertise.choices,
        help_text="The costlier the people, the more slack (ε) a judge gets. Decide this before you see any result.",
    )


class ProjectForm(RubricForm, ExpertiseForm):
    field_order = ["name", "expertise"]
    name = forms.CharField(
        label="Short name",
        max_length=60,
        help_text="Used in addresses and commands, such as help-desk.",
        widget=forms.TextInput({"autofocus": True}),
    )


def home(request: SignedIn) -> HttpResponse:
    context = {"projects": projects_of(request.user).order_by("-pk"), "may_create": may_create_projects(request.user)}
    return render(request, "projects/home.html", context)


def create(request: SignedIn) -> HttpResponse:
    if not may_create_projects(request.user):
        raise PermissionDenied("Administrators and leads can create projects.")
    form = ProjectForm.of(request)
    if form.is_valid():
        with refusals_on(form):
            rubric, name, expertise = form.read(), form.cleaned_data["name"], form.cleaned_data["expertise"]
            project = actions.create_project(
                slug=slugify(name) or name, rubric=rubric, expertise=expertise, actor=request.user
            )
            for advice in rubric.advice():
                messages.info(request, advice)
            return redirect("overview", project.slug)
    return render(request, "projects/create.html", {"form": form})


@project_page(LEADS)
def settings(request: ProjectRequest) -> HttpResponse:
    project = request.project
    form = ExpertiseForm.of(request, initial={"expertise": project.expertise})
    if form.is_valid():
        actions.set_expertise(project=project, actor=request.user, **form.cleaned_data)
        messages.success(request, f"Verdicts use ε = {project.epsilon}.")
        return redirect("settings", project.slug)
    events = Paginator(project.events.select_related("actor").order_by("-pk"), 30).get_page(request.GET.get("page"))
    return render(request, "projects/settings.html", {"form": form, "page": events})
