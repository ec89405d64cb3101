from collections.abc import Sequence
from typing import Any

import numpy as np
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation.errors import Refusal
from annotation.projects.access import LEADS, READERS, ProjectRequest, project_page
from annotation.rubrics.queries import current_criteria
from annotation.web import whole_number
from metrics.labels import Labels
from metrics.loading import load_labels
from metrics.models import Sampling
from metrics.pages.charts import Chart, Dot, dot_chart
from metrics.pages.query import Query, explains_refusals
from metrics.reports.figures import number, percent
from metrics.scores.actions import declare_sampling
from metrics.scores.choosing import best_first
from metrics.scores.combining import points_of, totals
from metrics.scores.rates import Evidence, Rate, Scorer
from metrics.scores.sampling import sample_of
from metrics.scores.systems import Ranking, pick_field, rankings, systems

MOST_LEVELS_BY_SYSTEM = 7


@project_page(READERS)
@explains_refusals
def scores(request: ProjectRequest) -> HttpResponse:
    project, query = request.project, Query(request)
    [labels] = load_labels(project, [query.criterion()])
    version, judge = labels.version, query.judge(best_first(project, labels), label="Judge to correct")
    scorer = Scorer.of(project, request.user, labels, judge, sample_of(project, [labels]))
    passes, mean = scorer.pass_rate(), scorer.mean()
    shares = [(level, scorer.share(level.position)) for level in labels.options]
    context: dict[str, Any] = {"version": version, "judge": judge, "passes": passes, "mean": mean, "shares": shares}
    own, ranked = project.judge_versions.filter(rater=judge.rater if judge else None).first(), []
    context["later"] = own and project.judge_versions.filter(name=own.name, number__gt=own.number).order_by("pk").last()
    if version.compare:
        sides = zip(("first", "second"), version.compare, strict=True)
        fields = [pick_field(query, name, f"Who wrote {side}", writer_of=side) for name, side in sides]
        ranked = rankings(project, scorer, fields, judge.rater.name if judge else "") if all(fields) else []
    elif field := pick_field(query, "by", "By system"):
        found, left_out = systems(project, labels.items, field)
        levels = labels.options if len(shares) <= MOST_LEVELS_BY_SYSTEM else []
        rates = {name: scorer.pass_rate(among) or scorer.mean(among) for name, among in found.items()}
        found = dict(sorted(found.items(), key=lambda pair: -_value(rates[pair[0]])))
        context["systems"] = _by_system(field, rates, left_out, in_units=None if passes else version.values) | {
            "levels": levels,
            "shares": [(name, [scorer.share(x.position, among) for x in levels]) for name, among in found.items()],
        }
    context |= {
        "headline": _headline(labels, passes, mean, shares, ranked),
        "chart": _three_ways(passes) if passes else _three_ways(mean, version.values) if mean else None,
        "share_chart": dot_chart([Dot(str(level), rate.corrected) for level, rate in shares], 0, 1, as_percent=True),
        "no_shares": judge and all(rate.corrected.value is None for _, rate in shares),
        "rankings": ranked,
        "methods": Sampling.Method.choices,
    }
    return render(request, "scores/scores.html", context | _about(query, scorer.evidence))


