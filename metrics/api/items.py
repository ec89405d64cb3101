from typing import Any

from rest_framework import serializers

from annotation import models
from annotation.items.search import STATUSES, ItemFilter, find_items
from annotation.projects.access import LEADS, READERS
from metrics.api.base import Endpoint, operation
from metrics.api.imports import ItemMapping, import_rows, rows_field
from metrics.api.paging import Paged, page, page_of
from metrics.api.shapes import Notes, Shape, text, whole

SPLITS = models.Item.Split.values


class Item(Shape):
    id = text()
    group = text(allow_null=True, about="For leads, since it may come from metadata.")
    split = serializers.ChoiceField(SPLITS)
    shown = serializers.DictField(help_text="The fields that raters see.")
    metadata = serializers.DictField(help_text="The other fields. Empty, unless you are a lead.")


class ItemQuery(Paged):
    id = text(required=False)
    split = serializers.ChoiceField(SPLITS, required=False)
    status = serializers.ChoiceField(list(STATUSES), required=False)
    round = whole("The id of a round that has the item.", required=False)
    text = text("Words that must all be in the item.", required=False, max_length=500)


class NewItems(ItemMapping):
    items = rows_field("An object for each, with its `id` and its fields.")


class Items(Endpoint):
    @operation("list_items", READERS, query=ItemQuery, gives=page_of(Item))
    def get(self) -> Any:
        """List items."""
        project, query, is_lead = self.project, self.query, self.role == models.Role.LEAD
        among = project.items.filter(pk__gt=query["cursor"], **{"key": query["id"]} if "id" in query else {})
        wanted = ItemFilter(
            **{name: str(query[name]) for name in ("text", "split", "status", "round") if name in query}
        )
        ids = list(find_items(project, among, wanted, with_metadata=is_lead)[: query["limit"] + 1])
        found, shown = page(self, project.items.filter(pk__in=ids)), dict(project.fields.values_list("name", "shown"))
        found["results"] = [
            {"id": item.key, "group": item.group if is_lead else None, "split": item.split}
            | {"shown": {name: x for name, x in item.values.items() if shown.get(name)}}
            | {"metadata": {name: x for name, x in item.values.items() if is_lead and not shown.get(name)}}
            for item in found["results"]
        ]
        return found

    @operation("add_items", LEADS, takes=NewItems, gives=Notes)
    def post(self, body: dict[str, Any]) -> Any:
        """Add items.

        All of them are stored, or none. Sending them again changes nothing.
        """
        return import_rows(self, body, "items")
