"""What was sent, and what came back."""

import json
from collections.abc import Iterable

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from annotation.labels.viewing import note_seen, view_judges_label
from annotation.projects.access import LEADS, ProjectRequest, project_page
from annotation.text import storable
from judges.models import Call


@project_page(LEADS)
def behind_label(request: ProjectRequest, pk: int) -> HttpResponse:
    label = view_judges_label(project=request.project, pk=pk, viewer=request.user)
    context = {"label": label, "calls": _readable(label.calls.order_by("pk")), "section": "judges"}
    return render(request, "judges/calls.html", context)


@project_page(LEADS)
def call(request: ProjectRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(Call, pk=pk, run__project=request.project)
    note_seen(request.user, [shown.item_id] if shown.item_id else [], of_judges=True)
    return render(request, "judges/calls.html", {"call": shown, "calls": _readable([shown]), "section": "judges"})


def _readable(calls: Iterable[Call]) -> list[tuple[Call, list[tuple[str, str]], str, str]]:
    return [(call, _messages(call.request), _indented(call.request), _indented(call.reply)) for call in calls]


def _messages(request: str) -> list[tuple[str, str]]:
    """Each role with its text, which JSON would show on one line. A request for embeddings has none."""
    try:
        sent = json.loads(request)
        system = [{"role": "system", "content": sent["system"]}] if "system" in sent else []
        return [(each["role"], storable(each["content"])) for each in system + sent["messages"]]
    except (ValueError, KeyError):
        return []


def _indented(text: str) -> str:
    """An embedding's hundreds of numbers would fill the page, one to a line."""
    try:
        parsed = json.loads(text)
        return text if '"embedding"' in text[:300] else storable(json.dumps(parsed, ensure_ascii=False, indent=2))
    except (ValueError, RecursionError):
        return text