@project_page(READERS)
@explains_refusals
def combined(request: ProjectRequest) -> HttpResponse:
    project, query = request.project, Query(request)
    everything = load_labels(project, current_criteria(project))
    usable = [(labels, points) for labels in everything if (points := points_of(labels)) is not None]
    if len(usable) < 2:
        return render(request, "scores/combined.html")
    loaded = [labels for labels, _ in usable]
    judges = [{judge.rater: judge for judge in labels.judges} for labels in loaded]
    judge = query.judge(
        [x for x in best_first(project, loaded[0]) if all(x.rater in each for each in judges)], label="Judge to correct"
    )
    field = pick_field(query, "by", "By system")
    weights = [query.number(f"weight-{x.version.key}", f"Weight of {x.version.name}", 1, 0, 100) for x in loaded]
    if not any(weights):
        raise Refusal("Give at least one criterion a weight above 0.")
    sample = sample_of(project, loaded)
    scorers = [
        Scorer.of(project, request.user, x, each[judge.rater] if judge else None, sample)
        for x, each in zip(loaded, judges, strict=True)
    ]
    found, everywhere = (
        totals(scorers, [points for _, points in usable], weights),
        np.ones(len(sample.strata), dtype=np.bool_),
    )
    score = found.score(everywhere)
    context = {
        "score": score,
        "fatal": found.fatal(everywhere) if any(x.fatal for labels in loaded for x in labels.version.levels) else None,
        "judge": judge,
        "chart": _three_ways(score, (0, 1)),
        "left_out": [labels.version.name for labels in everything if points_of(labels) is None],
    }
    if field:
        parts, left_out = systems(project, loaded[0].items, field)
        context["systems"] = _by_system(
            field, {name: found.score(among) for name, among in parts.items()}, left_out, (0, 1)
        )
    return render(request, "scores/combined.html", context | _about(query, found.evidence))


@require_POST
@project_page(LEADS)
@explains_refusals
def declare(request: ProjectRequest) -> HttpResponse:
    form, criterion, judge = request.POST, request.POST.get("criterion", ""), whole_number(request.POST.get("judge"))
    batch, method = whole_number(form.get("batch")), form.get("method", "")
    declare_sampling(
        project=request.project, batch=batch, method=method, criterion=criterion, judge=judge, actor=request.user
    )
    query: dict[str, Any] = {"criterion": criterion} | ({"judge": str(judge)} if judge else {})
    return redirect(reverse("scores", args=[request.project.slug], query=query))


def _about(query: Query, evidence: Evidence) -> dict[str, Any]:
    counts = {"items": int(evidence.labelled.sum()), "total": len(evidence.labelled)}
    return {"query": query, "evidence": evidence, "sample": evidence.sample, **counts}


def _value(rate: Rate | None) -> float:
    return (rate.corrected.value or 0) if rate else 0


def _three_ways(rate: Rate, in_units: Sequence[float] | None = None) -> Chart | None:
    dots = [Dot("Corrected", rate.corrected)] * (rate.corrected is not rate.human)
    dots += [Dot("People alone", rate.human, "square")] + ([Dot("Judge alone", rate.raw, "hollow")] if rate.raw else [])
    return dot_chart(dots, min(in_units or [0]), max(in_units or [1]), as_percent=not in_units)


def _by_system(
    field: str, rates: dict[str, Rate | None], left_out: int, in_units: Sequence[float] | None
) -> dict[str, Any]:
    rows = sorted(((name, x) for name, x in rates.items() if x), key=lambda row: -_value(row[1]))
    dots = [
        x for name, rate in rows for x in (Dot(name, rate.corrected), rate.raw and Dot("", rate.raw, "hollow")) if x
    ]
    chart = dot_chart(dots, min(in_units or [0]), max(in_units or [1]), as_percent=not in_units)
    return {"field": field, "rows": rows, "chart": chart, "left_out": left_out, "as_percent": not in_units}


def _headline(labels: Labels, passes: Rate | None, mean: Rate | None, shares: list[Any], ranked: list[Ranking]) -> str:
    name, (level, commonest) = labels.version.name, max(shares, key=lambda pair: _value(pair[1]))
    if ranked:
        (best, strongest), (_, next_best), *_ = ranked[0].leagues[0]
        clear = strongest.low is not None and next_best.high is not None and strongest.low > next_best.high
        doubt = "" if clear else ", but not by a clear margin"
        return f"{best} ranks first on {name} according to {ranked[0].source}{doubt}"
    if passes and passes.corrected.value is not None:
        return f"About {percent(passes.corrected.value)} of items pass on {name}"
    if mean and mean.corrected.value is not None:
        return f"Items score about {number(mean.corrected.value)} on {name}, on average"
    if commonest.corrected.value is not None:
        return f"The commonest answer on {name} is “{level}”, for about {percent(commonest.corrected.value)} of items"
    return f"No score for {name} yet: {(passes or commonest).corrected.reason}"
