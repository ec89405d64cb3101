"""The editor, with the exact prompt beside it and a trial on one item."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.errors import Refusal
from annotation.items.presentation import present
from annotation.items.queries import shown_fields
from annotation.projects.access import LEADS, ProjectRequest, project_page
from annotation.text import storable
from annotation.web import refusals_on
from judges.llm.cautions import cautions
from judges.llm.prompt import Prompter
from judges.runs.actions import start_trial
from judges.sealing import taught_items, teachable
from judges.versions.actions import note_lessons_seen, save_judge
from judges.versions.forms import FORMS, JudgeForm
from judges.versions.models import KIND_NAMES
from judges.versions.queries import criteria_of, latest_versions
from judges.versions.resolving import draft
from judges.versions.schema import LlmSpec

ABOUT = {
    "llm": "A model reads the rubric and the item, as your people do.",
    "checks": "Rules that an answer has to meet. An item passes if all of them hold. No model is called.",
    "similarity": "How near an answer is to a reference. Its first run fits the thresholds to people’s labels.",
    "cascade": "Judges in a chain. What none of them is sure of goes to people, in a review round.",
}


@project_page(LEADS)
def edit(request: ProjectRequest, pk: int | None = None) -> HttpResponse:
    """htmx posts the form here at each change, for the pane beside it."""
    project = request.project
    existing = None if pk is None else get_object_or_404(project.judge_versions, pk=pk)
    note_lessons_seen(request.user, [existing] if existing else [])
    kind = existing.kind if existing else request.GET.get("kind", "")
    form = FORMS.get(kind, FORMS["llm"]).of(request, project=project, existing=existing)
    if "HX-Request" in request.headers:
        form.fields["name"].required = False
        return render(request, "judges/_preview.html", _preview(request, form))
    if form.is_valid():
        with refusals_on(form):
            spec = form.spec()
            if not existing and spec.name in latest_versions(project):
                raise Refusal(f"A judge named {spec.name} already exists. Edit it, or choose another name.")
            saved = save_judge(project=project, spec=spec, actor=request.user, parent=existing)
            messages.success(request, f"Saved {saved.name}, version {saved.number}.")
            return redirect("judge", project.slug, saved.pk)
    context = {
        "form": form,
        "existing": existing,
        "kinds": [(kind, KIND_NAMES[kind]) for kind in ABOUT],
        "about": ABOUT[form.kind],
        "compared": any(version.criterion.first_compared_at for version in form.versions),
        "sample": teachable(project).order_by("pk").first(),
    }
    return render(request, "judges/edit.html", context)


def _preview(request: ProjectRequest, form: JudgeForm) -> dict[str, Any]:
    project, key, found = request.project, storable(request.POST.get("item", "")).strip(), dict[str, Any]()
    if "model" in form.fields and "try" not in request.POST:
        form.fields["model"].required = False
    if not form.is_valid():
        return {"missing": [form[name].label for name in form.errors]}
    try:
        if named := form.cleaned_data.get("model"):
            found["cautions"] = cautions(project, named) if form.kind == "llm" else []
        elif "model" in form.fields:
            form.cleaned_data["model"] = "unnamed"
        spec = form.spec()
        judge, fields = draft(project, spec), shown_fields(project)
        criteria = criteria_of(judge)
        criterion = next((x for x in criteria if x.key == request.POST.get("on")), criteria[0])
        if not key:
            raise Refusal("Give the id of an item that is not a test item.")
        item = taught_items(project, [key])[key]
        if isinstance(spec, LlmSpec):
            found["prompt"] = Prompter.of(project, spec, criterion, fields).prompt(item)
            found["remembers"] = bool(spec.lesson(criterion.key).memory)
        found |= {"criterion": criterion, "parts": present(item, fields)}
        if "try" in request.POST:
            found["trial"] = start_trial(
                project=project, spec=spec, draft=judge, criterion=criterion.key, items=[key], actor=request.user
            )
    except Refusal as refusal:
        found["refusal"] = refusal
    return found
