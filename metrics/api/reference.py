"""The API's description: the OpenAPI schema, and a page that is made from it."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator

from annotation.web import full_url
from metrics.api.base import Endpoint

Json = dict[str, Any]


class Missing(Endpoint):
    schema = None

    def initial(self, request: Any, *args: Any, **kwargs: Any) -> None:
        raise Http404("The API has no such address. Most end in a slash, and /api/v1/docs/ lists them.")


@cache
def _schema() -> Json:
    return SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call, no-any-return]


@login_not_required
@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    return JsonResponse(_schema())


@login_not_required
@require_safe
def docs(request: HttpRequest) -> HttpResponse:
    operations = [
        {"method": method, "path": path.removeprefix("/api/v1/"), "tag": x["tags"][0], "tables": list(_tables(x))} | x
        for path, methods in _schema()["paths"].items()
        for method, x in methods.items()
    ]
    sections = [(tag, list(own)) for tag, own in groupby(operations, key=lambda x: x["tag"])]
    return render(request, "api/docs.html", {"sections": sections, "base": full_url(request, "/api/v1/")})


def _tables(operation: Json) -> Iterator[tuple[str, list[Json]]]:
    query = [x for x in operation.get("parameters", []) if x["in"] == "query"]
    parameters = {
        "properties": {x["name"]: x["schema"] | {"description": x.get("description", "")} for x in query},
        "required": [x["name"] for x in query if x.get("required")],
    }
    status, reply = min(operation["responses"].items())
    contents = (list(x.get("content", {}).values()) for x in (operation.get("requestBody", {}), reply))
    bodies: Iterator[Json] = (content[0]["schema"] if content else {} for content in contents)
    for heading, shape in zip(("Query", "Body", f"Reply, {status}"), (parameters, *bodies), strict=True):
        if rows := list(_rows(_resolved(shape), "", given=not heading.startswith("Reply"))):
            yield heading, rows


def _rows(shape: Json, prefix: str, *, given: bool) -> Iterator[Json]:
    for name, field in shape.get("properties", {}).items():
        field, path = _resolved(field), prefix + name
        inner, step = _inner(field)
        kinds = field.get("enum") or [field.get("type") or "any"]
        yield {
            "name": path,
            "kind": " | ".join(str(x) for x in kinds if x is not None) + " | null" * bool(field.get("nullable")),
            "required": given and name in shape.get("required", ()),
            "default": field.get("default") or "",
            "about": field.get("description", ""),
        }
        yield from _rows(inner, path + step, given=given)


def _inner(field: Json) -> tuple[Json, str]:
    """The shape inside a list, a mapping or an object, and how a path leads into it."""
    for key, step in (("items", "[]."), ("additionalProperties", ".*.")):
        if isinstance(field.get(key), dict):
            return _resolved(field[key]), step
    return field, "."


def _resolved(field: Json) -> Json:
    target = field.get("allOf", [field])[0].get("$ref")
    return _schema()["components"]["schemas"][target.rpartition("/")[2]] | field if target else field
