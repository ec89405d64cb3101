from tempfile import TemporaryFile

from django.http import FileResponse, Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from annotation.files.writing import FORMATS
from annotation.models import Project, User
from annotation.projects.access import LEADS, ProjectRequest, project_page
from metrics.transfer.actions import export
from metrics.transfer.packing import pack_project
from metrics.transfer.tables import TABLES


@project_page(LEADS)
def export_page(request: ProjectRequest) -> HttpResponse:
    return render(
        request, "files/export.html", {"formats": [("csv", "CSV"), ("jsonl", "JSON Lines"), ("parquet", "Parquet")]}
    )


@project_page(LEADS)
def download(request: ProjectRequest, table: str, extension: str) -> StreamingHttpResponse:
    return as_download(request.project, request.user, table, extension, pseudonyms="pseudonyms" in request.GET)


def as_download(
    project: Project, user: User, what: str, ending: str, *, pseudonyms: bool = False
) -> StreamingHttpResponse:
    """A table, `evidence.zip` or `project.zip`."""
    name = f"{project.slug}-{what}.{ending}"
    if what in TABLES and ending in FORMATS:
        pieces = export(project=project, table=what, ending=ending, actor=user)
        headers = {"Content-Disposition": content_disposition_header(True, name)}
        return StreamingHttpResponse(pieces, FORMATS[ending][1], headers=headers)
    if what not in ("evidence", "project") or ending != "zip":
        raise Http404
    file = TemporaryFile()  # noqa: SIM115 (The response closes it.)
    if what == "evidence":
        from metrics.evidence.pack import write_evidence  # here, as a table needs no NumPy

        write_evidence(project=project, file=file, actor=user, pseudonyms=pseudonyms)
    else:
        pack_project(project=project, file=file, actor=user)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=name, content_type="application/zip")
