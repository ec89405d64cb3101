"""Rates over all items: the judge's own, the people's own, and the two together."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from annotation.models import Project, User
from metrics.labels import JudgeLabels, Labels
from metrics.measured import measured
from metrics.scores.sampling import Sample, splits_were_given
from metrics.stats.correction import NO_SAMPLE, post_strata, prediction_powered, rogan_gladen, stratified
from metrics.stats.data import ABSENT, Bools, Estimate, Floats, Ints
from metrics.stats.intervals import mean_share

ENOUGH_COVERAGE = 0.95
NOT_A_SAMPLE = "the items that people labelled are not known to be a random sample"


@dataclass(frozen=True)
class Rate:
    corrected: Estimate
    raw: Estimate | None  # the judge's, over the items that it scored
    human: Estimate  # from the people's labels alone
    saved: int | None = None


@dataclass(frozen=True)
class Evidence:
    """What is known of each item. Without `level` there is no judge to correct."""

    sample: Sample
    groups: Ints
    labelled: Bools  # with a level from people
    answered: Bools  # by people, if only with "does not apply"
    level: Ints | None = None  # the judge's label
    verdict: Ints | None = None  # 1 where that passes, else 0, FAILED or ABSENT
    untouched: Bools | None = None  # for a tuned judge, the items that it cannot have been tuned on
    by_class: Bools | None = None

    @cached_property
    def census(self) -> bool:
        return bool(self.answered.all() and self.labelled.any())

    @cached_property
    def corrects(self) -> bool:
        """A judge that skipped many items may have skipped them for a reason."""
        return self.level is not None and not self.census and bool(np.mean(self.level != ABSENT) >= ENOUGH_COVERAGE)

    @cached_property
    def sampled(self) -> Bools:
        return self.labelled & (self.census | self.sample.by_chance)

    @cached_property
    def weights(self) -> Floats:
        """How many items each sampled one stands for. All 0 while a stratum has no label."""
        strata = self.sample.strata * (not self.census)
        sizes, seen = np.bincount(strata), np.bincount(strata, self.sampled)
        weights: Floats = (sizes / np.maximum(seen, 1))[strata] * self.sampled * seen.all()
        return weights

    @property
    def method(self) -> str:
        if self.census:
            return "census"
        if self.sampled.any():
            return "stratified" if self.sample.strata.any() else "random"
        return "class" if self.by_class is not None and self.corrects else "none"

    def rate(
        self, human: Floats, judge: Floats | None, among: Bools, *, is_mean: bool = False, is_pass: bool = False
    ) -> Rate:
        """Of values from 0 to 1 per item, over the items `among`."""
        groups, sampled, seen = self.groups[among], self.sampled[among], human[among]
        design = np.zeros(len(seen), dtype=np.int64) if self.census else self.sample.strata[among]
        why = NOT_A_SAMPLE if self.labelled[among].any() else NO_SAMPLE
        alone = mean_share(seen[sampled], groups[sampled], if_empty=why)
        if sampled.any() and np.ptp(design):
            alone = stratified(seen, design, sampled=sampled, groups=groups).estimate
        elif sampled.any() and is_mean:
            alone = prediction_powered(seen, 0 * seen, sampled=sampled, groups=groups)
        if judge is None or self.level is None or self.verdict is None:
            return Rate(alone, None, alone)
        said, level, scored = judge[among], self.level[among], self.level[among] >= 0
        raw = mean_share(said[scored], groups[scored], if_empty="the judge scored none of these items")
        fair = np.ones(len(seen), dtype=np.bool_) if self.untouched is None else self.untouched[among]
        if self.method == "class" and self.by_class is not None and is_pass:
            chosen = (self.by_class & self.labelled)[among] & fair
            others = rogan_gladen(seen, said > 0.5, sampled=chosen, groups=groups)
            return Rate(others.mapped(lambda x: float(np.where(chosen, seen, x).mean())), raw, alone)
        if not (self.corrects and (sampled & fair).any()):
            return Rate(alone, raw, alone)
        if is_mean and not np.ptp(design) and scored.any():
            filled = np.where(scored, said, said[scored].mean())
            return Rate(prediction_powered(seen, filled, sampled=sampled & fair, groups=groups), raw, alone)
        strata = post_strata(design, verdict=self.verdict[among], level=level, sampled=sampled & fair)
        found = stratified(seen, strata, sampled=sampled & fair, groups=groups)
        unused = np.count_nonzero(sampled & ~fair)
        return Rate(found.estimate, raw, alone, found.saved and max(0, found.saved - int(unused)))


@dataclass(frozen=True)
class Scorer:
    """The rates of one criterion, over the items `among` or over all."""

    labels: Labels
    evidence: Evidence
    _by_people: dict[bytes, Floats] = field(default_factory=dict)

    @classmethod
    def of(
        cls, project: Project, viewer: User | None, labels: Labels, judge: JudgeLabels | None, sample: Sample
    ) -> "Scorer":
        labelled = labels.ratings.per_item > np.maximum(labels.not_applicable - 1, 0)
        answered = labels.ratings.per_item + labels.not_applicable > 0
        if judge is None:
            return cls(labels, Evidence(sample, labels.items.groups, labelled, answered))
        untouched = None
        if (found := measured(project, labels, judge, viewer)).tuned:
            # Test items speak for the others only if chance made them test items.
            untouched = labels.items.in_test & (not found.held and not splits_were_given(project))
        verdict = np.where(judge.labels < 0, judge.labels, np.isin(judge.labels, labels.passing))
        by_class = sample.by_class.get(labels.version.criterion_id)
        return cls(
            labels,
            Evidence(sample, labels.items.groups, labelled, answered, judge.labels, verdict, untouched, by_class),
        )

    def by_people(self, points: Floats) -> Floats:
        """The points of each item's reference or, so that hard items are not left out, the mean of its labels'."""
        ratings, reference = self.labels.ratings, self.labels.reference()

        def work_out() -> Floats:
            votes = np.bincount(ratings.item, points[ratings.level], len(reference)) / np.maximum(ratings.per_item, 1)
            return np.where(reference >= 0, points[np.maximum(reference, 0)], votes)

        # Each system's rate asks again.
        if (key := points.tobytes()) not in self._by_people:
            self._by_people[key] = work_out()
        return self._by_people[key]

    def _rate(self, points: Floats, among: Bools | None, **kind: bool) -> Rate:
        level, everything = self.evidence.level, np.ones(len(self.evidence.groups), dtype=np.bool_)
        judge = None if level is None else np.where(level >= 0, points[np.maximum(level, 0)], 0)
        return self.evidence.rate(self.by_people(points), judge, everything if among is None else among, **kind)

    def pass_rate(self, among: Bools | None = None) -> Rate | None:
        passes = np.array([level.passes for level in self.labels.version.levels], dtype=np.float64)
        return self._rate(passes, among, is_pass=True) if np.ptp(passes) else None

    def share(self, position: int, among: Bools | None = None) -> Rate:
        """Of the items at one level or, on a `multi` scale, of those for which one option was picked."""
        sets, size = self.labels.sets, self.labels.ratings.scale.size
        return self._rate(
            (np.arange(size) == position if sets is None else sets >> position & 1).astype(np.float64), among
        )

    def mean(self, among: Bools | None = None) -> Rate | None:
        """The mean score on an ordered scale, in the units of its levels."""
        scale = self.labels.ratings.scale
        if not scale.ordered:
            return None
        found, lowest, span = (
            self._rate(scale.unit_values, among, is_mean=True),
            min(scale.values),
            float(np.ptp(scale.values)),
        )

        def in_units(estimate: Estimate) -> Estimate:
            return estimate.mapped(lambda x: lowest + span * x)

        human = in_units(found.human)
        corrected = human if found.corrected is found.human else in_units(found.corrected)
        return Rate(corrected, found.raw and in_units(found.raw), human, found.saved)
