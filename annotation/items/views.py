from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotation.items.actions import choose_shown_fields
from annotation.items.presentation import present
from annotation.projects.access import LEADS, READERS, ProjectRequest, project_page
from annotation.text import storable
from annotation.web import refusals_as_messages


@project_page(READERS)
def items(request: ProjectRequest) -> HttpResponse:
    project, wanted = request.project, storable(request.GET.get("id", "").strip())
    fields = list(project.fields.all())
    columns = [field.name for field in fields if field.shown][-3:]
    found = project.items.filter(key__icontains=wanted) if wanted else project.items.all()
    page = Paginator(found.order_by("pk"), 25).get_page(request.GET.get("page"))
    rows = []
    for item in page:
        parts = {part.name: part.excerpt for part in present(item, columns)}
        rows.append((item, [parts.get(name, "") for name in columns]))
    context = {"page": page, "rows": rows, "columns": columns, "fields": fields, "wanted": wanted}
    return render(request, "items/items.html", context)


@require_POST
@project_page(LEADS)
def fields(request: ProjectRequest) -> HttpResponse:
    with refusals_as_messages(request):
        choose_shown_fields(project=request.project, shown=request.POST.getlist("shown"), actor=request.user)
        messages.success(request, "Saved which fields raters see.")
    return redirect("items", request.project.slug)
