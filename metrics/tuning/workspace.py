"""Tuning by hand: the prompt beside the training items that the judge gets wrong."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from annotation.errors import Refusal
from annotation.items.presentation import present
from annotation.items.queries import shown_fields
from annotation.labels.viewing import view_labels
from annotation.models import CriterionVersion, Item
from annotation.projects.access import LEADS, ProjectRequest, project_page
from annotation.rubrics.merit import closeness
from annotation.web import Form, refusals_on, whole_number
from judges.llm.prompt import Prompter
from judges.models import JudgeVersion, Reading, Run
from judges.runs.actions import MOST_TRIED, start_trial, start_validation
from judges.runs.estimate import estimate_run
from judges.runs.views import progress_of
from judges.sealing import Labelled, labelled, split_counts
from judges.tuning.needs import MOST_FOR_TRAINING
from judges.versions.actions import save_judge
from judges.versions.forms import Text
from judges.versions.queries import criteria_of, criterion_of, llm_of
from judges.versions.resolving import draft
from judges.versions.schema import LlmSpec, check_judge
from judges.versions.views import judge_page
from metrics.loading import load_labels
from metrics.pages.query import explains_refusals
from metrics.stats.data import ABSENT, FAILED


class PromptForm(Form):
    advice = Text("Instructions for this criterion", "Say what your people do that the judge does not.", rows=9)
    instructions = Text("Instructions for all its criteria", rows=3)


@dataclass
class Case:
    known: Labelled
    before: int | None  # the judge's answer, or None for a failure
    after: Reading | None = None

    @property
    def was_right(self) -> bool:
        return self.before == self.known.level

    @property
    def outcome(self) -> str:
        if self.after is None:
            return "right" if self.was_right else "wrong"
        if self.after.level == self.known.level:
            return "right" if self.was_right else "fixed"
        return "broke" if self.was_right else "wrong"


@project_page(LEADS)
@explains_refusals
def improve(request: ProjectRequest, pk: int) -> HttpResponse:
    """`trial` names a rerun, which also holds the draft."""
    project, (judge, context) = request.project, judge_page(request, pk)
    spec, criterion, trial = llm_of(judge)[0], criterion_of(judge, request.GET.get("criterion")), None
    if number := whole_number(request.GET.get("trial")):
        trial = get_object_or_404(project.runs, pk=number, purpose=Run.Purpose.TRIAL, settings__judge__name=judge.name)
        if "HX-Request" in request.headers:
            response = render(request, "judges/_progress.html", progress_of(trial))
            return response if trial.is_running else HttpResponse(headers={"HX-Refresh": "true"})
        spec = found if isinstance(found := check_judge(trial.settings["judge"]), LlmSpec) else spec
    right, wrong = _cases(judge, criterion)
    tried = wrong[: MOST_TRIED // 2] + right[: MOST_TRIED // 2]
    form = PromptForm.of(
        request, initial={"instructions": spec.instructions, "advice": spec.lesson(criterion.key).instructions}
    )
    if form.is_valid():
        with refusals_on(form):
            return _act(request, judge, criterion, _edited(request, spec, criterion, form, tried), tried)
    if trial:
        readings = {reading.item_id: reading for reading in trial.readings.all()}
        for case in tried:
            case.after = readings.get(case.known.item.pk)
        context |= progress_of(trial)
    shown = _for_display(request, judge, criterion, tried)
    context |= {
        "form": form,
        "criteria": criteria_of(judge),
        "criterion": criterion,
        "counts": {
            x: sum(case.outcome == x and bool(case.after) for case in tried) for x in ("fixed", "broke", "wrong")
        },
        "right": len(right),
        "wrong": len(wrong),
        "tried": len(tried),
        "cases": shown,
        "examples": {example.item for example in spec.lesson(criterion.key).examples},
        "system": Prompter.of(project, spec, criterion, shown_fields(project)).system,
        "to_score": estimate_run(judge, Run.Scope.TRAIN),
        "splits": split_counts(project, criterion),
    }
    return render(request, "tuning/improve.html", context)


def _cases(judge: JudgeVersion, criterion: CriterionVersion) -> tuple[list[Case], list[Case]]:
    """Those that it gets right, and those that it gets wrong, the worst first."""
    [labels] = load_labels(judge.project, [criterion])
    cases = []
    for said in [each.labels for each in labels.judges if each.rater == judge.rater]:
        for known in labelled(judge.project, criterion, Item.Split.TRAIN, most=MOST_FOR_TRAINING):
            if (level := int(said[labels.items.ids.searchsorted(known.item.pk)])) != ABSENT:
                cases.append(Case(known, None if level == FAILED else labels.answer(level)))
    cases.sort(key=lambda case: closeness(criterion, case.before, case.known.level))
    return [case for case in cases if case.was_right], [case for case in cases if not case.was_right]


def _edited(
    request: ProjectRequest, spec: LlmSpec, criterion: CriterionVersion, form: PromptForm, cases: list[Case]
) -> Any:
    lesson, ticked, offered = (
        spec.lesson(criterion.key),
        request.POST.getlist("example"),
        request.POST.getlist("offered"),
    )
    kept = [example for example in lesson.examples if example.item in ticked or example.item not in offered]
    new = set(ticked) - {example.item for example in kept}
    examples = kept + [case.known.as_example(criterion) for case in cases if case.known.item.key in new]
    edited = spec.taught(lesson.model_copy(update={"instructions": form.cleaned_data["advice"], "examples": examples}))
    return check_judge(edited.model_dump() | {"instructions": form.cleaned_data["instructions"]})


def _act(
    request: ProjectRequest, judge: JudgeVersion, on: CriterionVersion, spec: LlmSpec, cases: list[Case]
) -> HttpResponse:
    project, actor = request.project, request.user
    if "save" not in request.POST:
        keys = [case.known.item.key for case in cases]
        run = start_trial(
            project=project, spec=spec, draft=draft(project, spec), criterion=on.key, items=keys, actor=actor
        )
        return redirect(
            reverse("judge-improve", args=[project.slug, judge.pk], query={"criterion": on.key, "trial": run.pk})
        )
    if draft(project, spec).config == judge.config:
        raise Refusal("Nothing has changed.")
    saved = save_judge(project=project, spec=spec, actor=actor, parent=judge)
    messages.success(request, f"Saved {saved.name}, version {saved.number}.")
    with suppress(Refusal):  # With no validation items there is nothing to compare on, as the history says.
        return redirect("run", project.slug, start_validation(judge=saved, actor=actor)[0].pk)
    return redirect("judge-history", project.slug, saved.pk)


def _for_display(
    request: ProjectRequest, judge: JudgeVersion, on: CriterionVersion, cases: list[Case]
) -> list[dict[str, Any]]:
    order = ["broke", "wrong", "fixed"]
    cases = sorted((case for case in cases if case.outcome in order), key=lambda case: order.index(case.outcome))
    items, fields = [case.known.item.pk for case in cases], shown_fields(request.project)
    cells = view_labels(project=request.project, items=items, viewer=request.user, with_judges=True)
    return [
        {
            "case": case,
            "parts": (parts := present(case.known.item, fields, pair=on.compare)),
            "is_cut": any(part.excerpt != part.text for part in parts),
            "answer": on.in_words(case.known.level),
            "said": next((x for x in cell if x.rater == judge.rater and x.level == case.before), None),
            "now": case.after and ("Failed" if case.after.level is None else on.in_words(case.after.level)),
        }
        for case in cases
        for cell in [cells[case.known.item.pk, on.pool]]
    ]
