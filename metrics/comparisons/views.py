"""Two judges, or two versions of one, on every criterion that both have scored."""

from dataclasses import dataclass

import numpy as np
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.text import get_text_list

from annotation.models import CriterionVersion, Rater
from annotation.projects.access import READERS, ProjectRequest, project_page
from annotation.rubrics.queries import current_criteria
from metrics.labels import Labels
from metrics.loading import load_labels
from metrics.measured import Measured, measured
from metrics.pages.charts import Dot, dot_chart
from metrics.pages.query import Query, explains_refusals
from metrics.stats.comparison import Comparison, Difference, Measure, Standing, compare, standing
from metrics.stats.contests import Contests
from metrics.stats.data import Effect, Estimate
from metrics.stats.planning import for_difference
from metrics.stats.significance import adjust, holm

MEASURES: dict[Measure, str] = {
    "accuracy": "Accuracy",
    "absolute_error": "Mean absolute error",
    "tpr": "TPR",
    "tnr": "TNR",
    "f1": "F1",
    "kappa": "Kappa, weighted if levels are ordered",
    "advantage": "Advantage probability",
}


@dataclass(frozen=True)
class Line:
    name: str
    difference: Difference
    adjusted: Effect
    standing: Standing


@dataclass(frozen=True)
class Result:
    version: CriterionVersion
    tuned: bool
    comparison: Comparison
    lines: list[Line]  # the deciding one first
    gain: Estimate  # the deciding difference as a share of its range, and above 0 where the first judge leads
    no_worse: bool
    needed: int | None  # items that would show the present difference in accuracy


@project_page(READERS)
@explains_refusals
def comparison(request: ProjectRequest) -> HttpResponse:
    query, loaded = Query(request), load_labels(request.project, current_criteria(request.project))
    raters = sorted({judge.rater for labels in loaded for judge in labels.judges}, key=lambda rater: -rater.pk)
    if len(raters) < 2:
        return render(request, "comparisons/compare.html")
    options = {str(rater.pk): (rater.name, rater) for rater in raters}
    first = query.pick("first", "Judge", options)
    earlier = sorted(set(raters) - {first}, key=lambda x: (x.name.split("@")[0] != first.name.split("@")[0], -x.pk))
    second = query.pick("second", "Compared with", options, default=str(earlier[0].pk))
    margin = query.number("margin", "“No worse” margin, %", 0, 0, 50)
    results = _results(request, loaded, (first, second), margin / 100)
    pairs = ((labels, judge) for labels in loaded for judge in labels.judges if judge.rater in (first, second))
    held = next(filter(None, (measured(request.project, *pair, request.user).held for pair in pairs)), None)
    waits = held and not any(x.gain.n for x in results) and f"{held.rater.name} has not been scored on the test items"
    context = {
        "held": held,
        "query": query,
        "first": first,
        "second": second,
        "margin": margin,
        "results": results,
        "items": max(int(np.count_nonzero(labels.ratings.per_item)) for labels in loaded),
        "headline": waits or _headline(first, second, results),
        "chart": dot_chart([Dot(x.version.name, x.gain) for x in results], -0.1, 0.1, mark=0),
    }
    return render(request, "comparisons/compare.html", context)


def _compared(labels: Labels, first: Measured, second: Measured) -> Comparison:
    def work_out() -> Comparison:
        contests, reference = Contests(labels.ratings), labels.reference()
        return compare(contests, first.labels, second.labels, reference=reference, passing=labels.passing)

    return labels.ruled_shelf.get(("comparison", first.key, second.key), work_out)


def _results(request: ProjectRequest, loaded: list[Labels], pair: tuple[Rater, Rater], margin: float) -> list[Result]:
    compared = []
    for labels in loaded:
        judges = {judge.rater: judge for judge in labels.judges}
        if set(pair) <= judges.keys():
            first, second = (measured(request.project, labels, judges[rater], request.user) for rater in pair)
            found = _compared(labels, first, second)
            compared.append((labels.version, first.tuned or second.tuned, found))
    deciding = iter(adjust([x.differences[x.deciding].effect for _, _, x in compared], holm))
    results = []
    for version, tuned, found in compared:
        others = {name: each.effect for name, each in found.differences.items() if name != found.deciding}
        effects = {
            found.deciding: next(deciding),
            **dict(zip(others, adjust(list(others.values()), holm), strict=True)),
        }
        lines = [Line(MEASURES[x], found.differences[x], effect, standing(x, effect)) for x, effect in effects.items()]
        gain, accuracy = lines[0].adjusted.estimate, found.differences["accuracy"].effect.estimate
        if version.ordered:
            gain = gain.times(-1 / float(np.ptp(version.values)))
        discordant = (found.only_first_right + found.only_second_right) / max(accuracy.n, 1)
        needed = for_difference(accuracy.value or 0, discordant=discordant)
        no_worse = margin > 0 and gain.low is not None and gain.low > -margin
        results.append(
            Result(version, tuned, found, lines, gain, no_worse, needed if needed and needed > accuracy.n else None)
        )
    return results


def _headline(first: Rater, second: Rater, results: list[Result]) -> str:
    def where(wanted: Standing) -> str:
        names = [result.version.name for result in results if result.lines[0].standing == wanted]
        return str(get_text_list(names, "and")) if len(names) < 4 else f"{len(names)} criteria"

    better, worse = where("better"), where("worse")
    if not any(result.gain.n for result in results):
        return f"{first.name} and {second.name} have no items in common with your people"
    if better:
        return f"{first.name} is better than {second.name} on {better}{worse and f', and worse on {worse}'}"
    if worse:
        return f"{first.name} is worse than {second.name} on {worse}"
    return f"Undecided: these items do not tell {first.name} from {second.name}"
