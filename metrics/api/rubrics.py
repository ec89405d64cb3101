from typing import Any

from rest_framework import serializers

from annotation.files.documents import check_document, read_document
from annotation.projects.access import LEADS, MEMBERS, READERS
from annotation.rubrics.actions import set_rubric
from annotation.rubrics.schema import Rubric
from metrics.api.base import Endpoint, operation
from metrics.api.documents import Document
from metrics.api.paging import Paged, page, page_of
from metrics.api.shapes import Shape, optional, text, whole


def rubric_field() -> Document:
    return Document("rubric", lambda source: read_document(source, Rubric), lambda keys: check_document(keys, Rubric))


class RubricVersion(Shape):
    version = whole(source="number")
    rubric = serializers.DictField(source="document", help_text="In the shape of the rubric file.")
    note = text()
    created_at = serializers.DateTimeField()


class RubricChange(Shape):
    rubric = rubric_field()
    same_meaning = serializers.DictField(
        child=serializers.BooleanField(),
        required=False,
        help_text="For each edited criterion that has labels: whether they still count under the new wording.",
    )
    based_on = whole("The version that you edited. If there is a later one, nothing is saved.", required=False)
    note = optional(max_length=10_000)


class CurrentRubric(Endpoint):
    @operation("get_rubric", MEMBERS, gives=RubricVersion)
    def get(self) -> Any:
        """Get the rubric."""
        return self.project.rubric_versions.get(number=self.project.rubric)

    @operation("set_rubric", LEADS, takes=RubricChange, gives=RubricVersion)
    def put(self, body: dict[str, Any]) -> Any:
        """Save a new version of the rubric.

        One that differs in nothing makes no version.
        """
        set_rubric(project=self.project, actor=self.user, **body)
        return self.project.rubric_versions.get(number=self.project.rubric)


class RubricVersions(Endpoint):
    @operation("list_rubric_versions", READERS, query=Paged, gives=page_of(RubricVersion))
    def get(self) -> Any:
        """List the rubric's versions."""
        return page(self, self.project.rubric_versions.all())
