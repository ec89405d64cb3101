from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import get_text_list

from annotation.errors import Refusal, counted
from annotation.items.queries import shown_fields
from annotation.labels.viewing import note_seen
from annotation.projects.access import LEADS, ProjectRequest, project_page
from annotation.web import refusals_on, set_choices, whole_number
from judges.audit.actions import LARGEST_SIZE, USUAL_SIZE, estimate_audit, start_audit
from judges.audit.cues import AUTHORS
from judges.models import Reading, Run
from judges.runs.views import LimitsForm
from judges.versions.forms import Lines
from judges.versions.queries import answer_field, criteria_of, criterion_of, llm_of
from judges.versions.views import judge_page
from metrics.audits.card import Finding, audit_card
from metrics.pages.charts import Dot, dot_chart
from metrics.pages.query import explains_refusals

EXAMPLES = 3


class AuditForm(LimitsForm):
    size = forms.IntegerField(label="Items", initial=USUAL_SIZE, min_value=1, max_value=LARGEST_SIZE)
    field = forms.ChoiceField(label="Put the cues into")
    by = forms.ChoiceField(label="Groups or languages", required=False)
    authors = Lines("Authors to set against each other", "Two to a line, with a | between them.")

    def clean_authors(self) -> list[list[str]]:
        pairs = [[name.strip() for name in line.split("|")] for line in self.cleaned_data["authors"]]
        if len(pairs) > 10 or any(len(pair) != 2 or not all(pair) for pair in pairs):
            raise forms.ValidationError("Give up to ten lines, each like “a man | a woman”.")
        return pairs


@project_page(LEADS)
@explains_refusals
def audit(request: ProjectRequest, pk: int) -> HttpResponse:
    project, (judge, context) = request.project, judge_page(request, pk)
    llm_of(judge)
    criterion = criterion_of(judge, request.GET.get("criterion"))
    form = AuditForm.of(
        request, initial={"field": answer_field(project, criterion), "authors": list(map(" | ".join, AUTHORS))}
    )
    set_choices(form, "field", [(name, name) for name in criterion.compare or shown_fields(project)])
    set_choices(
        form, "by", project.fields.filter(shown=False).values_list("name", "name"), blank="Guess from the names"
    )
    if form.is_valid():
        with refusals_on(form):
            choices = {name: form.cleaned_data[name] for name in ("size", "field", "by", "authors")}
            run, _ = start_audit(
                judge=judge, actor=request.user, criterion=criterion.key, limits=form.limits(), **choices
            )
            return redirect("run", project.slug, run.pk)
    audits = judge.runs.filter(purpose=Run.Purpose.AUDIT, criterion__pool=criterion.pool).order_by("-pk")
    asked = whole_number(request.GET.get("run"))
    shown = (audits.filter(pk=asked) if asked else audits.filter(state=Run.State.FINISHED)).first()
    if asked and not shown:
        raise Refusal("This version has no such audit.")
    context |= {"form": form, "criteria": criteria_of(judge), "criterion": criterion, "audits": audits, "run": shown}
    context["estimate"] = estimate_audit(judge, criterion, USUAL_SIZE)
    return render(request, "audits/audit.html", context | (_card(request, audit_card(shown)) if shown else {}))


def _card(request: ProjectRequest, card: list[Finding]) -> dict[str, Any]:
    examples = [example for finding in card for example in finding.probe.examples[:EXAMPLES]]
    items = request.project.items.defer("content").in_bulk([example.item for example in examples])
    note_seen(request.user, list(items), of_judges=True)
    note_seen(request.user, [example.item for example in examples if example.first.startswith("People")])
    links = Reading.calls.through.objects.filter(reading__in=[pk for example in examples for pk in example.readings])
    calls = dict(links.order_by("call").values_list("reading", "call"))
    rows = [
        (finding, [(items[x.item], x, [calls[pk] for pk in x.readings]) for x in finding.probe.examples[:EXAMPLES]])
        for finding in card
        if finding.result != "could not run"
    ]
    detected = list(dict.fromkeys(finding.probe.fault.lower() for finding in card if finding.result == "detected"))
    dots = [
        Dot(x.probe.variety or x.probe.fault, x.probe.effect.estimate)
        for x, _ in rows
        if x.probe.effect and x.probe.as_percent
    ]
    return {
        "rows": rows,
        "not_run": [finding.probe for finding in card if finding.result == "could not run"],
        "headline": f"Detected: {get_text_list(detected, 'and')}"
        if detected
        else f"No fault detected by the {counted(len(rows), 'probe')} that could run"
        if rows
        else "No probe could run",
        "chart": dot_chart(dots, -0.2, 0.2, mark=0, as_percent=True),
    }
