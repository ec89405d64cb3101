from zoneinfo import available_timezones

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify

from annotation.files.documents import LIMIT_MB, read_document
from annotation.files.source import Source
from annotation.models import Annotation, Project
from annotation.projects import actions
from annotation.projects.access import (
    LEADS,
    ProjectRequest,
    SignedIn,
    may_create_projects,
    project_page,
    projects_of,
    require_creator,
)
from annotation.projects.deleting import delete_project
from annotation.rubrics.advice import advise, pair_notes
from annotation.rubrics.schema import Rubric
from annotation.rubrics.starters import NAMES, starters
from annotation.web import Form, refusals_on, uploaded


class ExpertiseForm(Form):
    expertise = forms.ChoiceField(
        label="Who are your raters?",
        choices=Project.Expertise.choices,
        help_text="A judge may trail your people by a handicap, ε, for being cheaper. Decide before you see results.",
    )


class PaceForm(Form):
    sitting_minutes = forms.IntegerField(
        label="Minutes in a sitting", min_value=0, max_value=600, help_text="Then a break is suggested. 0 for never."
    )
    daily_cap = forms.IntegerField(
        label="Answers a day, per person",
        min_value=0,
        max_value=100_000,
        help_text="Then no item is given. 0 for no cap.",
    )
    time_zone = forms.ChoiceField(
        label="The day begins at midnight in", choices=lambda: [(name, name) for name in sorted(available_timezones())]
    )


class ProjectForm(ExpertiseForm):
    name = forms.CharField(
        label="Project name",
        max_length=60,
        help_text="Such as Help desk, which is help-desk in addresses and commands.",
        widget=forms.TextInput({"autofocus": True}),
    )
    starter = forms.ChoiceField(choices=[(name, name) for name in NAMES], initial=NAMES[0], required=False)
    rubric = forms.CharField(
        label="Paste YAML",
        strip=False,
        required=False,
        max_length=LIMIT_MB * 1_000_000,
        widget=forms.Textarea({"class": "code", "rows": 12, "spellcheck": "false", "wrap": "off"}),
    )
    rubric_file = forms.FileField(label="Or upload a file", required=False)

    def read(self) -> Rubric:
        typed = self.cleaned_data
        source = uploaded(typed["rubric_file"], limit_mb=LIMIT_MB) or Source("Rubric", typed["rubric"])
        if typed["rubric_file"] or source.text.strip():
            return read_document(source, Rubric)
        return starters()[typed["starter"] or NAMES[0]].model_copy(update={"title": typed["name"]})


class DeletionForm(Form):
    typed_name = forms.CharField(widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "none"}))


def home(request: SignedIn) -> HttpResponse:
    context = {"projects": projects_of(request.user).order_by("-pk"), "may_create": may_create_projects(request.user)}
    return render(request, "projects/home.html", context)


def create(request: SignedIn) -> HttpResponse:
    require_creator(request.user)
    form = ProjectForm.of(request)
    if form.is_valid():
        with refusals_on(form):
            rubric, name, expertise = form.read(), form.cleaned_data["name"], form.cleaned_data["expertise"]
            project = actions.create_project(
                slug=slugify(name) or name, rubric=rubric, expertise=expertise, actor=request.user
            )
            for advice in advise(rubric) + pair_notes(rubric):
                messages.info(request, advice)
            return redirect("overview", project.slug)
    return render(request, "projects/create.html", {"form": form, "starters": starters()})


@project_page(LEADS)
def settings(request: ProjectRequest) -> HttpResponse:
    project = request.project
    form, pace = (
        kind(request.POST if kind.base_fields.keys() & request.POST.keys() else None, initial=vars(project))
        for kind in (ExpertiseForm, PaceForm)
    )
    if form.is_valid():
        actions.set_expertise(project=project, actor=request.user, **form.cleaned_data)
        messages.success(request, f"Verdicts use ε = {project.epsilon}.")
        return redirect("settings", project.slug)
    if pace.is_valid():
        actions.set_pace(project=project, actor=request.user, **pace.cleaned_data)
        messages.success(request, "Saved the pace of work.")
        return redirect("settings", project.slug)
    return render(request, "projects/settings.html", {"form": form, "pace": pace})


@project_page(LEADS)
def delete(request: ProjectRequest) -> HttpResponse:
    project, form = request.project, DeletionForm.of(request)
    form.fields["typed_name"].label = f"Type {project.slug} to confirm"
    if form.is_valid():
        with refusals_on(form):
            delete_project(project=project, actor=request.user, **form.cleaned_data)
            messages.success(request, f"Deleted the project {project.slug}.")
            return redirect("home")
    labels = Annotation.objects.filter(rater__in=project.raters.all(), replaced=False).count()
    return render(request, "projects/delete.html", {"form": form, "items": project.items.count(), "labels": labels})
