from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render

from annotation.models import CriterionVersion, Rater
from annotation.projects.access import READERS, ProjectRequest, project_page
from metrics.labels import load_labels
from metrics.reports.as_json import report_as_json
from metrics.reports.build import build_report, report_judges
from metrics.reports.chart import alpha_chart
from metrics.reports.wording import headline, next_steps
from metrics.stats.alpha import alpha
from metrics.stats.alt_test import MIN_ITEMS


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
        "criteria": criteria,
        "grid": grid,
        "chart": alpha_chart(criteria),
        "advice": list(next_steps(project, criteria)),
        "people": len({name for criterion in criteria for name in criterion.people.names}),
        "items": max(criterion.people.items for criterion in criteria),
        "min_items": MIN_ITEMS,
        "imported_people": project.raters.filter(imported=True, kind=Rater.Kind.HUMAN).exists(),
        "looks": project.events.filter(kind="look").count(),
    }
    return render(request, "reports/report.html", context)


@project_page(READERS)
def report_json(request: ProjectRequest) -> HttpResponse:
    project = request.project
    criteria = build_report(project, viewer=request.user, epsilon=project.epsilon)
    return JsonResponse(report_as_json(project, criteria, epsilon=project.epsilon))


@project_page(READERS)
def verdict(request: ProjectRequest, version: int, rater: int) -> HttpResponse:
    """The evidence behind one judge's verdict on one criterion."""
    project = request.project
    criterion = get_object_or_404(CriterionVersion, pk=version, criterion__project=project)
    if criterion.is_note:
        raise Http404
    [labels] = load_labels(project, [criterion])
    criterion = labels.version
    chosen = [judge for judge in labels.judges if judge.rater.pk == rater]
    if not chosen:
        raise Http404
    [judge] = report_judges(project, labels, chosen, project.epsilon, request.user)
    result, measures = judge.verdict, judge.classification
    context = {
        "version": criterion,
        "judge": judge,
        "alpha": alpha(labels.ratings),
        "annotators": [(labels.people[person].name, row) for person, row in result.annotators.items()],
        "lacking": [(labels.people[person].name, count) for person, count in result.lacking.items()],
        "constant": None if result.constant_level is None else criterion.levels[result.constant_level],
        "levels": list(zip(criterion.levels, measures.confusion, measures.per_level, strict=True)),
    }
    return render(request, "reports/verdict.html", context)
