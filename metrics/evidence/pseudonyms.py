"""Numbers in place of people's names, in an order that chance sets and that is kept nowhere."""

import random
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from annotation.errors import quoted
from annotation.files.writing import Table
from annotation.models import Annotation, Batch, Project, Rater
from metrics.labels import Labels

WITHHELD = "(withheld)"


class Names:
    """Leaves everything as it is."""

    def person(self, name: str) -> str:
        return name

    def account(self, name: str) -> str:
        return name

    def batch(self, batch: Batch) -> str:
        return batch.name

    def typed(self, text: str) -> str:
        return text

    def sentence(self, text: str) -> str:
        return text

    def in_labels(self, labels: Labels) -> Labels:
        return labels

    def in_table(self, table: Table) -> Table:
        return table


class Pseudonyms(Names):
    """The names of files and rounds, and whatever people typed, may name someone too."""

    def __init__(self, project: Project) -> None:
        people = list(project.raters.filter(kind=Rater.Kind.HUMAN).select_related("user"))
        random.SystemRandom().shuffle(people)
        judges = set(project.raters.filter(kind=Rater.Kind.JUDGE).values_list("name", flat=True))
        numbered = (f"Person {n:0{len(str(len(people)))}}" for n in range(1, len(people) + len(judges) + 1))
        self.people = dict(zip((x.name for x in people), (x for x in numbered if x not in judges), strict=False))
        self.accounts = {x.user.username: self.people[x.name] for x in people if x.user}
        self.sources: dict[str, str] = {}  # A table tells two files of one name no more apart than this does.
        self.batches = {
            x: self.sources.setdefault(f"{x.kind}: {x.name}", f"{x.kind} {len(self.sources) + 1}")
            for x in project.batches.order_by("pk")
        }

    def person(self, name: str) -> str:
        return self.people[name]

    def account(self, name: str) -> str:
        return name if name in ("", "(file)") else self.accounts.setdefault(name, f"Lead {len(self.accounts) + 1}")

    def batch(self, batch: Batch) -> str:
        return self.batches.get(batch, batch.kind)

    def typed(self, text: str) -> str:
        return text and WITHHELD

    def sentence(self, text: str) -> str:
        for batch, name in self.batches.items():
            text = text.replace(quoted(batch.name), name)
        return text

    def in_labels(self, labels: Labels) -> Labels:
        """A report lists people in the order of their names, which would give them away."""
        people = [copy(person) for person in labels.people]
        for person in people:
            person.name = self.person(person.name)
        order = np.argsort([person.name for person in people])
        ratings = replace(labels.ratings, rater=order.argsort()[labels.ratings.rater])
        return replace(labels, people=[people[index] for index in order], ratings=ratings)

    def in_table(self, table: Table) -> Table:
        def rows() -> Iterator[Sequence[Any]]:
            named = (self._in_row(dict(zip(table.columns, row, strict=True))) for row in table.rows)
            for _, on_item in groupby(named, key=lambda row: row["item"]):
                yield from (list(row.values()) for row in sorted(on_item, key=lambda row: row.get("rater", "")))

        return replace(table, rows=rows())

    def _in_row(self, row: dict[str, Any]) -> dict[str, Any]:
        if "author" in row:
            return row | {"author": self.account(row["author"]), "reason": self.typed(row["reason"])}
        row["source"] = self.sources[row["source"]]
        if row["kind"] == Rater.Kind.HUMAN:
            row |= {"rater": self.person(row["rater"]), "rationale": self.typed(row["rationale"])}
            row["label"] = WITHHELD if row["state"] == Annotation.State.NOTE else row["label"]
        return row
