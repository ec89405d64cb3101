"""The rubric editor. It keeps no state: each request brings the whole rubric, as inputs or as YAML."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotation.errors import Refusal
from annotation.files.documents import LIMIT_MB, read_document
from annotation.files.source import Source
from annotation.items.queries import items_with_text, shown_fields
from annotation.labelling.form import questions
from annotation.labelling.sheet import Sheet
from annotation.models import CriterionVersion, Project
from annotation.projects.access import LEADS, ProjectRequest, project_page
from annotation.rubrics.actions import needs_decision, set_rubric, version_of
from annotation.rubrics.advice import advise, pair_notes
from annotation.rubrics.changes import compare_rubrics
from annotation.rubrics.editing import Draft, as_document, check_draft, read_draft, rearrange
from annotation.rubrics.queries import rubric_at
from annotation.rubrics.schema import Rubric, as_yaml
from annotation.rubrics.starters import starters
from annotation.web import uploaded, whole_number

MOST_LEVELS_AS_INPUTS = 500  # A larger rubric is edited as YAML.


@project_page(LEADS)
def edit(request: ProjectRequest) -> HttpResponse:
    """`do` names the button that was pressed, and then the part of the rubric that it is for."""
    if request.method != "POST":
        return _editor(request, rubric_at(request.project))
    verb, _, target = request.POST.get("do", "").partition(" ")
    if verb == "starter" and target in starters():
        return _editor(request, starters()[target])
    typed = request.POST["yaml"] if "yaml" in request.POST else read_draft(request.POST)
    focus = "" if isinstance(typed, str) else rearrange(typed, verb, target)
    if verb == "yaml" and not isinstance(typed, str):
        typed = as_yaml(as_document(typed))
    try:
        file = uploaded(request.FILES.get("file"), limit_mb=LIMIT_MB)
        rubric = _read(file or typed)
    except Refusal as refusal:
        context = {"error": str(refusal), "focus": focus}
    else:
        if verb in ("review", "save"):
            return _review(request, rubric, save=verb == "save")
        if verb == "form" or file:
            return _editor(request, rubric)
        context = _preview(request.project, rubric) | {"focus": focus}
    if verb == "preview":
        return render(request, "rubrics/_preview_update.html", context)
    return _page(request, typed, context)


def _read(typed: Source | str | Draft) -> Rubric:
    if isinstance(typed, dict):
        return check_draft(typed)
    if isinstance(typed, str) and len(typed) > LIMIT_MB * 1_000_000:
        raise Refusal(f"The rubric is over the limit of {LIMIT_MB} MB.")
    return read_document(Source("Rubric", typed) if isinstance(typed, str) else typed, Rubric)


def _editor(request: ProjectRequest, rubric: Rubric) -> HttpResponse:
    parts = sum(1 + len(level.examples) for criterion in rubric.criteria for level in criterion.levels)
    typed = as_yaml(rubric.as_document()) if parts > MOST_LEVELS_AS_INPUTS else rubric.model_dump()
    return _page(request, typed, _preview(request.project, rubric))


def _page(request: ProjectRequest, typed: str | Draft, context: dict[str, Any]) -> HttpResponse:
    project = request.project
    context |= {
        "yaml" if isinstance(typed, str) else "draft": typed,
        "based_on": whole_number(request.POST.get("based_on")) or project.rubric,
        "saved_keys": set(project.criteria.values_list("key", flat=True)),
        "scales": CriterionVersion.Scale.choices,
        "fields": shown_fields(project),
        "starters": starters(),
    }
    return render(request, "rubrics/edit.html", context)


def _preview(project: Project, rubric: Rubric) -> dict[str, Any]:
    versions = [version_of(spec) for spec in rubric.criteria]
    for number, version in enumerate(versions, 1):
        version.pk = number
    sheet, sample = Sheet(versions), items_with_text(project).first()
    return {
        "advice": advise(rubric) + pair_notes(rubric),
        "guidelines": rubric.guidelines,
        "questions": questions(sheet, {}),
        "parts": sheet.parts(sample, shown_fields(project)) if sample else [],
    }


def _review(request: ProjectRequest, rubric: Rubric, *, save: bool) -> HttpResponse:
    """Show what changes, and ask whether the meaning does. A rubric that nobody has used is saved at once."""
    project, sent, error = request.project, request.POST, ""
    diff = compare_rubrics(rubric_at(project), rubric)
    asked = needs_decision(project, diff.criteria)
    said = {change.key: sent.get(f"meaning-{change.key}") for change in asked}
    based_on = whole_number(sent.get("based_on")) or project.rubric
    if save or not (project.batches.exists() or asked) or rubric == rubric_at(project):
        try:
            same = {key: word == "same" for key, word in said.items() if word in ("same", "changed")}
            saved = set_rubric(
                project=project,
                rubric=rubric,
                actor=request.user,
                same_meaning=same,
                based_on=based_on,
                note=sent.get("note", "")[:2000].strip(),
            )
        except Refusal as refusal:
            project.refresh_from_db()
            error = str(refusal)
        else:
            messages.success(request, f"Saved version {saved.number}." if saved else "Nothing has changed.")
            return redirect("rubric", project.slug)
    context = {
        "diff": diff,
        "changes": [(change, change in asked, said.get(change.key)) for change in diff.criteria],
        "yaml": as_yaml(rubric.as_document()),
        "error": error,
        "overtaken": based_on != project.rubric,
    }
    return render(request, "rubrics/review.html", context)
