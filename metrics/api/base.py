"""What every endpoint shares: the token, the roles, the body, the errors, and how it is described."""

import io
from collections.abc import Callable, Collection, Iterator
from functools import wraps
from typing import IO, Any

from django.core.exceptions import SuspiciousOperation
from django.http import Http404
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions
from rest_framework.authentication import TokenAuthentication
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.permissions import IsAuthenticated
from rest_framework.renderers import JSONRenderer
from rest_framework.response import Response
from rest_framework.views import APIView, exception_handler

from annotation.errors import Refusal
from annotation.files.reading.json_stream import JsonStream
from annotation.files.rows import cleaned
from annotation.files.source import MEGABYTE, Source
from annotation.models import Project, Role, User
from annotation.projects.access import projects_of, require
from annotation.tokens.actions import owner_of
from metrics.api.shapes import Problem, Shape

BODY_LIMIT_MB = 20


class Bearer(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if not (user := owner_of(key)):
            raise exceptions.AuthenticationFailed("This token is unknown, or has been revoked.")
        return user, None


class _BearerInSchema(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class, name = Bearer, "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class Json(BaseParser):
    """As a file is read: within the same limits, with NaN for a gap, and with NUL replaced."""

    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        source = Source("The request", io.BytesIO(stream.read(BODY_LIMIT_MB * MEGABYTE + 1)), encoding="utf-8")
        if source.size > BODY_LIMIT_MB * MEGABYTE:
            raise Refusal(
                f"The request is over the limit of {BODY_LIMIT_MB} MB. Send it in parts, or as a file to imports/."
            )
        text, parser_context["view"].notices = JsonStream(source), source.notices
        [value] = cleaned(source, "its body", [text.value()], depth=-1)
        if text.peek():
            raise text.refusal("there is more after the end of the JSON.")
        return value


class _WhateverIsAccepted(DefaultContentNegotiation):
    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class Endpoint(APIView):
    authentication_classes = [Bearer]
    permission_classes = [IsAuthenticated]
    parser_classes: Any = [Json]
    renderer_classes = [JSONRenderer]
    content_negotiation_class: Any = _WhateverIsAccepted
    metadata_class: Any = None

    user: User
    project: Project
    role: str
    query: dict[str, Any]
    notices: Collection[str] = ()

    def get_exception_handler(self) -> Any:
        return _as_problem


def _as_problem(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, (Refusal, SuspiciousOperation)):
        error = exceptions.ParseError(str(error))
    elif isinstance(error, exceptions.ValidationError):
        error = exceptions.ParseError(next(_causes(error.detail, ())))
    return exception_handler(error, context)


def _causes(detail: Any, path: tuple[str, ...]) -> Iterator[str]:
    if isinstance(detail, str):
        yield f"`{'.'.join(path)}`: {detail}" if path else detail
        return
    for key, inner in detail.items() if isinstance(detail, dict) else enumerate(detail):
        is_a_step = not isinstance(inner, str) and key != "non_field_errors"
        yield from _causes(inner, (*path, *[str(key)] * is_a_step))


def operation(
    name: str,
    roles: Collection[Role] | None,
    *,
    query: type[Shape] = Shape,
    takes: Any = None,
    gives: Any,
    status: int = 200,
) -> Callable[[Any], Any]:
    """Declare an endpoint's method once, for the checks and for the schema.

    With `roles`, the URL's project is loaded. The method gets the checked body, if it `takes` one, and the URL's other
    parts. What it returns is written in the shape that it `gives`, unless that is a dictionary of responses.
    """

    def decorate(method: Callable[..., Any]) -> Any:
        @wraps(method)
        def checked(self: Endpoint, request: Any, **parts: Any) -> Any:
            self.user = request.user
            if roles:
                if not (project := projects_of(self.user).filter(slug=parts.pop("project")).first()):
                    raise Http404("There is no such project, or you have no role in it.")
                self.project, self.role = project, project.role
                require(self, roles)  # type: ignore[arg-type]
            self.query = _valid(query(data=request.query_params.dict()))
            body = [_valid(takes(data=request.data))] if takes else []
            result = method(self, *body, **parts)
            return result if isinstance(gives, dict) else Response(gives and gives(result).data, status)

        responses = gives if isinstance(gives, dict) else {status: gives}
        errors = dict.fromkeys((400, 401, 403, 404, *[415] * bool(takes)), Problem)
        summary, _, more = (method.__doc__ or "").partition("\n\n")
        who = (
            " and ".join(f"{role}s" for role in roles)
            if roles and len(roles) < len(Role)
            else "members"
            if roles
            else "all accounts"
        )
        return extend_schema(
            operation_id=name,
            summary=summary.removesuffix("."),
            description=f"For {who}. {' '.join(more.split())}".strip(),
            tags=[method.__module__.rpartition(".")[2].capitalize()],
            parameters=[query] * (query is not Shape),
            request=takes,
            responses=responses | errors,
        )(checked)

    return decorate


def _valid(shape: Any) -> Any:
    shape.is_valid(raise_exception=True)
    return shape.validated_data
