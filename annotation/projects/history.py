"""Reading the log."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.models import Event, Project, User
from annotation.projects.access import LEADS, ProjectRequest, SignedIn, admin_page, project_page
from annotation.text import storable
from annotation.web import whole_number


@project_page(LEADS)
def project_log(request: ProjectRequest) -> HttpResponse:
    return render(request, "projects/log.html", _listing(request, request.project))


@admin_page
def site_log(request: SignedIn) -> HttpResponse:
    return render(request, "site/log.html", _listing(request, None))


def _listing(request: HttpRequest, project: Project | None) -> dict[str, Any]:
    events = shown = Event.objects.filter(project=project)
    kind, actor = storable(request.GET.get("kind", "")), whole_number(request.GET.get("actor"))
    shown = shown.filter(kind=kind) if kind else shown
    shown = shown.filter(actor=actor) if actor else shown
    return {
        "page": Paginator(shown.select_related("actor").order_by("-pk"), 50).get_page(request.GET.get("page")),
        "kinds": events.order_by("kind").values_list("kind", flat=True).distinct(),
        "actors": User.objects.filter(pk__in=events.values("actor")).order_by("username"),
        "kind": kind,
        "actor": actor,
    }
