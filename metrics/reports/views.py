import numpy as np
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render

from annotation.models import CriterionVersion, Rater
from annotation.projects.access import READERS, ProjectRequest, project_page
from metrics.agreement.confusion import REFERENCE, confusion
from metrics.approvals.staleness import standing_approvals
from metrics.loading import load_labels
from metrics.measured import exposure
from metrics.pages.charts import Dot, dot_chart, sweep_chart
from metrics.pages.query import Query, explains_refusals
from metrics.reports.across import across_criteria
from metrics.reports.as_json import report_as_json
from metrics.reports.build import build_report, report_judges
from metrics.reports.caveats import caveats
from metrics.reports.wording import headline, next_steps
from metrics.stats.alpha import alpha
from metrics.stats.alt_test import MIN_ITEMS, MIN_ITEMS_EXACT
from metrics.stats.kappa import busiest, cohen_kappa, kappa_with_peers

MOST_PEOPLE = 30


@project_page(READERS)
def report(request: ProjectRequest) -> HttpResponse:
    project = request.project
    criteria = build_report(project, viewer=request.user, epsilon=project.epsilon)
    by_name = [{judge.rater.name: judge for judge in criterion.judges} for criterion in criteria]
    names = dict.fromkeys(name for judges in by_name for name in judges)
    grid = [
        (name, [(c.version, judges.get(name)) for c, judges in zip(criteria, by_name, strict=True)]) for name in names
    ]
    grid.sort(key=lambda row: -sum(judge.verdict.conclusion == "can_stand_in" for _, judge in row[1] if judge))
    context = {
        "headline": headline(criteria),
        "caveats": caveats(project),
        "criteria": criteria,
        "grid": grid,
        "chart": dot_chart([Dot(c.version.name, c.people.alpha) for c in criteria], 0, 1, width=600),
        "advice": list(next_steps(project, criteria)),
        "people": len({name for criterion in criteria for name in criterion.people.names}),
        "items": max(criterion.people.items for criterion in criteria),
        "imported_people": project.raters.filter(imported=True, kind=Rater.Kind.HUMAN).exists(),
        "exposure": exposure(project),
        "approvals": standing_approvals(project),
    }
    return render(request, "reports/report.html", context)


@project_page(READERS)
def report_json(request: ProjectRequest) -> HttpResponse:
    project = request.project
    criteria = build_report(project, viewer=request.user, epsilon=project.epsilon)
    return JsonResponse(report_as_json(project, criteria, epsilon=project.epsilon))


@project_page(READERS)
def across(request: ProjectRequest) -> HttpResponse:
    """Each judge on all criteria at once."""
    judges, items = across_criteria(request.project, request.user)
    chart = dot_chart([Dot(judge.rater.name, judge.advantage) for judge in judges], 0, 1)
    passing = sum(judge.conclusion == "can_stand_in" for judge in judges)
    context = {"judges": judges, "chart": chart, "passing": passing, "items": items}
    return render(request, "reports/across.html", context | {"caveats": caveats(request.project)})


@project_page(READERS)
@explains_refusals
def verdict(request: ProjectRequest, version: int, rater: int) -> HttpResponse:
    """The evidence behind one judge's verdict on one criterion."""
    project, query = request.project, Query(request)
    loaded = load_labels(project, [get_object_or_404(CriterionVersion, pk=version, criterion__project=project)])
    chosen = [judge for labels in loaded for judge in labels.judges if judge.rater.pk == rater]
    if not chosen:
        raise Http404
    [labels] = loaded
    ratings, levels, people = labels.ratings, labels.version.levels, labels.people
    experts = {str(person.pk): (f"{person.name}, as the one expert", place) for place, person in enumerate(people)}
    expert = query.pick("expert", "Measure against", {"": ("The other people", None), **experts})
    sizes = {"": (f"{MIN_ITEMS} items", MIN_ITEMS), "1": (f"{MIN_ITEMS_EXACT} items (exact test)", MIN_ITEMS_EXACT)}
    least = query.pick("small", "Test people with at least", sizes)
    [judge] = report_judges(project, labels, chosen, project.epsilon, request.user, expert=expert, least=least)
    result, measures = judge.verdict, judge.classification
    beside = ratings.where(judge.labels[ratings.item] >= 0)
    kappas = [
        (
            people[person],
            cohen_kappa(beside.of(person), judge.labels, scale=ratings.scale, groups=ratings.groups).fitting,
            kappa_with_peers(beside, person),
        )
        for person in busiest(beside.rater, most=MOST_PEOPLE).tolist()
    ]
    dots = [dot for person, own, peers in kappas for dot in (Dot(person.name, own), Dot("", peers, "hollow"))]
    table = confusion(request, labels, np.array(measures.confusion), first=REFERENCE, second=rater)
    context = {
        "version": labels.version,
        "judge": judge,
        "caveats": caveats(project),
        "query": query,
        "exposure": exposure(project),
        "items": int(np.count_nonzero(ratings.per_item)),
        "expert": None if expert is None else people[expert],
        "on_sets": labels.sets is not None,
        "alpha": alpha(ratings),
        "alpha_without": alpha(beside),
        "alpha_with": alpha(beside.joined_by(np.where(beside.per_item >= 2, judge.labels, -1))),
        "annotators": [(people[person].name, row) for person, row in result.annotators.items()],
        "lacking": [(people[person].name, count) for person, count in result.lacking.items()],
        "constant": result.constant and levels[result.constant.level],
        "sweep": result.constant and sweep_chart(result.sweep, result.constant.sweep, project.epsilon),
        "kappas": kappas,
        "kappa_chart": dot_chart(dots, 0, 1),
        "more_people": np.count_nonzero(np.bincount(beside.rater)) - len(kappas),
        "confusion": table,
        "levels": [(level, measures.per_level[level.position]) for level in table.levels],
    }
    return render(request, "reports/verdict.html", context)
