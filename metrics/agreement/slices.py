"""Agreement within each round, rubric version, split, or value of a metadata field."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from annotation.models import CriterionVersion, Item, Project
from metrics.fetching import fetch_ints
from metrics.items import field_values
from metrics.labels import Labels
from metrics.loading import load_labels, peoples_rows
from metrics.stats.alpha import alpha, raw_agreement
from metrics.stats.data import Estimate, Ints, Ratings
from metrics.stats.kappa import busiest

MOST_SLICES = 30
FIELD = "field:"


@dataclass(frozen=True)
class Slice:
    name: str
    alpha: Estimate
    raw_agreement: Estimate


def ways_to_slice(project: Project, *, with_metadata: bool) -> dict[str, str]:
    fields = project.fields.filter(shown=False).values_list("name", flat=True) if with_metadata else []
    fixed = {"round": "Round or import", "version": "Rubric version", "split": "Split"}
    return fixed | {FIELD + name: f"Field: {name}" for name in fields}


def slices(project: Project, labels: Labels, by: str) -> tuple[list[Slice], int]:
    """The largest slices, and the number of others."""
    if by == "version":
        parts, total = list(_versions(project, labels)), 0
    else:
        names, code = _codes(project, labels, by)
        kept, total = busiest(code[code >= 0], most=MOST_SLICES).tolist(), np.unique(code[code >= 0]).size
        parts = [(names[each], labels.ratings.where(code == each)) for each in kept]
    return [Slice(name, alpha(ratings), raw_agreement(ratings)) for name, ratings in parts], max(0, total - len(parts))


def _codes(project: Project, labels: Labels, by: str) -> tuple[dict[int, str], Ints]:
    """The slices' names, and each rating's slice."""
    if by == "round":
        return dict(project.batches.values_list("pk", "name")), labels.batches
    if by == "split":
        codes = np.full(len(labels.items.ids), -1)
        for code, split in enumerate(Item.Split):
            codes[labels.items.in_split(project, split)] = code
        return dict(enumerate(str(split.label) for split in Item.Split)), codes[labels.ratings.item]
    values, by_field = field_values(project, labels.items, [by.removeprefix(FIELD)])
    return dict(enumerate(values)), by_field[0, labels.ratings.item]


def _versions(project: Project, current: Labels) -> Iterator[tuple[str, Ratings]]:
    """Every wording that people labelled under, those of an earlier meaning too."""
    versions: list[CriterionVersion] = list(current.version.criterion.versions.order_by("pk"))
    for pool in dict.fromkeys(version.pool for version in versions):
        wordings, is_current = [version for version in versions if version.pool == pool], pool == current.version.pool
        for labels in [current] if is_current else load_labels(project, wordings[-1:], with_judges=False):
            given_under = _wordings(project, labels)
            for version in wordings:
                if (given_under == version.pk).any():
                    name = f"Version {version.since}{'' if is_current else ', earlier meaning'}"
                    yield name, labels.ratings.where(given_under == version.pk)


def _wordings(project: Project, labels: Labels) -> Ints:
    """For each rating, the version that it was given under, or −1 if it was changed just now."""
    rows = fetch_ints(peoples_rows(project, labels), "item", "rater", "version")
    return np.append(rows[:, 2], -1).take(labels.places(rows[:, 0], rows[:, 1]))
