"""What a panel's page shows: each viewpoint, each pair of them, each blend, and the rules."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from annotation.errors import Refusal
from annotation.projects.writing import log
from metrics.models import Panel
from metrics.panels.scores import Scores, View, load_scores
from metrics.stats.data import FAILED, NOTHING_SHARED, Effect, Estimate, Ints
from metrics.stats.intervals import NO_SPREAD, mean_share
from metrics.stats.significance import LEVEL, adjust, holm
from metrics.stats.viewpoints import FAIL, PASS, SPLIT, Decision, Tension, sides, tension

OUTCOMES = {PASS: "Passes", SPLIT: "No majority", FAIL: "Fails"}


@dataclass(frozen=True)
class Pair:
    places: tuple[int, int]
    first: View
    second: View
    grid: list[list[int]]
    apart: Estimate  # their labels, with replicates combined
    tension: Tension
    excess: Effect  # adjusted for the number of pairs

    @property
    def rows(self) -> list[tuple[Any, list[tuple[int, int]]]]:
        """Each level of the first, with a count and a gap for each of the second."""
        levels = enumerate(zip(self.first.levels, self.grid, strict=True))
        return [(level, [(count, abs(x - y)) for y, count in enumerate(row)]) for x, (level, row) in levels]

    @property
    def higher(self) -> tuple[int, int]:
        return int(np.tril(self.grid, -1).sum()), int(np.triu(self.grid, 1).sum())

    @property
    def is_real(self) -> bool | None:
        """None where noise could not be measured."""
        found = self.excess.estimate
        if found.value is None or (found.low is None and found.reason != NO_SPREAD):
            return None
        return found.value > 1e-9 and (self.excess.p_value or 0) <= LEVEL


def each_viewpoint(scores: Scores) -> list[dict[str, Any]]:
    def share(view: View, flag: str) -> Estimate | None:
        kept = view.ranks >= 0
        marked = any(getattr(level, flag) for level in view.levels)
        return mean_share(view.where(flag)[kept], scores.items.groups[kept], if_empty="not run yet") if marked else None

    return [
        {
            "view": view,
            "counts": list(
                zip(
                    view.levels,
                    np.bincount(view.ranks[view.ranks >= 0], minlength=len(view.levels)).tolist(),
                    strict=True,
                )
            ),
            "failed": int((view.ranks == FAILED).sum()),
            "passes": share(view, "passes"),
            "fatal": share(view, "fatal"),
        }
        for view in scores.voters + scores.blends
    ]


def each_pair(scores: Scores) -> list[Pair]:
    groups, pairs = scores.items.groups, list(combinations(enumerate(scores.voters), 2))
    tensions = [tension(first.counts, second.counts, groups) for (_, first), (_, second) in pairs]
    found = []
    for ((i, first), (j, second)), each, excess in zip(
        pairs, tensions, adjust([x.excess for x in tensions], holm), strict=True
    ):
        both, size = (first.ranks >= 0) & (second.ranks >= 0), len(first.levels)
        grid = np.bincount(first.ranks[both] * size + second.ranks[both], minlength=size**2).reshape(size, size)
        apart = mean_share((first.ranks != second.ranks)[both], groups[both], if_empty=NOTHING_SHARED)
        found.append(Pair((i, j), first, second, grid.tolist(), apart, each, excess))
    return found


def each_blend(scores: Scores) -> list[tuple[View, list[tuple[str, Estimate]]]]:
    names = [*(f"With {view.name}" for view in scores.voters), "Between them", "Outside them"]
    found = []
    for blend in scores.blends:
        kept = scores.complete & (blend.ranks >= 0)
        shares = sides(
            blend.ranks[kept], np.array([view.ranks[kept] for view in scores.voters]), scores.items.groups[kept]
        )
        found.append((blend, list(zip(names, shares, strict=True))))
    return found


def changed_between(first: Decision, second: Decision) -> Ints:
    """The items whose outcome differs or, if a rule only ranks, whose place does, the furthest moved first."""
    if first.outcome is not None and second.outcome is not None:
        return np.flatnonzero(first.outcome != second.outcome)
    moved = np.abs(first.places - second.places)
    return np.argsort(-moved, kind="stable")[: np.count_nonzero(moved)]


def in_words(decision: Decision, rows: list[int]) -> list[str]:
    places = decision.places
    return [
        (f"{OUTCOMES[decision.outcome[x]]}, place" if decision.outcome is not None else "Place") + f" {places[x]:,}"
        for x in rows
    ]


def verdict_rows(panel: Panel) -> Iterator[dict[str, Any]]:
    """Every item, sealed or not, as an export is complete. One that a viewpoint has not scored has no verdict."""
    scores, keys = load_scores(panel), dict(panel.project.items.values_list("pk", "key"))
    if panel.rule and panel.rule not in scores.rules:
        raise Refusal("A viewpoint's criterion no longer has a passing level. Edit the panel.")
    verdicts: dict[int, dict[str, Any]] = {}
    if panel.rule and scores.complete.any():
        decision = scores.decision(panel.rule)
        for at, (row, place) in enumerate(
            zip(np.flatnonzero(scores.complete).tolist(), decision.places.tolist(), strict=True)
        ):
            outcome = None if decision.outcome is None else OUTCOMES[decision.outcome[at]].lower()
            verdicts[row] = {"outcome": outcome, "place": place}
    log(panel.project, None, "export", f"Exported the verdicts of the panel {panel.name}.")
    for row, pk in enumerate(scores.items.ids.tolist()):
        levels = {
            x.name: x.levels[x.ranks[row]].label if x.ranks[row] >= 0 else None for x in scores.voters + scores.blends
        }
        yield {"item": keys[pk], "levels": levels, "outcome": None, "place": None} | verdicts.get(row, {})
