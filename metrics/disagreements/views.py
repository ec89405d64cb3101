from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation.items.presentation import present
from annotation.items.queries import shown_fields
from annotation.labels.viewing import sealed, unseal, view_labels
from annotation.models import CriterionVersion, Role, Ruling
from annotation.projects.access import LEADS, READERS, ProjectRequest, project_page, require
from annotation.rubrics.queries import current_criteria
from annotation.rulings.actions import record_ruling
from annotation.web import Form, refusals_on
from metrics.disagreements.queue import Queue, disagreements

NO_SINGLE_ANSWER = "none"


class RulingForm(Form):
    level = forms.ChoiceField(error_messages={"required": "Pick a level, or No single answer."})
    cause = forms.ChoiceField(
        label="Why did they differ?", required=False, choices=[("", "Not stated"), *Ruling.Cause.choices]
    )
    reason = forms.CharField(required=False, max_length=10_000, widget=forms.Textarea({"rows": 2}))
    replaces = forms.IntegerField(required=False)


@project_page(READERS)
def queue(request: ProjectRequest) -> HttpResponse:
    project, criteria = request.project, current_criteria(request.project)
    found, with_judges = _filtered_queue(request, criteria), "judges" in request.GET
    page = Paginator(found.ruled if "ruled" in request.GET else found.open, 15).get_page(request.GET.get("page"))
    items = project.items.in_bulk([item for item, _ in page])
    labels = view_labels(project=project, items=list(items), viewer=request.user, with_judges=with_judges)
    rulings = {(x.item_id, x.version_id): x for x in Ruling.objects.filter(item__in=items).order_by("pk")}
    versions, fields = {version.pk: version for version in criteria}, shown_fields(project)
    entries = [
        {
            "item": items[item],
            "version": versions[version],
            "parts": present(items[item], fields)[-2:],
            "labels": labels[item, version],
            "ruling": rulings.get((item, version)),
        }
        for item, version in page
    ]
    context = {"queue": found, "page": page, "entries": entries, "criteria": criteria, "with_judges": with_judges}
    return render(request, "disagreements/queue.html", context)


@project_page(READERS)
def item(request: ProjectRequest, pk: int) -> HttpResponse:
    """An item's labels on one criterion, and the form for a ruling. The query string carries the queue's filters."""
    project, criteria = request.project, current_criteria(request.project)
    shown, with_judges = get_object_or_404(project.items, pk=pk), "judges" in request.GET
    version = next((version for version in criteria if version.key == request.GET.get("on")), criteria[0])
    form = RulingForm.of(request)
    form.fields["level"].choices = [(x, x) for x in [*map(str, range(len(version.levels))), NO_SINGLE_ANSWER]]
    if form.is_valid():
        require(request, LEADS)
        with refusals_on(form):
            typed: dict[str, Any] = form.cleaned_data
            typed["level"] = None if typed["level"] == NO_SINGLE_ANSWER else int(typed["level"])
            ruling = record_ruling(item=shown, version=version, actor=request.user, **typed)
            messages.success(request, f"Ruled “{ruling.answer}” on {version.name} for {shown.key}.")
            return redirect(_next_in_queue(request, criteria) if "next" in request.POST else request.get_full_path())

    labels = view_labels(project=project, items=[shown.pk], viewer=request.user, with_judges=with_judges)
    metadata = project.fields.filter(shown=False).values_list("name", flat=True) if request.role == Role.LEAD else []
    context = {
        "item": shown,
        "version": version,
        "criteria": criteria,
        "parts": present(shown, shown_fields(project)),
        "metadata": present(shown, list(metadata)),
        "labels": labels[shown.pk, version.pk],
        "rulings": list(shown.rulings.filter(version=version).select_related("author").order_by("-pk")),
        "form": form,
        "with_judges": with_judges,
        "is_sealed": project.items.filter(sealed(project), pk=pk).exists(),
        "saw_judges": shown.sightings.filter(user=request.user, of_judges=True).exists(),
    }
    return render(request, "disagreements/item.html", context)


@require_POST
@project_page(LEADS)
def unseal_test_items(request: ProjectRequest) -> HttpResponse:
    unseal(project=request.project, actor=request.user)
    return redirect(reverse("disagreements", args=[request.project.slug], query={"judges": "1"}))


def _filtered_queue(request: ProjectRequest, criteria: list[CriterionVersion]) -> Queue:
    chosen = [version for version in criteria if version.key == request.GET.get("criterion")]
    return disagreements(request.project, chosen or criteria, with_judges="judges" in request.GET)


def _next_in_queue(request: ProjectRequest, criteria: list[CriterionVersion]) -> str:
    query = QueryDict(mutable=True)
    query.update({name: request.GET[name] for name in ("criterion", "judges") if name in request.GET})
    remaining = _filtered_queue(request, criteria).open
    if not remaining:
        return reverse("disagreements", args=[request.project.slug], query=query)
    item, version_id = remaining[0]
    query["on"] = next(version.key for version in criteria if version.pk == version_id)
    return reverse("item", args=[request.project.slug, item], query=query)
