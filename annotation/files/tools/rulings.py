"""Anchorline's own tables of rulings and of gold answers."""

from collections.abc import Iterator

from annotation.errors import quoted
from annotation.files.rows import RULING_COLUMNS, Row, Said, as_text
from annotation.files.source import Source
from annotation.files.tools.base import Read, Tool
from annotation.models import Ruling

ALLOWED = {
    "state": ["stands", "replaced", "reopened", "outdated"],
    "cause": [*Ruling.Cause.values, ""],
    "judge_in_view": ["true", "false"],
    "gold": ["true", "false"],
}


def _read(source: Source, rows: Iterator[Row]) -> Iterator[Read]:
    for place, row in rows:
        said = {name: as_text(row[name]).lower() for name in ALLOWED}
        for name in (name for name in ALLOWED if said[name] not in ALLOWED[name]):
            allowed = ", ".join(filter(None, ALLOWED[name]))
            raise source.refusal(place, f"`{name}` is {quoted(row[name])}, but must be one of: {allowed}.")
        about = {"cause": said["cause"]} | {name: said[name] == "true" for name in ("judge_in_view", "gold")}
        if not (stands := said["state"] == "stands"):
            source.notice(f"Left out of {source.name}: the rulings that no longer stand.")
        ruling = Said(row["criterion"], "ruling", row["label"], "final", row["reason"], ruling=about)
        yield place, {"id": row["item"]}, [ruling] * stands


TOOL = Tool("Anchorline's rulings", lambda row: row.keys() >= set(RULING_COLUMNS), _read, has_items=False)
