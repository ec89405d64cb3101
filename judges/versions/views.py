from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.errors import Refusal
from annotation.files.documents import check_document
from annotation.items.queries import items_with_text, shown_fields
from annotation.models import Rater
from annotation.projects.access import LEADS, READERS, ProjectRequest, project_page
from annotation.rubrics.queries import scored_criteria
from annotation.web import Form, refusals_on
from judges.llm.prompt import build_prompt
from judges.models import Connection, Run
from judges.runs.planning import calls_to_make
from judges.versions.actions import save_judge
from judges.versions.queries import criteria_of, latest_versions
from judges.versions.schema import JudgeSpec

DEFAULTS = {name: JudgeSpec.model_fields[name].default for name in ("replications", "concurrency", "max_tokens")}


class JudgeForm(Form):
    name = forms.CharField(max_length=60)
    connection = forms.ModelChoiceField(Connection.objects.order_by("name"), to_field_name="name", empty_label=None)
    model = forms.CharField(help_text="As the provider names it. A dated name keeps results repeatable.")
    criteria = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
    instructions = forms.CharField(
        required=False,
        help_text="Optional. The guidelines and anchors are sent anyway, as people see them.",
        widget=forms.Textarea({"rows": 4}),
    )
    replications = forms.IntegerField(label="Calls per label")
    concurrency = forms.IntegerField(label="Calls at once")
    max_tokens = forms.IntegerField(label="Output limit, in tokens")


@project_page(READERS)
def judges(request: ProjectRequest) -> HttpResponse:
    project = request.project
    context = {
        "judges": [(judge, judge.runs.order_by("pk").last()) for judge in latest_versions(project).values()],
        "imported": project.raters.filter(kind=Rater.Kind.JUDGE, imported=True).order_by("name"),
    }
    return render(request, "judges/judges.html", context)


@project_page(LEADS)
def edit(request: ProjectRequest, pk: int | None = None) -> HttpResponse:
    project, criteria = request.project, scored_criteria(request.project)
    existing = None if pk is None else get_object_or_404(project.judge_versions, pk=pk)
    initial = existing.spec.model_dump() if existing else DEFAULTS | {"criteria": [version.key for version in criteria]}
    form = JudgeForm.of(request, initial=initial)
    form.fields["criteria"].choices = [(version.key, version.name) for version in criteria]
    form.fields["name"].disabled = bool(existing)
    if form.is_valid():
        with refusals_on(form):
            typed = form.cleaned_data
            if not existing and typed["name"] in latest_versions(project):
                raise Refusal(f"A judge named {typed['name']} already exists. Edit it, or choose another name.")
            typed |= {
                "connection": typed["connection"].name,
                "instructions": typed["instructions"].replace("\r\n", "\n"),
            }
            saved = save_judge(project=project, spec=check_document(typed, JudgeSpec), actor=request.user)
            messages.success(request, f"Saved {saved.name}, version {saved.number}.")
            return redirect("judge", project.slug, saved.pk)
    context = {
        "form": form,
        "existing": existing,
        "compared": any(version.criterion.first_compared_at for version in criteria),
        "any_connection": Connection.objects.exists(),
    }
    return render(request, "judges/edit.html", context)


@project_page(READERS)
def judge(request: ProjectRequest, pk: int) -> HttpResponse:
    project = request.project
    shown = latest_versions(project)[get_object_or_404(project.judge_versions, pk=pk).name]
    runs = list(
        Run.objects.filter(judge__project=project, judge__name=shown.name).select_related("judge").order_by("-pk")
    )
    fields, sample = shown_fields(project), items_with_text(project).first()
    context = {
        "judge": shown,
        "runs": runs,
        "running": next((run for run in runs if run.judge == shown and run.is_running), None),
        "calls": calls_to_make(shown),
        "prompts": [
            (version, build_prompt(shown.spec.instructions, project.guidelines, version, sample, fields))
            for version in criteria_of(shown)
            if sample
        ],
    }
    return render(request, "judges/judge.html", context)
