from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header

from annotation.files.actions import import_files
from annotation.files.export import TABLES, export
from annotation.files.rows import LIMIT_MB
from annotation.projects.access import LEADS, ProjectRequest, project_page
from annotation.rubrics.queries import scored_criteria
from annotation.web import Form, refusals_on, uploaded

CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/jsonl; charset=utf-8"}


class ImportForm(Form):
    items = forms.FileField(label="File of items", required=False)
    metadata = forms.CharField(
        label="Columns to hide from raters",
        required=False,
        help_text="Separated by commas. Hide anything that gives the answer away, such as the model's name.",
    )
    group_by = forms.CharField(
        label="Column that groups items",
        required=False,
        help_text="For items that share a conversation or a prompt. A column named group is used by itself.",
    )
    labels = forms.FileField(label="File of labels", required=False)
    replace = forms.BooleanField(label="Replace imported items and labels that differ from these files", required=False)


@project_page(LEADS)
def import_page(request: ProjectRequest) -> HttpResponse:
    form = ImportForm.of(request)
    if form.is_valid():
        with refusals_on(form):
            files = {name: uploaded(form.cleaned_data[name], limit_mb=LIMIT_MB) for name in ("items", "labels")}
            notes = import_files(project=request.project, actor=request.user, **(form.cleaned_data | files))
            messages.success(request, " ".join(notes))
            return redirect("overview", request.project.slug)
    return render(request, "files/import.html", {"form": form, "criterion": scored_criteria(request.project)[0]})


@project_page(LEADS)
def export_page(request: ProjectRequest) -> HttpResponse:
    return render(request, "files/export.html")


@project_page(LEADS)
def download(request: ProjectRequest, table: str, extension: str) -> StreamingHttpResponse:
    if table not in TABLES or extension not in CONTENT_TYPES:
        raise Http404
    chunks = export(project=request.project, table=table, as_csv=extension == "csv", actor=request.user)
    disposition = content_disposition_header(True, f"{request.project.slug}-{table}.{extension}")
    return StreamingHttpResponse(chunks, CONTENT_TYPES[extension], headers={"Content-Disposition": disposition})
