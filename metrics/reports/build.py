"""The report: how well the people agree on each criterion, and how each judge does against them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Literal

import numpy as np
from django.template.defaultfilters import pluralize

from annotation.errors import Refusal
from annotation.models import CriterionVersion, Project, Rater, User
from annotation.rubrics.levels import Level
from annotation.rubrics.queries import current_criteria
from judges.models import JudgeVersion
from metrics.labels import JudgeLabels, Labels
from metrics.loading import load_labels
from metrics.measured import Measured, measured
from metrics.stats.alpha import alpha, commonest_split, raw_agreement
from metrics.stats.alt_test import MIN_ITEMS
from metrics.stats.classification import Classification, classify
from metrics.stats.contests import Contests
from metrics.stats.data import ABSENT, FAILED, Estimate, Ints, Ratings
from metrics.stats.fleiss import FleissAndGwet, fleiss_and_gwet
from metrics.stats.kappa import Kappa, pairwise_kappas
from metrics.stats.verdict import Verdict, decide

MOST_PAIRS = 100
RARE = 5
NOT_ASKED = "no lead has yet asked to score it on the test items"
HELD = "It counts as tuned, so it gets its verdict on the test items, when a lead asks for that."


@dataclass(frozen=True)
class PeopleReport:
    names: list[str]
    items: int
    alpha: Estimate
    raw_agreement: Estimate
    level_counts: list[tuple[Level, int]]
    not_applicable: int
    commonest_split: tuple[Level, ...]
    labels: Labels

    def pairs(self, most: int = MOST_PAIRS) -> tuple[list[tuple[str, str, Kappa]], int]:
        """Those who share the most items, and the number of pairs who share any."""
        kappas, count = self.labels.shelf.get(("pairs", most), lambda: pairwise_kappas(self.ratings, most=most))
        return [(self.names[first], self.names[second], kappa) for (first, second), kappa in kappas.items()], count

    def fleiss_and_gwet(self) -> FleissAndGwet | None:
        """None for sets: Gwet's coefficient counts the declared levels, and sets are not declared."""
        if (scale := self.ratings.scale).kind == "sets":
            return None
        return self.labels.shelf.get("fleiss", lambda: fleiss_and_gwet(self.ratings, scale.weighting))

    @property
    def ratings(self) -> Ratings:
        return self.labels.ratings

    @property
    def rare_levels(self) -> list[Level]:
        return [level for level, count in self.level_counts if 0 < count < RARE]


@dataclass(frozen=True)
class JudgeReport:
    rater: Rater
    tuning: Literal["untuned", "tuned", "unknown"]
    scored: int
    failed: int
    not_applicable: int
    without_reference: int  # items that it and a person labelled, but that have neither a ruling nor a majority
    verdict: Verdict
    classify: Callable[[], Classification]
    labels: Ints  # those that it is measured on
    held: JudgeVersion | None

    @cached_property
    def classification(self) -> Classification:
        """It takes longer than the verdict, and not every page shows it."""
        return self.classify()


@dataclass(frozen=True)
class CriterionReport:
    version: CriterionVersion
    people: PeopleReport
    judges: list[JudgeReport]  # best first


def build_report(project: Project, *, viewer: User | None, epsilon: float) -> list[CriterionReport]:
    if not 0 <= epsilon < 1:
        raise Refusal(f"Epsilon is {epsilon}, but must be at least 0 and below 1. Usual values: 0.1, 0.15, 0.2.")
    loaded = load_labels(project, current_criteria(project))
    return [report_on(project, labels, viewer=viewer, epsilon=epsilon) for labels in loaded]


def report_on(project: Project, labels: Labels, *, viewer: User | None, epsilon: float) -> CriterionReport:
    judges = report_judges(project, labels, labels.judges, epsilon, viewer)
    return CriterionReport(labels.version, report_people(labels), judges)


def report_people(labels: Labels) -> PeopleReport:
    ratings, levels = labels.ratings, labels.version.levels

    def figures() -> tuple[Estimate, Estimate, list[int], tuple[int, ...]]:
        counts = np.bincount(ratings.level, minlength=len(levels)).tolist()
        return alpha(ratings), raw_agreement(ratings), counts, commonest_split(ratings) or ()

    coefficient, raw, counts, split = labels.shelf.get("people", figures)
    return PeopleReport(
        names=[person.name for person in labels.people],
        items=int(np.count_nonzero(ratings.per_item)),
        alpha=coefficient,
        raw_agreement=raw,
        level_counts=list(zip(levels, counts, strict=True)),
        not_applicable=len(labels.abstentions),
        commonest_split=tuple(levels[position] for position in split),
        labels=labels,
    )


def verdict_on(
    labels: Labels,
    judge: Measured,
    contests: Callable[[], Contests],
    epsilon: float,
    *,
    expert: int | None = None,
    least: int = MIN_ITEMS,
) -> Verdict:
    """`contests` gives those against that `expert`, and is called only if the verdict is not kept."""
    key = "verdict", judge.key, epsilon, expert, least
    return labels.shelf.get(key, lambda: decide(contests(), judge.labels, epsilon=epsilon, least=least))


def classification_of(labels: Labels, judge: Measured) -> Classification:
    return labels.ruled_shelf.get(
        ("classification", judge.key),
        lambda: classify(labels.ratings, reference=labels.reference(), judge=judge.labels, passing=labels.passing),
    )


def report_judges(
    project: Project,
    labels: Labels,
    judges: list[JudgeLabels],
    epsilon: float,
    viewer: User | None,
    *,
    expert: int | None = None,
    least: int = MIN_ITEMS,
) -> list[JudgeReport]:
    if not judges:
        return []
    ratings, reference = labels.ratings, labels.reference()
    contests = cache(lambda: Contests(ratings, expert=expert))
    reports = []
    for judge in judges:
        found = measured(project, labels, judge, viewer)
        verdict = verdict_on(labels, found, contests, epsilon, expert=expert, least=least)
        reason = verdict.reason
        if verdict.conclusion == "not_enough_evidence" and verdict.more_items:
            reason += (
                f" Label about {verdict.more_items:,} more {'test ' * found.tuned}item{pluralize(verdict.more_items)}."
            )
        if found.tuned:
            reason = f"It counts as tuned, so only test items are used. {reason}"
        if found.held:
            verdict, reason = (
                replace(verdict, more_items=None, lacking={}, advantage=Estimate.undefined(NOT_ASKED)),
                HELD,
            )
        reports.append(
            JudgeReport(
                rater=judge.rater,
                tuning="tuned" if found.tuned else "unknown" if judge.rater.imported else "untuned",
                scored=int(np.count_nonzero(judge.labels >= 0)),
                failed=int(np.count_nonzero(judge.labels == FAILED)) - judge.abstained,
                not_applicable=judge.abstained,
                without_reference=int(
                    np.count_nonzero((found.labels != ABSENT) & (ratings.per_item > 0) & (reference == ABSENT))
                ),
                verdict=replace(verdict, reason=reason),
                classify=partial(classification_of, labels, found),
                labels=found.labels,
                held=found.held,
            )
        )
    return sorted(reports, key=lambda report: -(report.verdict.advantage.value or 0))
