"""The report: how well the people agree on each criterion, and how each judge does against them."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from annotation.errors import Refusal
from annotation.labels.viewing import note_comparison
from annotation.models import CriterionVersion, Project, Rater, User
from annotation.projects.writing import log
from annotation.rubrics.levels import Level
from annotation.rubrics.queries import current_criteria
from judges.versions.queries import tuned_raters
from metrics.labels import JudgeLabels, Labels, load_labels
from metrics.stats.alpha import alpha, commonest_split, raw_agreement
from metrics.stats.classification import Classification, classify
from metrics.stats.contests import Contests
from metrics.stats.data import ABSENT, FAILED, Estimate
from metrics.stats.kappa import Kappa, pairwise_kappas
from metrics.stats.verdict import Verdict, decide

MOST_PAIRS = 100
RARE = 5


@dataclass(frozen=True)
class PeopleReport:
    names: list[str]
    items: int
    alpha: Estimate
    raw_agreement: Estimate
    level_counts: list[tuple[Level, int]]
    not_applicable: int
    pairs: list[tuple[str, str, Kappa]]
    pair_count: int
    commonest_split: tuple[Level, ...]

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
    classification: Classification


@dataclass(frozen=True)
class CriterionReport:
    version: CriterionVersion
    people: PeopleReport
    judges: list[JudgeReport]  # best first


def build_report(project: Project, *, viewer: User | None, epsilon: float) -> list[CriterionReport]:
    if not 0 <= epsilon < 1:
        raise Refusal(f"Epsilon is {epsilon}, but must be at least 0 and below 1. Usual values: 0.1, 0.15, 0.2.")
    return [
        CriterionReport(
            labels.version, report_people(labels), report_judges(project, labels, labels.judges, epsilon, viewer)
        )
        for labels in load_labels(project, current_criteria(project))
    ]


def report_people(labels: Labels) -> PeopleReport:
    ratings, levels, names = labels.ratings, labels.version.levels, [person.name for person in labels.people]
    kappas, pair_count = pairwise_kappas(ratings, most=MOST_PAIRS)
    return PeopleReport(
        names=names,
        items=int(np.count_nonzero(ratings.per_item)),
        alpha=alpha(ratings),
        raw_agreement=raw_agreement(ratings),
        level_counts=list(zip(levels, ratings.counts.sum(axis=0).tolist(), strict=True)),
        not_applicable=int(labels.not_applicable.sum()),
        pairs=[(names[first], names[second], kappa) for (first, second), kappa in kappas.items()],
        pair_count=pair_count,
        commonest_split=tuple(levels[position] for position in commonest_split(ratings) or ()),
    )


def report_judges(
    project: Project, labels: Labels, judges: list[JudgeLabels], epsilon: float, viewer: User | None
) -> list[JudgeReport]:
    ratings, reference, tuned = labels.ratings, labels.reference(), tuned_raters(project, labels.version)
    passing = [level.position for level in labels.version.levels if level.passes]
    reports = []
    for judge in judges:
        is_tuned = judge.rater.pk in tuned
        measured = np.where(labels.items.in_test, judge.labels, ABSENT) if is_tuned else judge.labels
        compared = (measured != ABSENT) & (ratings.per_item > 0)
        if compared.any():
            note_comparison([labels.version])
            if is_tuned:
                _log_look(project, judge.rater, viewer)
        verdict = decide(Contests(ratings), measured, epsilon=epsilon)
        if is_tuned:
            verdict = replace(verdict, reason=f"It counts as tuned, so only test items are used. {verdict.reason}")
        reports.append(
            JudgeReport(
                rater=judge.rater,
                tuning="tuned" if is_tuned else "unknown" if judge.rater.imported else "untuned",
                scored=int((judge.labels >= 0).sum()),
                failed=int((judge.labels == FAILED).sum()) - judge.abstained,
                not_applicable=judge.abstained,
                without_reference=int((compared & (reference == ABSENT)).sum()),
                verdict=verdict,
                classification=classify(ratings, reference=reference, judge=measured, passing=passing),
            )
        )
    return sorted(reports, key=lambda report: -(report.verdict.advantage.value or 0))


def _log_look(project: Project, judge: Rater, viewer: User | None) -> None:
    version = judge.judge_version
    detail = f"Measured version {version.number} of the tuned judge {version.name} on the test items."
    if not project.events.filter(kind="look", detail=detail).exists():
        log(project, viewer, "look", detail)
