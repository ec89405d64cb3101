from typing import Any

import numpy as np
from django.db import transaction

from annotation.errors import Refusal, quoted
from annotation.models import Annotation, User
from annotation.projects.writing import lock, log
from judges.models import Call, JudgeVersion, Run
from judges.runs.actions import UNLIMITED, Started, ready_to_run, start_drift_check
from judges.versions.actions import is_outdated
from judges.versions.portable import portable
from judges.versions.queries import criterion_of
from metrics.approvals.staleness import drift_runs, standing_of
from metrics.loading import load_labels
from metrics.models import Approval
from metrics.reports.build import report_judges
from metrics.stats.data import ABSENT

MOST_FROZEN = 100


def approve(*, judge: JudgeVersion, criterion: str, actor: User | None) -> Approval:
    """It takes the place of any other version's approval on the criterion."""
    project, version = judge.project, criterion_of(judge, criterion)
    [labels] = load_labels(project, [version])
    own = [each for each in labels.judges if each.rater == judge.rater]
    reports, reference = report_judges(project, labels, own, project.epsilon, actor), labels.reference()
    tested = np.flatnonzero(bool(own) and (reports[0].labels != ABSENT) & (reference >= 0) & labels.items.in_test)
    if not len(tested):
        raise Refusal(f"Score version {judge.number} on the test items first.")
    said = Annotation.objects.filter(rater=judge.rater, counts=True, version__pool=version.pool)
    if is_outdated(judge) or said.exclude(version=version).exists():
        raise Refusal(
            "The rubric or the fields have changed since this version was scored. Score it again as a new one."
        )
    first_of_group = tested[np.unique(labels.items.groups[tested], return_index=True)[1]]
    chosen = np.random.default_rng(0).permutation(first_of_group)[:MOST_FROZEN]
    keys = dict(project.items.filter(pk__in=labels.items.ids[chosen].tolist()).values_list("pk", "key"))
    levels = np.column_stack([reference, reports[0].labels])[chosen].tolist()
    frozen = {
        keys[pk]: [x if x < 0 else labels.answer(x) for x in pair]
        for pk, pair in zip(labels.items.ids[chosen].tolist(), levels, strict=True)
    }
    served = Call.objects.filter(labels__in=said).exclude(model="").values_list("model", flat=True).distinct()
    described = {
        "verdict": reports[0].verdict.conclusion,
        "portable": portable(judge, version),
        "served": sorted(served),
    }
    with transaction.atomic():
        lock(project)
        others = Approval.objects.filter(
            judge__project=project, judge__name=judge.name, criterion__criterion=version.criterion_id
        )
        values = described | {"frozen": frozen, "given_by": actor}
        approval = Approval.objects.get_or_create(judge=judge, criterion=version, defaults=values)[0]
        if reasons := standing_of(approval).reasons:
            raise Refusal(f"Its earlier approval is stale. {' '.join(reasons)} Score it again as a new version.")
        others.update(withdrawn=True)
        approval.withdrawn = False
        approval.save()
        log(project, actor, "approval", f"Approved version {judge.number} of {judge.name} on {version.name}.")
    return approval


def approval_of(judge: JudgeVersion, criterion: str) -> Approval:
    """That of whichever version of the judge is approved."""
    found = Approval.objects.filter(judge__project=judge.project, judge__name=judge.name, withdrawn=False)
    found = found.filter(criterion__criterion__key=criterion) if criterion else found
    if approval := found.order_by("criterion__criterion__position").first():
        return approval
    raise Refusal(f"No version of {judge.name} is approved{criterion and f' on {quoted(criterion)}'}.")


@transaction.atomic
def withdraw(*, approval: Approval, actor: User) -> None:
    Approval.objects.filter(pk=approval.pk).update(withdrawn=True)
    judge = approval.judge
    log(judge.project, actor, "approval", f"Withdrew the approval of {judge.name} on {approval.criterion.name}.")


@transaction.atomic
def check_for_drift(*, approval: Approval, actor: User | None, for_caller: bool = False) -> Started:
    """Ask again about the items that were frozen with the approval."""
    judge = approval.judge
    if approval.criterion.until or is_outdated(judge):
        raise Refusal("The prompt has changed since the approval, so a check could not tell that from drift.")
    if drift_runs(approval).filter(state=Run.State.RUNNING).exists():
        raise Refusal("A check is under way.")
    ready_to_run(judge, actor, UNLIMITED)
    log(judge.project, actor, "run", f"Started a drift check of {judge.name} on {approval.criterion.name}.")
    return start_drift_check(judge, approval.criterion, list(approval.frozen), actor, for_caller=for_caller)


def export_judge(*, approval: Approval, actor: User | None) -> dict[str, Any]:
    judge = approval.judge
    log(judge.project, actor, "export", f"Exported version {judge.number} of the judge {judge.name}.")
    given = {
        "date": approval.given_at.date().isoformat(),
        "verdict": approval.verdict,
        "stale": standing_of(approval).reasons,
    }
    return {"format": "anchorline-judge-1", **approval.portable, "approval": given}
