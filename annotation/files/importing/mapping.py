"""What a file's columns are for, and what its words stand for. Pages, commands and the API all end up with these."""

from collections.abc import Callable
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from annotation.errors import Refusal, quoted
from annotation.files.reading.tables import Table, open_table
from annotation.files.rows import SAID, Said
from annotation.files.source import Source

Kind = Literal["human", "judge", "final"]
Role = Literal[
    "shown", "metadata", "ignore", "human", "judge", "final", "label",
    "rater", "criterion", "kind", "rationale", "replicate", "state",
]  # fmt: skip
KINDS: tuple[Kind, ...] = ("human", "judge", "final")  # as roles: a column that holds one rater's labels
ABOUT_A_LABEL: tuple[Role, ...] = ("criterion", "rater", "kind", "rationale", "replicate", "state")
NOT_FIELDS = ("id", "group", "split", SAID)
MISSING, DOES_NOT_APPLY = "(missing)", "(not applicable)"


class Plain(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Column(Plain):
    role: Role
    rater: str = ""  # whose labels or reasons it holds, where no other column says so
    criterion: str = ""


class Reading(Plain):
    """How to make a table of a file. What is left empty is worked out from the file."""

    encoding: str = ""
    separator: str = ""
    sheet: str = ""
    id: str = ""

    def open(self, source: Source, *, sample: int = 0) -> Table:
        source.encoding = self.encoding
        return open_table(source, separator=self.separator, sheet=self.sheet, id_column=self.id, sample=sample)


class Mapping(Plain):
    reading: Reading = Reading()
    id: str
    group: str = ""  # or else the column of that name
    columns: dict[str, Column] = {}
    rest: Literal["shown", "metadata", "ignore"] = "ignore"  # the role of the other columns
    with_items: bool
    with_labels: bool

    def role(self, name: str) -> Role:
        if name == self.id or name in NOT_FIELDS:
            return "ignore"
        return self.columns[name].role if name in self.columns else self.rest

    def named(self, *roles: Role) -> dict[str, Column]:
        return {name: column for name, column in self.columns.items() if column.role in roles}

    @property
    def with_text(self) -> bool:
        return self.with_items and (self.rest != "ignore" or bool(self.named("shown", "metadata")))

    def check(self, source_name: str) -> None:
        for role in ABOUT_A_LABEL:
            names = [name for name, column in self.named(role).items() if not (role == "rationale" and column.rater)]
            if len(names) > 1:
                raise Refusal(f"{source_name}: both {quoted(names[0])} and {quoted(names[1])} would give the {role}.")
        owners: dict[tuple[str, str], str] = {}
        for name, x in self.named("rationale").items():
            if (other := owners.setdefault((x.rater, x.criterion), name)) != name:
                both = f"both {quoted(other)} and {quoted(name)} would give the reasons of {quoted(x.rater)}"
                raise Refusal(f"{source_name}: {both}. Leave one out, or make it metadata.")
        if (holders := list(self.named("label"))) and not self.named("rater"):
            raise Refusal(f"{source_name}: no column says who gave the labels in {quoted(holders[0])}.")
        if not (self.with_items or self.with_labels):
            raise Refusal(f"{source_name}: no column is text or a label, so there is nothing to import.")

    def label_reader(self) -> Callable[[dict[str, Any]], list[Said]]:
        """From a row's values to its labels."""
        general = {x.role: name for name, x in self.named(*ABOUT_A_LABEL).items() if not x.rater}
        shared = [general.get(role) for role in ABOUT_A_LABEL]
        reasons = {(x.rater, x.criterion): name for name, x in self.named("rationale").items() if x.rater}
        holders = self.named("label", *KINDS)
        plans = [
            (
                name,
                x.criterion,
                "" if x.role == "label" else x.rater or name,
                "" if x.role == "label" else x.role,
                reasons.get((x.rater or name, x.criterion)) or reasons.get((x.rater or name, "")),
                name if len(holders) > 1 or x.role != "label" else "",
            )
            for name, x in holders.items()
        ]

        def labels_in(values: dict[str, Any]) -> list[Said]:
            get: Any = values.get
            criterion, rater, kind, why, replicate, state = map(get, shared)
            return get(SAID) or [
                Said(on or criterion, by or rater, get(name), of or kind, get(own, why), replicate, state, column)
                for name, on, by, of, own, column in plans
            ]

        return labels_in


class Words(Plain):
    """What the user has said of the raters, criteria and labels that the files name."""

    kinds: dict[str, Kind] = {}  # by rater
    criteria: dict[str, str] = {}  # the rubric's key for each, or none to leave it out
    read_as: dict[str, dict[str, str]] = {}  # by key, or none for all: a level, MISSING or DOES_NOT_APPLY for a label
    replace: bool = False
    final_saw_judges: bool = False


Planned = tuple[Source, Mapping]
