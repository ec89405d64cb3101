from typing import Any

from rest_framework import serializers

from annotation import models
from annotation.projects.access import LEADS, MEMBERS, projects_of, require_creator
from annotation.projects.actions import create_project, set_expertise
from annotation.projects.deleting import delete_project
from metrics.api.base import Endpoint, operation
from metrics.api.paging import Paged, page, page_of
from metrics.api.rubrics import rubric_field
from metrics.api.shapes import Shape, text, whole

EXPERTISE: dict[str, Any] = {
    "choices": models.Project.Expertise.values,
    "help_text": "Who the raters are. This sets ε.",
}


class Project(Shape):
    slug = text()
    title = text()
    role = serializers.ChoiceField(models.Role.values, help_text="Yours.")
    expertise = serializers.ChoiceField(**EXPERTISE)
    epsilon = serializers.FloatField()
    rubric_version = whole(source="rubric")
    unsealed_at = serializers.DateTimeField(allow_null=True)
    created_at = serializers.DateTimeField()


class NewProject(Shape):
    slug = serializers.SlugField(max_length=60, help_text="Its name in addresses and commands.")
    rubric = rubric_field()
    expertise = serializers.ChoiceField(**EXPERTISE, default=models.Project.Expertise.CROWD.value)


class ProjectChange(Shape):
    expertise = serializers.ChoiceField(**EXPERTISE)


class Confirmation(Shape):
    confirm = text("The project's slug, once more.")


class Projects(Endpoint):
    @operation("list_projects", None, query=Paged, gives=page_of(Project))
    def get(self) -> Any:
        """List your projects."""
        return page(self, projects_of(self.user))

    @operation("create_project", None, takes=NewProject, gives=Project, status=201)
    def post(self, body: dict[str, Any]) -> Any:
        """Create a project.

        You must be an administrator, or lead another project. You become its lead.
        """
        require_creator(self.user)
        return projects_of(self.user).get(pk=create_project(**body, actor=self.user).pk)


class OneProject(Endpoint):
    @operation("get_project", MEMBERS, gives=Project)
    def get(self) -> Any:
        """Get a project."""
        return self.project

    @operation("change_project", LEADS, takes=ProjectChange, gives=Project)
    def patch(self, body: dict[str, Any]) -> Any:
        """Say who the raters are."""
        set_expertise(project=self.project, actor=self.user, **body)
        return self.project

    @operation("delete_project", LEADS, query=Confirmation, gives=None, status=204)
    def delete(self) -> None:
        """Delete a project, with all that is in it."""
        delete_project(project=self.project, typed_name=self.query["confirm"], actor=self.user)
