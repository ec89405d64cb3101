from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation.errors import Refusal
from annotation.items.queries import shown_fields
from annotation.models import Rater, Role
from annotation.projects.access import LEADS, READERS, ProjectRequest, project_page
from annotation.web import refusals_as_messages, whole_number
from judges.llm.cautions import cautions
from judges.llm.prompt import Prompter
from judges.methods.thresholds import Fit
from judges.models import JudgeVersion, Run
from judges.runs.estimate import estimate_run
from judges.runs.planning import items_in
from judges.runs.views import LimitsForm
from judges.sealing import teachable
from judges.tuning.actions import forget_example, remove_guideline
from judges.versions.actions import note_lessons_seen, renew
from judges.versions.insides import stage_counts, threshold_chart
from judges.versions.queries import criteria_of, latest_versions, stages_of
from judges.versions.schema import LlmSpec


def judge_page(request: ProjectRequest, pk: int) -> tuple[JudgeVersion, dict[str, Any]]:
    """The version, and what `judges/base.html` needs."""
    judge = get_object_or_404(request.project.judge_versions.select_related("connection"), pk=pk)
    note_lessons_seen(request.user, [judge])
    return judge, {"judge": judge, "latest": latest_versions(request.project)[judge.name], "section": "judges"}


@project_page(READERS)
def judges(request: ProjectRequest) -> HttpResponse:
    project = request.project
    last = project.runs.filter(purpose=Run.Purpose.LABELS).order_by("-pk")
    context = {
        "judges": [(judge, last.filter(judge=judge).first()) for judge in latest_versions(project).values()],
        "imported": project.raters.filter(kind=Rater.Kind.JUDGE, imported=True).order_by("name"),
    }
    return render(request, "judges/judges.html", context)


@project_page(READERS)
def judge(request: ProjectRequest, pk: int) -> HttpResponse:
    project, (shown, context) = request.project, judge_page(request, pk)
    runs = project.runs.filter(judge__name=shown.name).exclude(purpose=Run.Purpose.TRIAL).select_related("judge")
    called = [each for each in [shown, *stages_of(shown)] if each.connection]
    context |= {
        "runs": runs.order_by("-pk")[:20],
        "running": runs.filter(judge=shown, purpose=Run.Purpose.LABELS, state=Run.State.RUNNING).first(),
        "has_items": items_in(project, Run.Scope.ALL).exists(),
        "called": sorted({each.connection.base_url for each in called if each.connection}),
        "form": LimitsForm(),
    }
    if request.role == Role.LEAD:  # A caution names the systems, which are metadata.
        context["cautions"] = [
            x for each in called if each.kind == "llm" for x in cautions(project, each.config["model"])
        ]
    try:
        to_all = estimate_run(shown, Run.Scope.ALL)
        context["choices"] = choices = [(Run.Scope.ALL, *to_all)] if to_all[0] else []
        if choices and 0 < (fewer := estimate_run(shown, Run.Scope.LABELLED))[0] < to_all[0]:
            choices.append((Run.Scope.LABELLED, *fewer))
        context |= _insides(shown)
    except Refusal as refusal:
        context["refusal"] = refusal
    return render(request, "judges/judge.html", context)


def _insides(judge: JudgeVersion) -> dict[str, Any]:
    project, spec, criteria = judge.project, judge.spec, criteria_of(judge)
    if isinstance(spec, LlmSpec):
        fields, sample = shown_fields(project), teachable(project).order_by("pk").first()
        prompts = [(x, Prompter.of(project, spec, x, fields).prompt(sample)) for x in criteria if sample]
        taught = dict(
            project.items.filter(key__in={key for x in spec.lessons for key in x.items}).values_list("key", "pk")
        )
        lessons = [
            (version, lesson, [(x.text, [(key, taught[key]) for key in x.items]) for x in lesson.guidelines])
            for version in criteria
            if not (lesson := spec.lesson(version.key)).is_empty
        ]
        return {"prompts": prompts, "lessons": lessons}
    if judge.kind == "cascade" and criteria:
        return {"stages": stage_counts(judge, criteria[0])}
    if judge.fit and judge.fitted_on:
        return {"thresholds": threshold_chart(Fit(**judge.fit), judge.fitted_on)}
    return {}


@require_POST
@project_page(LEADS)
def change(request: ProjectRequest, pk: int) -> HttpResponse:
    """The changes that take one click. Each makes a new version."""
    made = shown = get_object_or_404(request.project.judge_versions, pk=pk)
    asked, actor = request.POST, request.user
    with refusals_as_messages(request):
        if "guideline" in asked:
            place = whole_number(asked["guideline"])
            made = remove_guideline(judge=shown, criterion=asked.get("criterion", ""), place=place, actor=actor)
        elif "example" in asked:
            made = forget_example(
                judge=shown, criterion=asked.get("criterion", ""), item=str(asked["example"]), actor=actor
            )
        elif "renew" in asked:
            made = renew(shown, actor, afresh=asked["renew"] == "afresh")
        if made != shown:
            messages.success(request, f"Saved {made.name}, version {made.number}.")
    return redirect("judge", request.project.slug, made.pk)
