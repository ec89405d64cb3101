from functools import partial

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotation.items.actions import choose_shown_fields
from annotation.items.filter_form import FilterForm
from annotation.items.presentation import present
from annotation.items.queries import shown_fields
from annotation.items.search import find_items
from annotation.labels.viewing import note_seen
from annotation.models import Flag, Item, Rater, Role, Ruling
from annotation.prepared import prepared
from annotation.projects.access import LEADS, READERS, ProjectRequest, project_page
from annotation.web import refusals_as_messages

PAGE = 25


@partial(prepared, values=PAGE)
def _listed(*ids: int) -> QuerySet[Item]:
    by_people = Q(annotations__counts=True, annotations__rater__kind=Rater.Kind.HUMAN)
    rulings = Ruling.objects.filter(item=OuterRef("pk"), stands=True)
    return (
        Item.objects.filter(pk__in=ids)
        .order_by("pk")
        .annotate(
            people=Count("annotations__rater", filter=by_people, distinct=True),
            flagged=Exists(Flag.objects.filter(item=OuterRef("pk"), resolved_by=None)),
            ruled=Exists(rulings),
            gold=Exists(rulings.filter(gold=True)),
        )
    )


@project_page(READERS)
def items(request: ProjectRequest) -> HttpResponse:
    project, is_lead = request.project, request.role == Role.LEAD
    form = FilterForm(request.GET, project=project, with_metadata=is_lead)
    found = find_items(project, None, form.read(), with_metadata=is_lead) if form.is_valid() else []
    page = Paginator(found, PAGE).get_page(request.GET.get("page"))
    ids, columns = list(page), shown_fields(project)[-2:]
    if form.cleaned_data.get("label"):
        note_seen(request.user, ids)
    rows = []
    for item in _listed(*ids, *[0] * (PAGE - len(ids))):
        parts = {part.name: part.excerpt for part in present(item, columns)}
        rows.append((item, [parts.get(name, "") for name in columns]))
    return render(request, "items/items.html", {"page": page, "rows": rows, "columns": columns, "form": form})


@project_page(LEADS)
def fields(request: ProjectRequest) -> HttpResponse:
    project, known = request.project, list(request.project.fields.all())
    if request.method != "POST":
        return render(request, "items/fields.html", {"fields": known})
    systems = {field.name: request.POST.get(f"system-{field.pk}", "") for field in known}
    with refusals_as_messages(request):
        choose_shown_fields(project=project, shown=request.POST.getlist("shown"), systems=systems, actor=request.user)
        messages.success(request, "Saved which fields raters see.")
    return redirect("fields", project.slug)
