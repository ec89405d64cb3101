"""The report as `report --json` prints it. `docs/commands.md` describes the keys."""

from dataclasses import asdict
from typing import Any

from annotation.models import Project
from metrics.measured import exposure
from metrics.reports.build import CriterionReport, JudgeReport, PeopleReport
from metrics.reports.caveats import caveats
from metrics.stats.classification import Rates
from metrics.stats.data import Estimate
from metrics.stats.kappa import Kappa

Json = dict[str, Any]


def report_as_json(project: Project, report: list[CriterionReport], *, epsilon: float) -> Json:
    criteria = {
        criterion.version.key: {
            "scale": criterion.version.scale,
            "humans": _people(criterion.people),
            "judges": {judge.rater.name: _judge(criterion, judge) for judge in criterion.judges},
        }
        for criterion in report
    }
    general = {"project": project.slug, "epsilon": epsilon, "caveats": caveats(project)}
    return general | {"test_items": asdict(exposure(project)), "criteria": criteria}


def _plain(result: Any) -> Json | None:
    return None if result is None else asdict(result)


def _kappa(kappa: Kappa) -> Json:
    return {
        "kappa": asdict(kappa.plain),
        "linear_kappa": _plain(kappa.linear),
        "quadratic_kappa": _plain(kappa.quadratic),
    }


def _people(people: PeopleReport) -> Json:
    pairs, pair_count = people.pairs()
    return {
        "raters": len(people.names),
        "items": people.items,
        "alpha": asdict(people.alpha),
        "raw_agreement": asdict(people.raw_agreement),
        **(_plain(people.fleiss_and_gwet()) or {"fleiss": None, "gwet": None}),
        "level_counts": {level.label: count for level, count in people.level_counts},
        "not_applicable": people.not_applicable,
        "pair_count": pair_count,
        "pairs": [{"raters": [first, second], **_kappa(kappa)} for first, second, kappa in pairs],
    }


def _judge(criterion: CriterionReport, judge: JudgeReport) -> Json:
    measures, labels = judge.classification, [level.label for level in criterion.version.levels]
    one_sided = Estimate.undefined("the rubric does not divide the levels into those that pass and the rest")
    return {
        "scored": judge.scored,
        "failed": judge.failed,
        "not_applicable": judge.not_applicable,
        "tuning": judge.tuning,
        "awaits_test": bool(judge.held),
        "verdict": judge.verdict.conclusion,
        "verdict_reason": judge.verdict.reason,
        "more_items": judge.verdict.more_items,
        "alt_test": _alt_test(criterion, judge),
        "without_reference": judge.without_reference,
        "accuracy": asdict(measures.accuracy),
        "baseline_accuracy": asdict(measures.baseline),
        "balanced_accuracy": asdict(measures.balanced_accuracy),
        "mcc": _plain(measures.mcc),
        "errors": _plain(measures.errors),
        **_kappa(measures.kappa),
        **asdict(measures.passing or Rates(one_sided, one_sided, one_sided, one_sided)),
        "levels": {label: asdict(rates) for label, rates in zip(labels, measures.per_level, strict=True)},
        "confusion": measures.confusion,
    }


def _alt_test(criterion: CriterionReport, judge: JudgeReport) -> Json:
    verdict, names, version = judge.verdict, criterion.people.names, criterion.version
    constant = verdict.constant_level
    return {
        **(_plain(verdict.outcome) or {"winning_rate": None, "passed": None}),
        "advantage_probability": verdict.advantage.value,
        "advantage": asdict(verdict.advantage),
        "reason": None if verdict.outcome else verdict.advantage.reason,
        "scoring": "neg_rmse"
        if version.ordered
        else "similarity"
        if criterion.people.ratings.scale.kind == "sets"
        else "accuracy",
        "annotators": {names[person]: asdict(result) for person, result in verdict.annotators.items()},
        "items_lacking": {names[person]: lacking for person, lacking in verdict.lacking.items()},
        "without_failures": _plain(verdict.without_failures),
        "exact": _plain(verdict.exact),
        "clustered": _plain(verdict.clustered),
        "passing_constant": None if constant is None else version.levels[constant].label,
        "sweep": [{"epsilon": epsilon, **asdict(outcome)} for epsilon, outcome in verdict.sweep.items()],
        "balanced": _plain(verdict.balanced),
    }
