"""The judges' part of the demo: each method, an audit, a tuned version, approvals and a panel."""

from typing import Any

from anchorline.demo.simulation import JUDGES
from annotation.models import Project, User
from judges.audit.actions import start_audit
from judges.connections.actions import save_connection
from judges.models import JudgeVersion
from judges.runs.actions import Started, start_run, work_on_run
from judges.tuning.actions import score_on_test, start_tuning
from judges.versions.actions import save_judge
from judges.versions.queries import judge_named
from judges.versions.schema import check_judge
from metrics.approvals.actions import approve, check_for_drift
from metrics.models import Panel, Viewpoint
from metrics.panels.actions import save_panel


def simulate_judges(project: Project, lead: User, model_url: str) -> None:
    """The last LLM judge is left for the visitor to run, and Next steps to tune."""
    save_connection(name="simulated", provider="openai", base_url=model_url, prices="* 1 4")

    def add(name: str, **values: Any) -> JudgeVersion:
        return save_judge(project=project, spec=check_judge({"name": name, **values}), actor=lead)

    careful, lenient, _ = (
        add(each.name, connection="simulated", model=each.name, replications=1 + (each is JUDGES[0])) for each in JUDGES
    )
    phrases = {"field": "answer", "forbidden": ["guaranteed", "no rush", "good luck"]}
    near = {
        "field": "answer",
        "reference": "policy_extract",
        "connection": "simulated",
        "model": "simulated-embeddings",
    }
    others = [
        add("simulated-checks", kind="checks", criteria="accuracy", **phrases),
        add("simulated-similarity", kind="similarity", criteria="accuracy", precision=80, **near),
    ]
    stages = [judge.name for judge in [*others, careful]]
    cascade = add("simulated-cascade", kind="cascade", criteria="accuracy", stages=stages)
    for judge in [careful, lenient, *others, cascade]:
        _finish(start_run(judge=judge, actor=lead))
    _finish(start_audit(judge=lenient, actor=lead, size=30, by="topic"))
    _finish(check_for_drift(approval=approve(judge=careful, criterion="accuracy", actor=lead), actor=lead))
    approve(judge=lenient, criterion="accuracy", actor=lead)  # The tuning below makes this one stale.
    _finish(start_tuning(judge=lenient, method="memalign", criteria=["accuracy"], actor=lead))
    for name in (lenient.name, cascade.name):
        _finish(score_on_test(judge=judge_named(project, name), actor=lead))
    roles = {"accuracy": Viewpoint.Role.GATE, "next_steps": Viewpoint.Role.RANKER}
    viewpoints = [Viewpoint(rater=careful.rater, criterion=project.criteria.get(key=x), role=roles[x]) for x in roles]
    save_panel(project=project, name="Right and useful", rule=Panel.Rule.GATE, viewpoints=viewpoints, actor=lead)


def _finish(started: Started | None) -> None:
    while started and started[0].is_running:
        work_on_run(started[0])
        started[0].refresh_from_db()
