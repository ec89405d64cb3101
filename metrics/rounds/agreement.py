"""How well people agreed within one round, whether or not its labels count in the report."""

from dataclasses import dataclass

from annotation.models import Assignment, CriterionVersion, Round
from annotation.rounds.checks import criteria_in
from annotation.rubrics.queries import criteria_at, current_criteria
from metrics.loading import load_labels
from metrics.reports.build import report_people
from metrics.stats.data import Estimate


@dataclass(frozen=True)
class Agreement:
    version: CriterionVersion
    raw: Estimate
    alpha: Estimate
    is_current: bool  # whether the criterion still means this


def rubrics_used(round: Round) -> list[int]:
    answered = Assignment.objects.filter(seat__round=round, state=Assignment.State.DONE)
    return sorted(answered.values_list("rubric", flat=True).distinct())


def versions_used(round: Round) -> list[CriterionVersion]:
    """The latest wording of each meaning that was answered in the round."""
    used = (criteria_in(round, criteria_at(round.project, number)) for number in rubrics_used(round))
    return list({version.pool: version for criteria in used for version in criteria}.values())


def agreement_in(round: Round) -> list[Agreement]:
    """On each criterion on which two people have labelled the same item."""
    current = {version.pool for version in current_criteria(round.project)}
    return [
        Agreement(labels.version, people.raw_agreement, people.alpha, labels.version.pool in current)
        for labels in load_labels(round.project, versions_used(round), with_judges=False, round=round)
        if (labels.ratings.per_item > 1).any() and (people := report_people(labels))
    ]
