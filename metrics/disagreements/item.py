"""An item's page: all that was said and decided on it, and the form for a ruling."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.errors import Refusal
from annotation.items.presentation import present
from annotation.items.queries import shown_fields
from annotation.labelling.form import read_choice
from annotation.labels.exported import has_seen_judges
from annotation.labels.viewing import note_seen, sealed, view_labels
from annotation.models import Annotation, CriterionVersion, Item, Rater, Role, Ruling
from annotation.projects.access import LEADS, READERS, ProjectRequest, project_page, require
from annotation.rounds.actions import resolve_flags
from annotation.rubrics.actions import add_example
from annotation.rubrics.levels import digit_keys
from annotation.rubrics.queries import current_criteria, scored_criteria
from annotation.rulings.actions import last_ruling, record_ruling, reopen_ruling, set_gold
from annotation.web import Form, refusals_as_messages, refusals_on, whole_number
from metrics.disagreements.views import in_reading_order, next_in_queue
from metrics.pages.query import explains_refusals

NO_SINGLE_ANSWER = "open"
CAUSE_KEYS = "ulpd"


class RulingForm(Form):
    cause = forms.ChoiceField(required=False, choices=Ruling.Cause.choices)
    reason = forms.CharField(required=False, max_length=10_000)
    gold = forms.BooleanField(required=False)
    replaces = forms.IntegerField(required=False)


@dataclass(frozen=True)
class Happening:
    at: datetime
    kind: str
    what: Any


@project_page(READERS)
@explains_refusals
def item(request: ProjectRequest, pk: int) -> HttpResponse:
    """`on` names the criterion in view. The rest of the query string carries the queue's filters."""
    shown, criteria = get_object_or_404(request.project.items, pk=pk), scored_criteria(request.project)
    version = next((x for x in criteria if x.key == request.GET.get("on")), criteria[0])
    form = RulingForm.of(request)
    if request.method == "POST":
        require(request, LEADS)
        if "do" in request.POST:
            with refusals_as_messages(request):
                messages.success(request, _act(request, shown, version))
        elif form.is_valid():
            with refusals_on(form):
                _rule(request, shown, version, form)
        if "do" in request.POST or not form.errors:
            onwards = "next" in request.POST or (request.POST.get("do") == "resolve" and "flagged" in request.GET)
            return redirect(next_in_queue(request, (pk, version.pool)) if onwards else request.get_full_path())
    context = _said(request, shown, version) | {"form": form, "criteria": criteria}
    return render(request, "disagreements/item.html", context)


def _rule(request: ProjectRequest, shown: Item, version: CriterionVersion, form: RulingForm) -> None:
    choices = request.POST.getlist("level")
    if whole_number(request.POST.get("pool")) not in (0, version.pool):
        raise Refusal(
            f"The meaning of {version.name} has changed while you were reading. Check your ruling against it."
        )
    level = None if choices == [NO_SINGLE_ANSWER] else read_choice(version, choices)
    if level is None and choices != [NO_SINGLE_ANSWER]:
        raise Refusal("Pick a level, or No single answer.")
    said = shown.annotations.filter(version__pool=version.pool, rater__kind=Rater.Kind.HUMAN, replaced=False)
    if not form.cleaned_data["cause"] and said.values("level").distinct().count() > 1:
        raise Refusal("Say why they differed. The causes show what the next rubric version has to fix.")
    ruling = record_ruling(item=shown, version=version, level=level, actor=request.user, **form.cleaned_data)
    if "flagged" in request.GET:
        resolve_flags(item=shown, up_to=whole_number(request.POST.get("last_flag")), actor=request.user)
    messages.success(request, f"Ruled “{ruling.answer}” on {version.name} for {shown.key}.")


def _act(request: ProjectRequest, shown: Item, version: CriterionVersion) -> str:
    verb, actor, in_view = request.POST["do"], request.user, whole_number(request.POST.get("replaces"))
    if verb == "resolve":
        resolve_flags(item=shown, up_to=whole_number(request.POST.get("last_flag")), actor=actor)
        return f"Marked the flags on {shown.key} as dealt with."
    if verb == "reopen":
        reopen_ruling(item=shown, version=version, actor=actor, replaces=in_view)
        return "Reopened. The ruling stays on record."
    ruling = get_object_or_404(shown.rulings, pk=in_view)
    if verb == "example":
        add_example(ruling=ruling, actor=actor)
        return f"Added to the examples of “{ruling.answer}”, in a new version of the rubric."
    set_gold(ruling=ruling, gold=verb == "gold", actor=actor)
    return "Promoted to the gold set." if verb == "gold" else "Taken out of the gold set."


def _said(request: ProjectRequest, shown: Item, version: CriterionVersion) -> dict[str, Any]:
    project, with_judges = request.project, "judges" in request.GET
    cells = view_labels(project=project, items=[shown.pk], viewer=request.user, with_judges=with_judges, which=Q())
    rulings, flags = list(shown.rulings.select_related("author", "version")), shown.flags.select_related("seat__rater")
    if any(ruling.author != request.user for ruling in rulings):
        note_seen(request.user, [shown.pk])
    last = last_ruling(shown.pk, version)
    metadata = project.fields.filter(shown=False).values_list("name", flat=True) if request.role == Role.LEAD else []
    notes = [label for x in current_criteria(project) if x.is_note for label in _standing(cells[shown.pk, x.pool])]
    happenings = {
        "label": [label for labels in cells.values() for label in labels],
        "ruling": rulings,
        "flag": flags,
        "comment": shown.comments.select_related("author", "round__batch"),
    }
    history = [Happening(what.created_at, kind, what) for kind, all_ in happenings.items() for what in all_]  # type: ignore[attr-defined]
    return {
        "item": shown,
        "section": "disagreements" if "on" in request.GET else "items",
        "version": version,
        "levels": list(zip(version.levels, digit_keys([level.label for level in version.levels]), strict=True)),
        "picked": request.POST.getlist("level"),
        "causes": list(zip(Ruling.Cause.choices, CAUSE_KEYS, strict=True)),
        "parts": present(shown, shown_fields(project), pair=version.compare, named=True),
        "metadata": present(shown, list(metadata)),
        "labels": in_reading_order(request, _standing(cells[shown.pk, version.pool])),
        "notes": in_reading_order(request, notes),
        "last": last,
        "is_example": shown.key in version.example_items,
        "flags": sorted((flag for flag in flags if not flag.resolved_by_id), key=lambda flag: flag.pk),
        "history": sorted(history, key=lambda happening: happening.at, reverse=True),
        "with_judges": with_judges,
        "anonymous": "anonymous" in request.GET,
        "is_sealed": project.items.filter(sealed(project), pk=shown.pk).exists(),
        "saw_judges": has_seen_judges(request.user, shown),
    }


def _standing(labels: Iterable[Annotation]) -> list[Annotation]:
    return [label for label in labels if not label.replaced]
