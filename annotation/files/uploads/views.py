"""The pages of an import: the files, their columns, their raters and labels, and then the job's progress."""

from pathlib import PurePath
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.text import slugify

from annotation.files.importing.mapping import Reading
from annotation.files.rows import LIMIT_MB
from annotation.files.source import Source
from annotation.files.uploads import actions
from annotation.files.uploads.columns_form import ColumnsForm
from annotation.files.uploads.stored import Details
from annotation.files.uploads.words_form import WordsForm
from annotation.jobs.queue import is_attended
from annotation.models import Project, Upload
from annotation.projects.access import LEADS, ProjectRequest, SignedIn, project_page, require_creator
from annotation.text import storable
from annotation.web import Form, refusals_on

State = Upload.State


class ReadingForm(Form):
    sheet = forms.CharField(required=False, help_text="One, or several with commas. Otherwise all that form one table.")
    id = forms.CharField(label="Column that names the item", required=False, help_text="This finds the header.")
    separator = forms.CharField(required=False, strip=False, max_length=3, help_text="One character, or tab.")
    encoding = forms.CharField(required=False, help_text="If not UTF-8, UTF-16 or Windows-1252, such as shift_jis.")


@project_page(LEADS)
def import_page(request: ProjectRequest) -> HttpResponse:
    return _choose_files(request, request.project)


def project_from_files(request: SignedIn) -> HttpResponse:
    require_creator(request.user)
    return _choose_files(request, None)


@project_page(LEADS)
def upload_page(request: ProjectRequest, pk: int) -> HttpResponse:
    return _step(request, get_object_or_404(request.project.uploads, pk=pk))


def first_upload(request: SignedIn, pk: int) -> HttpResponse:
    """Files that have no project yet are their author's alone."""
    require_creator(request.user)
    upload = get_object_or_404(request.user.uploads, pk=pk)
    return redirect(_url(upload)) if upload.project else _step(request, upload)


def _url(upload: Upload) -> str:
    project = upload.project
    return reverse("upload", args=[project.slug, upload.pk]) if project else reverse("first-upload", args=[upload.pk])


def _start_url(project: Project | None) -> str:
    return reverse("import", args=[project.slug]) if project else reverse("project-from-files")


def _show(request: SignedIn, page: str, project: Project | None, **context: Any) -> HttpResponse:
    around = {"layout": "project.html" if project else "base.html", "start_url": _start_url(project)}
    return render(request, f"files/{page}.html", around | context)


def _choose_files(request: SignedIn, project: Project | None) -> HttpResponse:
    form = ReadingForm.of(request)
    if form.is_valid():
        with refusals_on(form):
            sources = [Source(storable(file.name or "The upload"), file) for file in request.FILES.getlist("files")]
            reading = Reading(**form.cleaned_data)
            return redirect(
                _url(actions.receive(project=project, sources=sources, reading=reading, actor=request.user))
            )
    uploads = project.uploads.all() if project else request.user.uploads.filter(project=None)
    recent = [
        (upload, _url(upload)) for upload in uploads.select_related("project").defer("details").order_by("-pk")[:10]
    ]
    return _show(request, "import", project, form=form, recent=recent, limit=LIMIT_MB)


def _step(request: SignedIn, upload: Upload) -> HttpResponse:
    if "discard" in request.POST:
        if actions.discard(upload=upload):
            messages.info(request, f"Discarded {upload.name}. Nothing of it was imported.")
            return redirect(_start_url(upload.project))
        return redirect(_url(upload))
    if "back" in request.POST:
        actions.go_back(upload=upload)
        return redirect(_url(upload))
    if "HX-Request" in request.headers and request.method == "GET" and not upload.is_running:
        return HttpResponse(headers={"HX-Refresh": "true"})
    details, step = Details.of(upload), request.POST.get("step")
    if upload.state == State.REVIEWING and details.survey and step in (None, "words"):
        return _words(request, upload, details)
    can_map = upload.state in (State.MAPPING, State.FAILED) and all(file.preview for file in details.files)
    if can_map and step in (None, "columns"):
        return _columns(request, upload, details)
    if request.method == "POST":
        return redirect(_url(upload))
    has_labels = upload.project is not None and upload.project.raters.filter(imported=True).exists()
    no_worker = upload.is_running and not is_attended(actions.HANDLER, upload.pk)
    return _show(request, "progress", upload.project, upload=upload, no_worker=no_worker, has_labels=has_labels)


def _columns(request: SignedIn, upload: Upload, details: Details) -> HttpResponse:
    form = ColumnsForm.of(request, details=details)
    if form.is_valid():
        with refusals_on(form):
            actions.confirm_columns(upload=upload, mappings=form.mappings(), replace=form.cleaned_data["replace"])
            return redirect(_url(upload))
    return _show(request, "columns", upload.project, upload=upload, form=form)


def _words(request: SignedIn, upload: Upload, details: Details) -> HttpResponse:
    project = upload.project
    about: dict[str, Any] = {"project": project, "survey": details.survey, "words": details.words}
    form = WordsForm.of(request, initial={"name": slugify(PurePath(details.files[0].name).stem)[:60]}, **about)
    if form.is_bound and form.asks_anew:
        form = WordsForm(initial=request.POST.dict(), **about)
    elif form.is_valid():
        with refusals_on(form):
            (words, criteria), name = form.read(), form.cleaned_data.get("name", "")
            new = {"name": name, "expertise": form.cleaned_data.get("expertise", "")}
            actions.confirm_words(upload=upload, words=words, criteria=criteria, actor=request.user, **new)
            return redirect(_url(upload))
    return _show(request, "words", project, upload=upload, form=form, survey=details.survey)
