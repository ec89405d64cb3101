"""Whether an approval still holds. That is worked out on each reading, so it cannot lag behind a change."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import QuerySet

from annotation.models import Project
from annotation.rubrics.merit import closeness
from judges.models import Call, JudgeVersion, Run
from judges.versions.portable import portable
from metrics.models import Approval
from metrics.stats.data import FAILED, Effect, Floats, Ints
from metrics.stats.stability import combine_answers, drift_check

OF_THE_MODEL = ("provider", "parameters")


@dataclass(frozen=True)
class Check:
    run: Run
    changed: int  # items with another label than before
    nearer: Effect  # the share of items that are now nearer to people's answer, less the share that are further
    drifted: bool


@dataclass(frozen=True)
class Standing:
    approval: Approval
    reasons: list[str]  # why it is stale
    checks: list[Check]


def standing_approvals(project: Project, name: str = "") -> list[Standing]:
    approvals = Approval.objects.filter(judge__project=project, withdrawn=False).select_related("judge", "criterion")
    return [standing_of(x) for x in (approvals.filter(judge__name=name) if name else approvals).order_by("pk")]


def standing_of(approval: Approval) -> Standing:
    checks = [
        _check(approval, run, place) for place, run in enumerate(drift_runs(approval).filter(state="finished"), 1)
    ]
    reasons = list(_changes(approval))
    reasons += [f"The check of {x.run.started_at:%d %b %Y} shows drift." for x in checks if x.drifted][:1]
    return Standing(approval, reasons, checks)


def drift_runs(approval: Approval) -> QuerySet[Run]:
    return approval.judge.runs.filter(purpose=Run.Purpose.DRIFT, criterion=approval.criterion).order_by("pk")


def _changes(approval: Approval) -> Iterator[str]:
    judge, criterion = approval.judge, approval.criterion
    if criterion.until:
        yield "The criterion or the guidelines have changed."
    elif what := _differs(approval.portable, judge, approval):
        yield f"Its {what} has changed."
    later = (
        judge.project.judge_versions.filter(name=judge.name, created_at__gt=approval.given_at).order_by("number").last()
    )
    if later and not criterion.until and (what := _differs(approval.portable, later, approval)):
        yield f"Version {later.number} has taken its place, with another {what}."
    purposes = [Run.Purpose.LABELS, Run.Purpose.DRIFT, Run.Purpose.AUDIT]
    runs = judge.runs.filter(purpose__in=purposes, started_at__gt=approval.given_at)
    served = {
        x for run in runs for x in Call.objects.filter(run=run).order_by("-pk").values_list("model", flat=True)[:50]
    }
    if approval.served and (others := sorted(served - {"", *approval.served})):
        yield f"The provider now answers with the model {others[0]}, and then answered with {approval.served[0]}."


def _differs(before: dict[str, Any], judge: JudgeVersion, approval: Approval) -> str:
    if approval.criterion.key not in judge.spec.criteria:
        return "criterion"
    now = portable(judge, approval.criterion)
    keys = {key for key in (before.keys() | now.keys()) - {"version"} if before.get(key) != now.get(key)}
    if not keys:
        return ""
    return "model" if keys <= set(OF_THE_MODEL) else "prompt" if judge.kind == "llm" else "set of rules"


def _check(approval: Approval, run: Run, number: int) -> Check:
    criterion, frozen = approval.criterion, approval.frozen
    places = {key: at for at, key in enumerate(frozen)}
    rows = [
        (places[key], int(x), FAILED if level is None else level)
        for key, x, level in run.readings.values_list("item__key", "variant", "level")
    ]
    item, replicate, level = np.array(rows, dtype=np.int64).reshape(-1, 3).T
    now = combine_answers(item, replicate, level, ordered=criterion.ordered, items=len(frozen))
    right, before = np.array(list(frozen.values())).T

    def marks(said: Ints) -> Floats:
        pairs = zip(said.tolist(), right.tolist(), strict=True)
        return np.array([closeness(criterion, None if x < 0 else x, y) for x, y in pairs], dtype=np.float64)

    has_direction = criterion.ordered or len(criterion.levels) == 2
    nearer, drifted = drift_check(before, now, marks(now) - marks(before), has_direction=has_direction, number=number)
    return Check(run, int((now != before).sum()), nearer, drifted)
