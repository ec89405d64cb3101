"""Write a whole project, as it stands at one moment, to an archive that another installation can load."""

import json
from array import array
from bisect import bisect_right
from functools import cache, partial
from importlib.metadata import version
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.db.models import Model, QuerySet

from annotation.bulk import chunks, snapshot
from annotation.models import Project, User
from judges.models import Connection
from metrics.transfer.actions import note_export
from metrics.transfer.layout import (
    MANIFEST,
    Manifest,
    Renumber,
    columns,
    paths_to_project,
    renumberings,
    rows_file,
    stored_fields,
)

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode


def pack_project(*, project: Project, file: IO[bytes], actor: User | None) -> None:
    note_export(project, actor, "the whole project")
    named: dict[type[Model], dict[int, int]] = {User: {}, Connection: {}}  # each gets a number when a row names it

    def rows_of(model: type[Model]) -> QuerySet[Any]:
        return model._base_manager.filter(**{paths_to_project()[model]: project.pk}).order_by("pk")

    @cache
    def ids_of(model: type[Model]) -> Renumber:
        if model in named:
            return lambda pk: named[model].setdefault(pk, len(named[model]) + 1)
        return partial(bisect_right, array("q", rows_of(model).values_list("pk", flat=True).iterator(10_000)))

    counts = dict.fromkeys(columns(), 0)
    with snapshot(), ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for model in paths_to_project():
            with_ids = renumberings(model, ids_of)
            rows = rows_of(model).values_list(*(field.attname for field in stored_fields(model)))
            with archive.open(rows_file(model), "w", force_zip64=True) as member:
                for chunk in chunks(map(list, rows.iterator(200)), 200):
                    for row in chunk:
                        for at, renumber in with_ids:
                            row[at] = row[at] and renumber(row[at])
                    member.write("".join(f"{_encode(row)}\n" for row in chunk).encode())
                    counts[model._meta.label_lower] += len(chunk)
        people, connections = User.objects.in_bulk(named[User]), Connection.objects.in_bulk(named[Connection])
        manifest = Manifest(
            kind="anchorline-project",
            version=version("anchorline"),
            columns=columns(),
            rows=counts,
            people=[people[pk].username for pk in named[User]],
            connections=[(connections[pk].name, connections[pk].provider) for pk in named[Connection]],
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
