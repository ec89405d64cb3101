"""A judge's versions: what changed, what it cost, how each did against its parent, and its verdict and approval."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import yaml
from django.core.paginator import Paginator
from django.db.models import Sum
from django.http import HttpResponse
from django.shortcuts import render

from annotation.labels.viewing import note_comparison
from annotation.models import CriterionVersion, Item
from annotation.projects.access import READERS, ProjectRequest, project_page
from annotation.rubrics.changes import Line
from judges.models import JudgeVersion, Run
from judges.runs.planning import items_in
from judges.sealing import split_counts, teachable
from judges.tuning.needs import METHODS
from judges.versions.queries import criteria_of
from judges.versions.schema import LlmSpec
from judges.versions.views import judge_page
from metrics.approvals.staleness import standing_approvals
from metrics.labels import Labels
from metrics.loading import load_labels
from metrics.measured import exposure, untaught
from metrics.reports.build import JudgeReport, report_judges
from metrics.stats.comparison import Comparison, Difference, compare, standing
from metrics.stats.contests import Contests
from metrics.stats.data import ABSENT
from metrics.stats.significance import adjust, holm


@dataclass(frozen=True)
class Row:
    criterion: CriterionVersion
    comparison: Comparison | None  # with the parent, on validation items
    standing: str
    report: JudgeReport | None
    tested: bool

    @property
    def difference(self) -> Difference | None:
        return self.comparison.differences[self.comparison.deciding] if self.comparison else None


@project_page(READERS)
def history(request: ProjectRequest, pk: int) -> HttpResponse:
    project, (judge, context) = request.project, judge_page(request, pk)
    versions = project.judge_versions.filter(name=judge.name).select_related("parent", "rater", "made_by")
    page = Paginator(versions.order_by("-number"), 6).get_page(request.GET.get("page"))
    criteria = list({x.pk: x for version in page for x in criteria_of(version)}.values())
    loaded, approvals = load_labels(project, criteria), standing_approvals(project, judge.name)
    approved = {(x.approval.judge_id, x.approval.criterion_id) for x in approvals}
    entries = []
    for version in page:
        rows = _rows(request, version, [x for x in loaded if x.version.key in version.spec.criteria])
        runs = version.runs.exclude(purpose__in=[Run.Purpose.TUNING, Run.Purpose.TRIAL])
        entries.append(
            {
                "version": version,
                "lines": changes(version.parent, version) if version.parent else [],
                "rows": [(row, (version.pk, row.criterion.pk) in approved) for row in rows],
                "spent": runs.aggregate(calls=Sum("sent"), cost=Sum("cost")),
                "to_validate": version.parent and any(row.comparison is None for row in rows),
                "to_test": not all(row.tested for row in rows),
            }
        )
    context |= {"page": page, "entries": entries, "approvals": approvals, "exposure": exposure(project)}
    context |= {"splits": criteria and split_counts(project, criteria[0]), "criterion": criteria and criteria[0]}
    return render(request, "tuning/history.html", context | {"can_test": items_in(project, Run.Scope.TEST).exists()})


def _rows(request: ProjectRequest, judge: JudgeVersion, loaded: list[Labels]) -> list[Row]:
    comparisons = [against_parent(judge, labels) for labels in loaded]
    effects = iter(adjust([x.differences[x.deciding].effect for x in comparisons if x], holm))
    # An optimiser took the best of many on these very items, so a lead there proves nothing.
    chosen_here = judge.origin in METHODS and METHODS[judge.origin].uses_dspy
    rows = []
    for labels, found in zip(loaded, comparisons, strict=True):
        stands = standing(found.deciding, next(effects)) if found else ""
        own = [each for each in labels.judges if each.rater == judge.rater]
        report = next(iter(report_judges(request.project, labels, own, request.project.epsilon, request.user)), None)
        tested = bool(report and ((report.labels != ABSENT) & labels.items.in_test & (labels.reference() >= 0)).any())
        rows.append(Row(labels.version, found, "chosen" if found and chosen_here else stands, report, tested))
    return rows


def against_parent(judge: JudgeVersion, labels: Labels) -> Comparison | None:
    said = {each.rater.pk: each.labels for each in labels.judges}
    if judge.parent is None or not {judge.rater_id, judge.parent.rater_id} <= said.keys():
        return None
    validation = labels.items.matching("validation", teachable(judge.project).filter(split=Item.Split.VALIDATION))
    usable, reference = validation & untaught(labels, [judge, judge.parent]), labels.reference()
    new, old = (np.where(usable, said[each.rater_id], ABSENT) for each in (judge, judge.parent))
    if not ((new != ABSENT) & (old != ABSENT) & (reference >= 0)).any():
        return None
    note_comparison([labels.version])
    return compare(Contests(labels.ratings), new, old, reference=reference, passing=labels.passing)


def changes(old: JudgeVersion, new: JudgeVersion) -> list[Line]:
    before, after = _parts(old), _parts(new)
    if old.fields and new.fields:
        before["Fields"], after["Fields"] = ", ".join(old.fields), ", ".join(new.fields)
    lines = (Line(what, before.get(what, ""), after.get(what, "")) for what in before | after)
    return [line for line in lines if line.before != line.after]


def _parts(judge: JudgeVersion) -> dict[str, str]:
    """All that goes into its prompts but the rubric, and its settings."""
    values: dict[str, Any] = judge.spec.model_dump(exclude={"name", "lessons"})
    for lesson in judge.spec.lessons if isinstance(judge.spec, LlmSpec) else []:
        on = f"{lesson.criterion}: "
        values[on + "instructions"], values[on + "embeddings"] = lesson.instructions, lesson.embeddings
        values[on + "guidelines"] = "\n".join(guideline.text for guideline in lesson.guidelines)
        values[on + "examples"] = "\n".join(f"{x.item} → {x.label}. {x.reason}".strip() for x in lesson.examples)
        values[on + "memory"] = f"{len(lesson.memory)} examples" if lesson.memory else ""
    return {what.replace("_", " ").capitalize(): _text(value) for what, value in values.items()}


def _text(value: Any) -> str:
    return yaml.safe_dump(value, allow_unicode=True).strip() if isinstance(value, list) and value else str(value or "")
