"""What the archive of a whole project holds: a JSON Lines file for each model, with its rows numbered from 1.

The models are found by their foreign keys, so a new one needs no code here unless it holds an id in another way.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, Literal

from django.apps import apps
from django.db.models import CASCADE, Field, Model
from pydantic import BaseModel

from annotation.models import (
    Assignment,
    Criterion,
    CriterionVersion,
    IndexPage,
    Item,
    Job,
    Link,
    Project,
    Round,
    RoundItem,
    Seat,
    Upload,
)
from judges.models import Run

MANIFEST = "project.json"
# Work in hand, and invitations, mean nothing on another installation. The search index is built again.
STAY_BEHIND = (IndexPage, Job, Link, Upload)

Renumber = Callable[[int], int]


class Manifest(BaseModel):
    kind: Literal["anchorline-project"]
    version: str
    columns: dict[str, list[str]]  # by model
    rows: dict[str, int]
    people: list[str]  # the accounts that the rows name
    connections: list[tuple[str, str]]  # the name and provider of each, and never its key


@cache
def paths_to_project() -> dict[type[Model], str]:
    """For each model that moves, the lookup that gives a row's project."""
    paths: dict[type[Model], str] = {Project: "pk"}
    while found := {
        model: key.name if key.related_model is Project else f"{key.name}__{paths[key.related_model]}"
        for model in apps.get_models(include_auto_created=True)
        if model not in paths and model not in STAY_BEHIND
        for key in _owners(model)
        if key.related_model in paths and (not key.null or key.related_model is Project)
    }:
        paths |= found
    return paths


def _owners(model: type[Model]) -> list[Any]:
    return [x for x in reversed(stored_fields(model)) if getattr(x.remote_field, "on_delete", None) is CASCADE]


def stored_fields(model: type[Model]) -> list[Field]:
    """But for its id, which is the row's number."""
    return [field for field in model._meta.concrete_fields if not field.primary_key]


def columns() -> dict[str, list[str]]:
    return {x._meta.label_lower: [str(field.column) for field in stored_fields(x)] for x in paths_to_project()}


def rows_file(model: type[Model]) -> str:
    return f"{model._meta.label_lower}.jsonl"


def renumberings(
    model: type[Model], ids_of: Callable[[type[Model]], Renumber]
) -> list[tuple[int, Callable[[Any], Any]]]:
    """The place of each column that holds ids, with a function that renumbers a value of it."""
    found: list[tuple[int, Callable[[Any], Any]]] = []
    for at, field in enumerate(stored_fields(model)):
        if field.related_model:
            found.append((at, ids_of(field.related_model)))  # type: ignore[arg-type]
        elif (model, field.name) in OTHER_IDS:
            target, within = OTHER_IDS[model, field.name]
            found.append((at, within(ids_of(target))))
    return found


def _alone(new: Renumber) -> Renumber:
    return new


def _in_list(new: Renumber) -> Callable[[list[int]], list[int]]:
    return lambda ids: [new(pk) for pk in ids]


def _in_names(new: Renumber) -> Callable[[dict[str, Any]], dict[str, Any]]:
    def renamed(name: str) -> str:
        return re.sub(r"(?<=-)\d+$", lambda pk: str(new(int(pk[0]))), name)

    return lambda form: {renamed(name): value for name, value in form.items()}


def _in_draw(new: Renumber) -> Callable[[dict[str, Any]], dict[str, Any]]:
    return lambda draw: draw | {"pools": _in_list(new)(draw["pools"])} if "pools" in draw else draw


OTHER_IDS: dict[tuple[type[Model], str], tuple[type[Model], Callable[[Renumber], Callable[[Any], Any]]]] = {
    (CriterionVersion, "pool"): (CriterionVersion, _alone),
    (Round, "criteria"): (Criterion, _in_list),
    (Round, "draw"): (CriterionVersion, _in_draw),
    (Seat, "reached"): (RoundItem, _alone),
    (Assignment, "draft"): (CriterionVersion, _in_names),
    (Run, "last_item"): (Item, _alone),
    (Run, "reached"): (Item, _alone),
}
