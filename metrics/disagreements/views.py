"""The queue, and its summary."""

from collections import defaultdict

import numpy as np
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation.items.presentation import present
from annotation.items.queries import count_flagged, shown_fields
from annotation.labels.viewing import COUNTING, unseal, view_labels
from annotation.models import Annotation, Flag, Rater, Standing
from annotation.projects.access import LEADS, READERS, ProjectRequest, project_page
from annotation.rubrics.queries import scored_criteria
from annotation.rulings.queries import Cell, standing_rulings
from annotation.web import whole_number
from metrics.disagreements.filters import Filters, read_filters
from metrics.disagreements.queue import disagreements
from metrics.disagreements.summary import sources
from metrics.pages.query import Query, explains_refusals


@project_page(READERS)
@explains_refusals
def queue(request: ProjectRequest) -> HttpResponse:
    project, query = request.project, Query(request)
    filters = read_filters(query)
    found = disagreements(project, filters)
    still_open, ruled = found.open, found.ruled
    page = Paginator(ruled if "ruled" in request.GET else still_open, 15).get_page(request.GET.get("page"))
    cells = np.array(page.object_list).tolist()
    items = project.items.in_bulk([item for item, _ in cells])
    labels = view_labels(
        project=project, items=list(items), viewer=request.user, with_judges=filters.judges, which=_in_view(filters)
    )
    rulings = standing_rulings(filters.criteria).filter(item__in=items).select_related("version")
    standing = {(ruling.item_id, ruling.version.pool): ruling for ruling in rulings}
    flags = defaultdict(list)
    for flag in Flag.objects.filter(item__in=items).select_related("seat__rater").order_by("pk"):
        if filters.flagged or not flag.resolved_by_id:
            flags[flag.item_id].append(flag)
    versions, fields = {version.pool: version for version in filters.criteria}, shown_fields(project)
    entries = [
        {
            "item": items[item],
            "version": versions[pool],
            "parts": present(items[item], fields)[-2:],
            "labels": in_reading_order(request, labels[item, pool]),
            "ruling": standing.get((item, pool)),
            "flags": flags[item],
        }
        for item, pool in cells
    ]
    context = {
        "queue": found,
        "open": len(still_open),
        "ruled": len(ruled),
        "page": page,
        "entries": entries,
        "query": query,
        "filters": filters,
        "narrowed": any(map(request.GET.get, ["criterion", "round", "gap", "judge", "levels"])),
        "panels": project.panels.order_by("name"),
        "flag_count": count_flagged(project),
        "anonymous": "anonymous" in request.GET,
    }
    return render(request, "disagreements/queue.html", context)


@project_page(READERS)
@explains_refusals
def following(request: ProjectRequest) -> HttpResponse:
    """Leave the item `after` as it is, and go on."""
    pool = next((x.pool for x in scored_criteria(request.project) if x.key == request.GET.get("on")), 0)
    return redirect(next_in_queue(request, (whole_number(request.GET.get("after")), pool)))


@project_page(READERS)
@explains_refusals
def summary(request: ProjectRequest) -> HttpResponse:
    query = Query(request)
    found = sources(request.project, read_filters(query))
    query.controls = [control for control in query.controls if control.name == "round"]
    return render(request, "disagreements/summary.html", {"sources": found, "worst": found[0], "query": query})


@require_POST
@project_page(LEADS)
def unseal_test_items(request: ProjectRequest) -> HttpResponse:
    unseal(project=request.project, actor=request.user)
    return redirect(reverse("disagreements", args=[request.project.slug], query={"judges": "1"}))


def next_in_queue(request: ProjectRequest, cell: Cell) -> str:
    filters = read_filters(Query(request))
    query = {name: value for name, value in request.GET.dict().items() if name not in ("on", "after")}
    here = (cell[0], filters.criteria[0].pool) if filters.flagged else cell
    if upcoming := disagreements(request.project, filters).after(here):
        key = next(version.key for version in filters.criteria if version.pool == upcoming[1])
        return reverse("item", args=[request.project.slug, upcoming[0]], query=query | {"on": key})
    return reverse("disagreements", args=[request.project.slug], query=query)


def in_reading_order(request: ProjectRequest, labels: list[Annotation]) -> list[Annotation]:
    """With names hidden, the order of names must not give them away."""
    if "anonymous" not in request.GET:
        return labels
    return sorted(labels, key=lambda x: (x.rater.kind, x.level is None, x.level, x.rationale))


def _in_view(filters: Filters) -> Q:
    judges = COUNTING & (Q(rater=filters.judge) if filters.judge else Q(rater__kind=Rater.Kind.JUDGE))
    if filters.round:
        return judges | Q(batch=filters.round.batch_id, replaced=False)
    tie_breaks = Q(standing=Standing.TIE_BREAK, replaced=False)
    return judges | tie_breaks | (COUNTING & Q(rater__kind=Rater.Kind.HUMAN))
