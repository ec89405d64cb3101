"""Who may open what. To an outsider a project is not there; a member in the wrong role is told so."""

from collections.abc import Callable, Collection
from functools import wraps
from typing import Any, cast

from django.core.exceptions import PermissionDenied
from django.db.models import F, QuerySet, Value
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404

from annotation.errors import Refusal, quoted
from annotation.models import Project, Role, User
from annotation.prepared import prepared

LEADS = (Role.LEAD,)
READERS = (Role.LEAD, Role.VIEWER)
LABELLERS = (Role.LEAD, Role.ANNOTATOR)
MEMBERS = tuple(Role)


class SignedIn(HttpRequest):
    user: User


class ProjectRequest(SignedIn):
    project: Project
    role: str


def projects_of(user: User) -> QuerySet[Any]:
    """The user's projects, each with their `role` in it."""
    if user.is_superuser:
        return Project.objects.annotate(role=Value(Role.LEAD.value))
    return _with_member(user.pk)


def _with_member(user: int) -> QuerySet[Any]:
    return Project.objects.filter(memberships__user=user).annotate(role=F("memberships__role"))


@prepared
def _members_project(user: int, slug: str) -> QuerySet[Any]:
    return _with_member(user).filter(slug=slug)


def labellers(project: Project, *, with_leads: bool = True) -> QuerySet[User]:
    roles = LABELLERS if with_leads else [Role.ANNOTATOR]
    return User.objects.filter(memberships__project=project, memberships__role__in=roles).order_by("username")


def labellers_named(project: Project, names: Collection[str]) -> list[User]:
    people = {person.username: person for person in labellers(project).filter(username__in=names)}
    if unknown := [name for name in names if name not in people]:
        raise Refusal(f"{quoted(unknown[0])} is neither an annotator nor a lead of {project.slug}.")
    return list(people.values())


def may_create_projects(user: User) -> bool:
    return user.is_superuser or user.memberships.filter(role=Role.LEAD).exists()


def require_creator(user: User) -> None:
    if not may_create_projects(user):
        raise PermissionDenied("Administrators and leads can create projects.")


View = Callable[..., HttpResponseBase]


def project_page(roles: Collection[Role]) -> Callable[[View], View]:
    """Load the URL's project into `request.project`, if the user has one of these roles in it."""

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: SignedIn, project: str, **kwargs: Any) -> HttpResponseBase:
            user = request.user
            own = [] if user.is_superuser else _members_project(user.pk, project)
            found = own[0] if own else get_object_or_404(projects_of(user), slug=project)
            inside = cast(ProjectRequest, request)
            inside.project, inside.role = found, found.role
            require(inside, roles)
            return view(inside, **kwargs)

        return checked

    return decorate


def require(request: ProjectRequest, roles: Collection[Role]) -> None:
    if request.role not in roles:
        raise PermissionDenied(f"This is for a project's {' and '.join(f'{role}s' for role in roles)}.")


def admin_page(view: View) -> View:
    @wraps(view)
    def checked(request: SignedIn, **kwargs: Any) -> HttpResponseBase:
        if not request.user.is_superuser:
            raise PermissionDenied("This is for site administrators.")
        return view(request, **kwargs)

    return checked
