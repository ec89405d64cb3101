from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation.errors import Refusal, counted
from annotation.projects.access import LEADS, ProjectRequest, project_page
from annotation.web import refusals_as_messages, whole_number
from judges.extras import install_command
from judges.runs.views import LimitsForm
from judges.sealing import split_counts
from judges.tuning.actions import estimate_tuning, open_round_for, start_tuning, usual_cap
from judges.tuning.needs import METHODS, Material, lacks
from judges.versions.queries import criteria_of, criterion_of
from judges.versions.views import judge_page


class TuningForm(LimitsForm):
    method = forms.ChoiceField(choices=[(key, key) for key in METHODS], widget=forms.HiddenInput)
    writer = forms.CharField(label="Model that writes", required=False, max_length=200)
    embeddings = forms.CharField(
        label="Find the nearest by",
        required=False,
        max_length=200,
        widget=forms.TextInput({"placeholder": "shared words"}),
    )


@project_page(LEADS)
def tune(request: ProjectRequest, pk: int) -> HttpResponse:
    project, (judge, context) = request.project, judge_page(request, pk)
    try:
        criterion = criterion_of(judge, request.GET.get("criterion"))
        material = Material.of(project, criterion)
        estimates = [(method, estimate_tuning(judge, [material], method)) for method in METHODS.values()]
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect("judge", project.slug, pk)
    if request.method == "POST":
        with refusals_as_messages(request):
            limits = (form := TuningForm(request.POST)).limits()
            choices = {name: form.cleaned_data[name] for name in ("method", "writer", "embeddings")}
            run, _ = start_tuning(judge=judge, criteria=[criterion.key], limits=limits, actor=request.user, **choices)
            return redirect("run", project.slug, run.pk)
        return redirect(request.get_full_path())
    splits = split_counts(project, criterion)
    cards = [
        {
            "method": method,
            "estimate": estimate,
            "lacks": lacks(project, material, method),
            "install": install_command("optimisers") if method.uses_dspy else "",
            "form": TuningForm(
                auto_id=f"{method.key}-%s",
                initial={"method": method.key, "max_calls": usual_cap(estimate), "writer": judge.config["model"]},
            ),
        }
        for method, estimate in estimates
    ]
    context |= {"criteria": criteria_of(judge), "criterion": criterion, "cards": cards, "splits": splits}
    return render(request, "judges/tune.html", context)


@require_POST
@project_page(LEADS)
def open_round(request: ProjectRequest, pk: int) -> HttpResponse:
    judge, asked = get_object_or_404(request.project.judge_versions, pk=pk), request.POST
    with refusals_as_messages(request):
        size, where = whole_number(asked.get("size")), {name: asked.get(name, "") for name in ("criterion", "split")}
        opened = open_round_for(judge=judge, size=size, actor=request.user, **where)
        messages.success(request, f"Opened {opened.name}, with {counted(opened.size, 'item')}.")
        return redirect("round", request.project.slug, opened.pk)
    return redirect("judge", request.project.slug, pk)
