from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from annotation.files.export import TABLES, export
from annotation.projects.access import LEADS, ProjectRequest, project_page

CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/jsonl; charset=utf-8"}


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
