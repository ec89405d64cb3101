from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from annotation.files.documents import LIMIT_MB, read_document
from annotation.files.source import Source
from annotation.projects.access import LEADS, MEMBERS, READERS
from annotation.rubrics.actions import set_rubric
from annotation.rubrics.schema import Rubric, as_yaml
from metrics.api.base import Endpoint, Shape, operation, optional, text, whole
from metrics.api.paging import Paged, page, page_of


@extend_schema_field({"oneOf": [{"type": "object", "additionalProperties": True}, {"type": "string"}]})
class Document(serializers.Field):
    """What a YAML file would hold, as an object or as the file's text. Either way, it is read as that file is."""

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, (dict, str)):
            raise serializers.ValidationError("Give an object, or the text of a YAML file.")
        source = Source(str(self.field_name), data if isinstance(data, str) else as_yaml(data))
        source.check_size(LIMIT_MB)
        return source


class RubricDocument(Document):
    def __init__(self) -> None:
        super().__init__(help_text="A rubric file: its keys as an object, or its YAML as text.")

    def to_internal_value(self, data: Any) -> Rubric:
        return read_document(super().to_internal_value(data), Rubric)


class RubricVersion(Shape):
    version = whole(source="number")
    rubric = serializers.DictField(source="document", help_text="In the shape of the rubric file.")
    note = text()
    created_at = serializers.DateTimeField()


class RubricChange(Shape):
    rubric = RubricDocument()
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
