import re
from collections.abc import Iterator, Sequence

from django.db import transaction

from annotation.errors import Refusal, quoted
from annotation.labels.counting import has_labels
from annotation.models import CriterionVersion, Project, Rater, User
from annotation.projects.writing import lock, log
from annotation.rubrics.merit import merits
from annotation.rubrics.queries import pooled, scored_criteria
from metrics.models import Panel, Viewpoint

Role, Rule = Viewpoint.Role, Panel.Rule
MOST_VIEWPOINTS = 8
RANKINGS = (Rule.BORDA, Rule.COPELAND)


@transaction.atomic
def save_panel(
    *,
    project: Project,
    name: str,
    rule: str,
    viewpoints: Sequence[Viewpoint],
    actor: User | None,
    existing: Panel | None = None,
) -> Panel:
    lock(project)
    panel, voters = existing or Panel(project=project), [x for x in viewpoints if x.role != Role.BLEND]
    if not 0 < len(name) <= 60 or not name.isprintable():
        raise Refusal("A panel needs a name of at most 60 characters, on one line.")
    if project.panels.filter(name=name).exclude(pk=panel.pk).exists():
        raise Refusal(f"A panel named {quoted(name)} already exists.")
    if not 2 <= len(voters) <= MOST_VIEWPOINTS:
        raise Refusal(f"A panel has from 2 to {MOST_VIEWPOINTS} viewpoints, not counting blended ones.")
    if len({(x.rater_id, x.criterion_id) for x in viewpoints}) < len(viewpoints):
        raise Refusal("One judge and criterion is given twice.")
    criteria = comparable_criteria(project, viewpoints)
    roles = [x.role for x in voters]
    if max(map(roles.count, (Role.GATE, Role.RANKER))) > 1 or (
        rule == Rule.GATE and not {Role.GATE, Role.RANKER} <= set(roles)
    ):
        raise Refusal("For the rule that one must pass, mark one viewpoint that must pass and one that ranks.")
    unmarked = [
        x.name
        for x, each in zip(criteria, viewpoints, strict=True)
        if each.role != Role.BLEND and not any(y.passes for y in x.levels)
    ]
    if unmarked and rule not in ("", *RANKINGS):
        raise Refusal(f"This rule needs a passing level, and {unmarked[0]} has none. Mark one in the rubric.")
    if not any(x.weight for x in voters):
        raise Refusal("At least one viewpoint needs a weight above 0.")
    panel.name, panel.rule = name, rule
    panel.save()
    panel.viewpoints.all().delete()
    for viewpoint in viewpoints:
        viewpoint.panel = panel
        viewpoint.save()
    log(project, actor, "panel", f"Saved the panel {name}. Its rule: {panel.get_rule_display().lower() or 'none'}.")
    return panel


@transaction.atomic
def delete_panel(*, panel: Panel, actor: User) -> None:
    log(panel.project, actor, "panel", f"Deleted the panel {panel.name}.")
    panel.delete()


def panel_named(project: Project, name: str) -> Panel:
    panels = {panel.name: panel for panel in project.panels.order_by("name")}
    if name not in panels:
        raise Refusal(f"The project has no panel named {quoted(name)}. It has: {', '.join(panels) or 'none'}.")
    return panels[name]


def possible_viewpoints(project: Project) -> Iterator[Viewpoint]:
    """Each judge on each criterion that it has scored or, as a latest version, will."""
    judges = project.raters.filter(kind=Rater.Kind.JUDGE).select_related("judge_version").order_by("name")
    for version in scored_criteria(project):
        for rater in judges.annotate(scored=has_labels(pooled([version]))):
            judge = getattr(rater, "judge_version", None)
            if rater.scored or (judge and judge.name == rater.name and version.key in judge.spec.criteria):
                yield Viewpoint(rater=rater, criterion=version.criterion, role="")


def viewpoint_named(project: Project, text: str, role: str) -> Viewpoint:
    """From `judge`, `judge:criterion` or `judge:criterion:weight`."""
    possible = {f"{x.rater.name}:{x.criterion.key}": x for x in possible_viewpoints(project)}
    name, weight = text.rsplit(":", 1) if re.fullmatch(r".+:.+:\d{1,3}(\.\d+)?", text) else (text, "1")
    found = [each for key, each in possible.items() if name in (key, each.rater.name)]
    if len(found) != 1:
        raise Refusal(f"{quoted(text)} does not name one viewpoint. There are: {', '.join(possible) or 'none'}.")
    found[0].role, found[0].weight = role, float(weight)
    return found[0]


def comparable_criteria(project: Project, viewpoints: Sequence[Viewpoint]) -> list[CriterionVersion]:
    """Each viewpoint's. Their levels must run from worse to better, in as many steps."""
    current = {version.criterion_id: version for version in scored_criteria(project)}
    if gone := [x for x in viewpoints if x.criterion_id not in current]:
        raise Refusal(f"{gone[0].criterion.key} is no longer in the rubric. Edit the panel.")
    criteria = [current[viewpoint.criterion_id] for viewpoint in viewpoints]
    for version in criteria:
        if sorted(merits(version) or ()) != list(range(len(version.levels))):
            raise Refusal(f"The levels of {version.name} do not run from worse to better, so it cannot be a viewpoint.")
        if len(version.levels) != len(criteria[0].levels):
            sizes = (
                f"{criteria[0].name} has {len(criteria[0].levels)} levels and {version.name} has {len(version.levels)}"
            )
            raise Refusal(f"The scales are not comparable: {sizes}.")
    return criteria
