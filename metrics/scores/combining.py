"""A combined score over the criteria whose levels run from worse to better."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from metrics.labels import Labels
from metrics.scores.rates import Evidence, Rate, Scorer
from metrics.stats.combined import Combined, Part, combine
from metrics.stats.data import ABSENT, FAILED, Bools, Floats


@dataclass(frozen=True)
class Totals:
    """The combined score, and the share of items with a fatal level, over the items `among`."""

    evidence: Evidence
    people: Combined
    judge: Combined | None

    def score(self, among: Bools) -> Rate:
        return self.evidence.rate(self.people.score, self.judge.score if self.judge else None, among, is_mean=True)

    def fatal(self, among: Bools) -> Rate:
        judge = self.judge.fatal.astype(np.float64) if self.judge else None
        return self.evidence.rate(self.people.fatal.astype(np.float64), judge, among)


def points_of(labels: Labels) -> Floats | None:
    """From 0 to 1 for each level: by its place on an ordered scale, else by whether it passes or is not fatal."""
    levels = labels.version.levels
    if labels.version.ordered:
        points = labels.ratings.scale.unit_values
        return points if points[0] < points[-1] else 1 - points  # The first level is the lowest, whatever its number.
    good = np.array([x.passes if labels.passing else not x.fatal for x in levels], dtype=np.float64)
    return good if np.ptp(good) and not labels.version.compare else None


def totals(scorers: Sequence[Scorer], points: Sequence[Floats], weights: Sequence[float]) -> Totals:
    parts = [
        Part(each, np.array([level.fatal for level in scorer.labels.version.levels]), weight)
        for scorer, each, weight in zip(scorers, points, weights, strict=True)
    ]
    by_people = [
        (
            scorer.by_people(part.points),
            scorer.by_people(part.fatal.astype(np.float64)) >= 0.5,
            scorer.evidence.labelled,
        )
        for scorer, part in zip(scorers, parts, strict=True)
    ]
    people, first = combine(parts, by_people, [x.evidence.answered for x in scorers]), scorers[0].evidence
    answered = people.known | np.all([scorer.evidence.answered for scorer in scorers], axis=0)
    said = [scorer.evidence.level for scorer in scorers if scorer.evidence.level is not None]
    if len(said) < len(scorers):
        return Totals(Evidence(first.sample, first.groups, people.known, answered), people, None)
    judge = combine(parts, [part.of(labels) for part, labels in zip(parts, said, strict=True)])
    unknown = np.where((np.array(said) == ABSENT).any(axis=0), ABSENT, FAILED)
    level = np.where(judge.known, np.rint(4 * judge.score).astype(np.int64), unknown)
    verdict = np.where(judge.known, ~judge.fatal, unknown)
    untouched = next((x.evidence.untouched for x in scorers if x.evidence.untouched is not None), None)
    return Totals(
        Evidence(first.sample, first.groups, people.known, answered, level, verdict, untouched), people, judge
    )
