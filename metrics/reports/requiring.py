"""For a user's own CI: whether the judges that they rely on can stand in."""

from collections.abc import Sequence

from annotation.errors import Refusal, quoted
from annotation.models import Project, Rater
from metrics.reports.build import CriterionReport
from metrics.reports.figures import CONCLUSIONS


def shortfalls(
    project: Project, report: list[CriterionReport], *, judges: Sequence[str], criteria: Sequence[str]
) -> list[str]:
    """A sentence for each. With no `criteria`, a judge is held to all that it has labelled or is set up to label."""
    known = list(project.raters.filter(kind=Rater.Kind.JUDGE).order_by("name").values_list("name", flat=True))
    verdicts = {x.version.key: {judge.rater.name: judge.verdict for judge in x.judges} for x in report}
    for kind, asked, allowed in (("judge", judges, known), ("criterion", criteria, verdicts)):
        if unknown := [name for name in asked if name not in allowed]:
            raise Refusal(f"There is no {kind} named {quoted(unknown[0])}. There are: {', '.join(allowed) or 'none'}.")
    if criteria and not judges:
        raise Refusal("Name the judge that is required on those criteria.")
    found = []
    for name in judges:
        version = project.judge_versions.filter(rater__name=name).first()
        own = [key for key in verdicts if name in verdicts[key] or (version and key in version.spec.criteria)]
        for key in criteria or own or verdicts:
            if (verdict := verdicts[key].get(name)) is None:
                found.append(f"{name} on {key}: It has labelled nothing.")
            elif verdict.conclusion != "can_stand_in":
                found.append(f"{name} on {key}: {CONCLUSIONS[verdict.conclusion][2]}. {verdict.reason}")
    return found
