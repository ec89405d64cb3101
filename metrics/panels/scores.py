"""A panel's labels as arrays of ranks, from the worst level (0) to the best."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from django.db.models.functions import Coalesce

from annotation.kept import Shelf
from annotation.labels.counting import counting_labels
from annotation.models import CriterionVersion
from annotation.rubrics.levels import Level
from annotation.rubrics.merit import merits
from metrics.fetching import fetch_ints
from metrics.items import Items, load_items
from metrics.models import Panel, Viewpoint
from metrics.panels.actions import RANKINGS, Role, Rule, comparable_criteria
from metrics.stats.data import FAILED, Bools, Ints, Scale, positions
from metrics.stats.replicates import combine_replicates
from metrics.stats.viewpoints import Decision, Votes, decide


@dataclass(frozen=True)
class View:
    viewpoint: Viewpoint
    criterion: CriterionVersion
    name: str
    levels: list[Level]  # by rank
    ranks: Ints  # for each item, with its replicates combined, or FAILED or ABSENT
    counts: Ints  # how many replicates gave each item each rank

    def where(self, flag: str) -> Bools:
        """The items whose level `passes`, or is `fatal`."""
        found: Bools = np.array([getattr(level, flag) for level in self.levels])[np.maximum(self.ranks, 0)]
        return found & (self.ranks >= 0)


@dataclass(frozen=True)
class Scores:
    items: Items
    voters: list[View]
    blends: list[View]

    @property
    def complete(self) -> Bools:
        """A failure is not a score, so an item on which a viewpoint failed gets no verdict."""
        found: Bools = np.all([view.ranks >= 0 for view in self.voters], axis=0)
        return found

    @property
    def rules(self) -> list[Panel.Rule]:
        """Those that these viewpoints allow."""
        marked = all(any(level.passes for level in view.levels) for view in self.voters)
        return [rule for rule in Rule if marked or rule in RANKINGS]

    @property
    def gate_and_ranker(self) -> tuple[int, int]:
        """Where they are not marked, the first viewpoint and the next."""
        roles = [view.viewpoint.role for view in self.voters]
        ranker = roles.index(Role.RANKER) if Role.RANKER in roles else None
        gate = roles.index(Role.GATE) if Role.GATE in roles else int(ranker == 0)
        return gate, int(gate == 0) if ranker is None else ranker

    def decision(self, rule: str) -> Decision:
        """On the complete items."""
        kept, views = self.complete, self.voters
        marks = [next((rank for rank, level in enumerate(view.levels) if level.passes), 0) for view in views]
        ranks = np.array([view.ranks[kept] for view in views])
        passes, fatal = (np.array([view.where(flag)[kept] for view in views]) for flag in ("passes", "fatal"))
        weights, (gate, ranker) = np.array([view.viewpoint.weight for view in views]), self.gate_and_ranker
        return decide(
            rule,
            Votes(ranks, passes, fatal, np.array(marks, dtype=np.float64)),
            weights=weights,
            gate=gate,
            ranker=ranker,
        )


def load_scores(panel: Panel) -> Scores:
    viewpoints = list(panel.viewpoints.select_related("rater", "criterion").order_by("pk"))
    criteria = comparable_criteria(panel.project, viewpoints)
    key = *((x.pk, x.rater.name) for x in viewpoints), *(x.pk for x in criteria)  # An edit makes new viewpoints.
    shelf = Shelf.of_labels(panel.project_id).within(("panel", panel.pk), as_of=key)
    return shelf.get("scores", lambda: _load(panel, viewpoints, criteria))


def _load(panel: Panel, viewpoints: list[Viewpoint], criteria: list[CriterionVersion]) -> Scores:
    tables = [
        fetch_ints(
            counting_labels([on], rater=x.rater_id),
            "item",
            "replicate",
            Coalesce("level", FAILED),
        )
        for x, on in zip(viewpoints, criteria, strict=True)
    ]
    items = load_items(panel.project)
    views = [
        _view(*each, items) for each in zip(viewpoints, criteria, _names(viewpoints, criteria), tables, strict=True)
    ]
    return Scores(items, *([x for x in views if (x.viewpoint.role == Role.BLEND) == blend] for blend in (False, True)))


def _names(viewpoints: Sequence[Viewpoint], criteria: Sequence[CriterionVersion]) -> list[str]:
    """As short as tells them apart."""
    for names in ([x.rater.name for x in viewpoints], [x.name for x in criteria]):
        if len(set(names)) == len(names):
            return names
    return [f"{x.rater.name}: {on.name}" for x, on in zip(viewpoints, criteria, strict=True)]


def _view(viewpoint: Viewpoint, criterion: CriterionVersion, name: str, rows: Ints, items: Items) -> View:
    merit, size, count = np.array(merits(criterion)), len(criterion.levels), len(items.ids)
    item, (replicate, level) = positions(items.ids, rows[:, 0]), rows[:, 1:].T
    scale = Scale("ordinal" if criterion.ordered else "nominal", criterion.values)
    label = combine_replicates(item, replicate, level, scale=scale, items=count)
    counts = np.bincount(item[level >= 0] * size + merit[level[level >= 0]], minlength=count * size).reshape(
        count, size
    )
    ranks = np.where(label < 0, label, merit[np.maximum(label, 0)])
    return View(
        viewpoint,
        criterion,
        name,
        [criterion.levels[at] for at in merit.argsort()],
        ranks,
        counts * (ranks >= 0)[:, None],
    )
