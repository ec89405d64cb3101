import json
from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser

from annotation.errors import Refusal
from annotation.files.actions import run_import
from annotation.files.importing.options import Brings, Options, plan_import
from annotation.files.source import Source
from annotation.files.uploads.actions import discard, start_import
from annotation.models import Upload
from annotation.projects.access import LEADS
from annotation.text import storable
from metrics.api.base import Endpoint, operation
from metrics.api.paging import Paged, page, page_of
from metrics.api.shapes import Shape, flag, names, optional, text, whole


class Storing(Shape):
    id = optional("The column that names the item, if it is neither `id` nor `item`.")
    replace = flag("Correct what an earlier import got wrong.")
    dry_run = flag("Check everything and say what would happen, but store nothing.")


class ItemMapping(Storing):
    group = optional("The field that related items share.")
    metadata = names("Fields that only leads see.")
    ignore = names("Columns to leave out.")


class LabelMapping(Storing):
    people = names("Columns, or raters, that are people.")
    judges = names("Columns, or raters, that are judges.")
    final = names("The column, or rater, with the final answer. It becomes a ruling.")
    final_saw_judges = flag("Whoever gave the final answers could see the judges' labels.")
    column = names("Pairs such as `rater=annotator`, for columns that have other names.")
    criterion = names("The criterion that the labels are on, or pairs such as `score=accuracy`.")
    read_as = names("Pairs such as `N/A=(missing)`.")


def files(about: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.FileField(), required=False, help_text=about)


class NewImport(ItemMapping, LabelMapping):
    items = files("Files of items.")
    file = files("Files that hold both items and labels, or that another tool wrote.")
    labels = files("Files of labels.")
    sheet = optional()
    separator = optional(trim_whitespace=False)
    encoding = optional()


class Import(Shape):
    id = whole(most=2**53)
    name = text()
    state = serializers.ChoiceField(Upload.State.values)
    progress = serializers.FloatField(help_text="The share that has been read.")
    message = text("Why it failed or, a line for each, what it brought.")
    created_at = serializers.DateTimeField()


def rows_field(about: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.DictField(), allow_empty=False, help_text=about)


def import_rows(view: Endpoint, body: dict[str, Any], brings: Brings) -> dict[str, list[str]]:
    """Rows go through the importer as a file of JSON would."""
    source, dry_run = (
        Source(f"`{brings}`", json.dumps(body.pop(brings), ensure_ascii=False), "utf-8"),
        body.pop("dry_run"),
    )
    plan = plan_import(view.project, [(source, brings)], _options(body))
    return {"notes": [*run_import(project=view.project, actor=view.user, plan=plan, dry_run=dry_run), *view.notices]}


def _options(body: dict[str, Any]) -> Options:
    return Options(group_by=body.pop("group", ""), **body)


class Imports(Endpoint):
    parser_classes = [MultiPartParser]

    @operation("list_imports", LEADS, query=Paged, gives=page_of(Import))
    def get(self) -> Any:
        """List the last week's imports of files."""
        return page(self, self.project.uploads.defer("details"))

    @operation("start_import", LEADS, takes=NewImport, gives=Import, status=202)
    def post(self, body: dict[str, Any]) -> Any:
        """Import files, in the background.

        Send them as `multipart/form-data`. Then get the import until its state is `done` or `failed`.
        """
        fields: dict[str, Brings] = {"items": "items", "file": "both", "labels": "labels"}
        given = [(Source(storable(x.name), x), brings) for name, brings in fields.items() for x in body.pop(name, [])]
        dry_run = body.pop("dry_run")
        plan = plan_import(self.project, given, _options(body))
        return start_import(project=self.project, plan=plan, actor=self.user, dry_run=dry_run)


class OneImport(Endpoint):
    @operation("get_import", LEADS, gives=Import)
    def get(self, id: int) -> Any:
        """Get an import's progress."""
        return get_object_or_404(self.project.uploads.defer("details"), pk=id)

    @operation("discard_import", LEADS, gives=None, status=204)
    def delete(self, id: int) -> None:
        """Stop an import, and store nothing of it."""
        if not discard(upload=get_object_or_404(self.project.uploads, pk=id)):
            raise Refusal("This import has finished.")
