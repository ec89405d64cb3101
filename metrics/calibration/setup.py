"""The page on which a lead picks and pre-grades the items of a calibration round or, with `?gold`, grades alone."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from annotation.items.presentation import present
from annotation.items.queries import items_with_text, shown_fields
from annotation.labelling.form import choices_for, read_choice
from annotation.labels.viewing import note_seen
from annotation.models import CriterionVersion, Item, Ruling
from annotation.projects.access import LEADS, ProjectRequest, project_page
from annotation.rounds.calibration import MOST_ITEMS, Grade, open_calibration, save_grades
from annotation.rounds.opening import unused_name
from annotation.rubrics.queries import pooled, scored_criteria
from annotation.web import Form, refusals_on, whole_number
from metrics.calibration.proposal import FAIL, TOP, UNGRADED, known_answers, propose
from metrics.rounds.forms import TeamForm
from metrics.rounds.views import ticked_items

USUAL_SIZE = 6


@dataclass(frozen=True)
class Cell:
    """The inputs for one item and criterion."""

    name: str
    version: CriterionVersion
    picked: list[str]
    reason: str
    replaces: int | None


@project_page(LEADS)
def new_calibration(request: ProjectRequest) -> HttpResponse:
    project, criteria, sent = request.project, scored_criteria(request.project), request.POST
    size, seed = (
        min(whole_number(request.GET.get("size")) or USUAL_SIZE, MOST_ITEMS),
        whole_number(request.GET.get("seed")),
    )
    known, grading_only = known_answers(project), "gold" in request.GET
    ids = [whole_number(pk) for pk in sent.getlist("listed")] or [item.pk for item in ticked_items(request)]
    ids = ids[: MOST_ITEMS + 1] or propose(project, known, size, seed, fresh=grading_only)
    items = sorted(items_with_text(project).filter(pk__in=ids), key=lambda item: ids.index(item.pk))
    suggested = {"name": unused_name(project, "Calibration")}
    form = Form.of(request) if grading_only else TeamForm.of(request, project=project, initial=suggested)
    if form.is_valid():
        with refusals_on(form):
            chosen = [item for item in items if str(item.pk) in sent.getlist("item")]
            grades = [grade for item in chosen for grade in _grades(request, item, criteria)]
            if grading_only:
                save_grades(project=project, grades=grades, actor=request.user)
                messages.success(request, "Saved your grades as gold answers.")
                return redirect(reverse("items", args=[project.slug], query={"status": "gold"}))
            name, terms = form.cleaned_data["name"], form.terms()
            opened = open_calibration(
                project=project, name=name, items=chosen, grades=grades, terms=terms, actor=request.user
            )
            messages.success(request, f"{opened.name} is open.")
            return redirect("round", project.slug, opened.pk)

    note_seen(request.user, [item.pk for item in items if known.kind_of(item) != UNGRADED])
    rulings = Ruling.objects.filter(item__in=items, version__in=pooled(criteria)).select_related("version")
    last, fields = {(x.item_id, x.version.pool): x for x in rulings.order_by("pk")}, shown_fields(project)
    entries = [
        {
            "item": item,
            "kind": known.kind_of(item),
            "included": not sent or str(item.pk) in sent.getlist("item"),
            "parts": present(item, fields),
            "cells": [_cell(request, item, x, known.answer(item, x), last.get((item.pk, x.pool))) for x in criteria],
        }
        for item in items
    ]
    kinds = [entry["kind"] for entry in entries]
    context = {
        "form": form,
        "entries": entries,
        "lacking": [kind.lower() for kind in (TOP, FAIL) if kind not in kinds],
        "ungraded": kinds.count(UNGRADED),
        "grading_only": grading_only,
        "size": size,
        "most": MOST_ITEMS,
        "next_seed": seed + 1,
    }
    return render(request, "calibration/new.html", context)


def _cell(
    request: ProjectRequest, item: Item, version: CriterionVersion, answer: int | None, last: Ruling | None
) -> Cell:
    name, replaces = f"{item.pk}-{version.pk}", last.pk if last else None
    if request.POST:
        return Cell(name, version, request.POST.getlist(f"level-{name}"), request.POST.get(f"why-{name}", ""), replaces)
    return Cell(name, version, choices_for(version, answer), last.reason if last and last.stands else "", replaces)


def _grades(request: ProjectRequest, item: Item, criteria: list[CriterionVersion]) -> Iterator[Grade]:
    for version in criteria:
        name, sent = f"{item.pk}-{version.pk}", request.POST
        reason = sent.get(f"why-{name}", "").replace("\r\n", "\n").strip()[:10_000]
        replaces = whole_number(sent.get(f"replaces-{name}")) or None
        yield Grade(item, version, read_choice(version, sent.getlist(f"level-{name}")), reason, replaces)
