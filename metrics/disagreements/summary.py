"""Which criteria, and which pairs of levels, people disagree on."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from annotation.models import CriterionVersion, Project, Ruling
from annotation.rubrics.levels import Level
from annotation.rulings.queries import standing_rulings
from metrics.disagreements.filters import Filters
from metrics.labels import Labels
from metrics.loading import load_labels
from metrics.stats.data import Estimate
from metrics.stats.intervals import mean_share

MOST_SPLITS = 6


@dataclass(frozen=True)
class Split:
    levels: tuple[Level, Level]
    query: str  # for the queue's `levels` filter
    items: int


@dataclass(frozen=True)
class Source:
    version: CriterionVersion
    disputed: int
    share: Estimate  # of the items that two or more people labelled
    splits: list[Split]  # the commonest first
    on_applying: int  # items that some scored and others said the criterion does not apply to
    causes: list[tuple[str, int]]


def sources(project: Project, filters: Filters) -> list[Source]:
    """The most disputed criterion comes first."""
    rulings = standing_rulings(filters.criteria).exclude(cause="")
    if filters.round:
        rulings = rulings.filter(item__in=filters.round.entries.values("item"))
    causes = Counter(rulings.values_list("version__pool", "cause"))
    found = load_labels(project, filters.criteria, with_judges=False, round=filters.round)
    return sorted((_source(labels, causes) for labels in found), key=lambda source: -(source.share.value or 0))


def _source(labels: Labels, causes: Counter[tuple[int, str]]) -> Source:
    ratings, levels = labels.ratings, labels.version.levels
    shared, used = ratings.per_item + labels.not_applicable > 1, ratings.counts > 0
    on_applying = used.any(axis=1) & (labels.not_applicable > 0)
    disputed = (used.sum(axis=1) > 1) | on_applying
    split = used[disputed].astype(np.float64)
    together = np.triu(split.T @ split, k=1).astype(np.int64)
    commonest = (
        divmod(int(cell), len(levels)) for cell in np.argsort(-together, axis=None, kind="stable")[:MOST_SPLITS]
    )
    given = [(cause.label, causes[labels.version.pool, cause.value]) for cause in Ruling.Cause]
    return Source(
        labels.version,
        int(disputed.sum()),
        mean_share(disputed[shared], ratings.groups[shared], if_empty="no item has labels from two people"),
        [
            Split((levels[a], levels[b]), f"{labels.answer(a)}-{labels.answer(b)}", int(together[a, b]))
            for a, b in commonest
            if together[a, b]
        ],
        int(on_applying.sum()),
        sorted((entry for entry in given if entry[1]), key=lambda entry: -entry[1]),
    )
