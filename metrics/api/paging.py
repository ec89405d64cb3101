"""Lists come a page at a time. A page starts after a row, so rows that arrive meanwhile shift nothing."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.utils.urls import replace_query_param

from metrics.api.base import Endpoint
from metrics.api.shapes import Shape, text, whole


class Paged(Shape):
    cursor = whole("Where the page starts. Follow `next`, which sets it.", most=2**53, default=0)
    limit = whole("Rows on a page.", least=1, most=1000, default=100)


def page_of(row: type[serializers.Serializer], **more: Any) -> type[Shape]:
    following = text("The address of the next page, or null after the last.", allow_null=True)
    return type(f"{row.__name__}Page", (Shape,), {"results": row(many=True), "next": following, **more})


def page(view: Endpoint, rows: QuerySet[Any], **filters: str) -> dict[str, Any]:
    """`filters` has the lookup for each parameter that narrows the rows."""
    limit = view.query["limit"]
    wanted = {lookup: view.query[name] for name, lookup in filters.items() if name in view.query}
    found = list(rows.filter(**wanted, pk__gt=view.query["cursor"]).order_by("pk")[: limit + 1])
    following = None
    if len(found) > limit:
        path = replace_query_param(view.request.get_full_path(), "cursor", found[limit - 1].pk)
        following = view.request.build_absolute_uri(path)
    return {"results": found[:limit], "next": following}
