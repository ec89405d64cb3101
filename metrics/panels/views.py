from itertools import combinations
from typing import Any

import numpy as np
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from annotation.items.presentation import present
from annotation.items.queries import shown_fields
from annotation.labels.viewing import compared_and_sealed, note_seen, view_judges_labels
from annotation.projects.access import READERS, ProjectRequest, project_page
from annotation.rulings.queries import standing_rulings
from metrics.fetching import fetch_ids
from metrics.models import Panel
from metrics.pages.charts import Dot, dot_chart
from metrics.pages.query import Query, explains_refusals
from metrics.panels import study
from metrics.panels.actions import Rule
from metrics.panels.scores import Scores, load_scores
from metrics.stats.intervals import mean_share
from metrics.stats.viewpoints import PASS


@project_page(READERS)
def panels(request: ProjectRequest) -> HttpResponse:
    found = request.project.panels.prefetch_related("viewpoints__rater", "viewpoints__criterion").order_by("name")
    return render(request, "panels/panels.html", {"panels": found})


@project_page(READERS)
@explains_refusals
def panel(request: ProjectRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(request.project.panels, pk=pk)
    scores = load_scores(shown)
    pairs, blends = study.each_pair(scores), study.each_blend(scores)
    context = {
        "panel": shown,
        "scores": scores,
        "complete": int(scores.complete.sum()),
        "viewpoints": study.each_viewpoint(scores),
        "pairs": [(pair, dot_chart(_dots(pair), 0, 1, as_percent=True, width=540)) for pair in pairs if pair.apart.n],
        "real": sum(bool(pair.is_real) for pair in pairs),
        "blends": blends,
    }
    return render(
        request, "panels/panel.html", context | (_rules(request, shown, scores) if context["complete"] else {})
    )


def _dots(pair: study.Pair) -> list[Dot]:
    own = zip((pair.first, pair.second), pair.tension.within, strict=True)
    return [Dot("Each other", pair.tension.between), *(Dot(f"Rerun: {view.name}", x, "hollow") for view, x in own)]


def _rules(request: ProjectRequest, shown: Panel, scores: Scores) -> dict[str, Any]:
    """A weighted mean appears only where the panel or the address names it."""
    query, options = Query(request), {rule.value: (rule.label, rule) for rule in scores.rules}
    first = query.pick("rule", "Rule", options, default=shown.rule if shown.rule in options else None)
    second = query.pick("other", "Set against", {"": ("Nothing: list every item", None), **options})
    decisions = {x: scores.decision(x) for x in scores.rules if x != Rule.MEAN or x in (first, second, shown.rule)}
    ids, groups = scores.items.ids[scores.complete], scores.items.groups[scores.complete]
    table = [
        (
            rule,
            x.outcome is not None and mean_share(x.outcome == PASS, groups, if_empty=""),
            len(study.changed_between(decisions[first], x)),
        )
        for rule, x in decisions.items()
    ]
    listed = (
        study.changed_between(decisions[first], decisions[second])
        if second
        else np.argsort(-decisions[first].points, kind="stable")
    )
    listed = listed if second or shown.rule or "rule" in request.GET else listed[:0]
    visible = listed[~np.isin(ids[listed], fetch_ids(compared_and_sealed(request.project)))]
    page = Paginator(visible.tolist(), 15).get_page(request.GET.get("page"))
    items, places = (
        request.project.items.defer("content").in_bulk(ids[list(page)].tolist()),
        np.flatnonzero(scores.complete),
    )
    note_seen(request.user, list(items), of_judges=True)
    verdicts = zip(*(study.in_words(decisions[rule], list(page)) for rule in (first, second) if rule), strict=True)
    rows = [
        (items[ids[x]], [view.levels[view.ranks[places[x]]] for view in scores.voters], said)
        for x, said in zip(page, verdicts, strict=True)
    ]
    return {
        "query": query,
        "rule": first,
        "other": second,
        "table": table,
        "verdict": next((share for rule, share, _ in table if rule == shown.rule), None),
        "gate": [scores.voters[place].name for place in scores.gate_and_ranker],
        "page": page,
        "rows": rows,
        "held_back": len(listed) - len(visible),
    }


@project_page(READERS)
@explains_refusals
def gaps(request: ProjectRequest, pk: int) -> HttpResponse:
    """A panel's part of the disagreement queue. An item leaves it with a ruling on either criterion."""
    project, query = request.project, Query(request)
    shown = get_object_or_404(project.panels, pk=pk)
    scores = load_scores(shown)
    pairs = {
        f"{i}-{j}": (f"{x.name} and {y.name}", (x, y)) for (i, x), (j, y) in combinations(enumerate(scores.voters), 2)
    }
    views = first, second = query.pick("pair", "Viewpoints", pairs)
    sign = query.pick(
        "higher", "Higher score from", {"": ("Either", 0), "first": (first.name, 1), "second": (second.name, -1)}
    )
    size = len(first.levels)
    least = query.pick(
        "gap", "Levels apart", {str(x): (f"{x} or more", x) for x in range(1, size)}, default=str(1 + (size > 3))
    )
    ruled = query.pick("ruled", "Show", {"": ("Open", False), "1": ("Ruled", True)})
    gap, ids = (first.ranks - second.ranks) * ((first.ranks >= 0) & (second.ranks >= 0)), scores.items.ids
    settled = np.isin(ids, fetch_ids(standing_rulings([view.criterion for view in views]), "item"))
    wide, hidden = (np.abs(gap) >= least) & (settled == ruled), np.isin(ids, fetch_ids(compared_and_sealed(project)))
    rows = np.flatnonzero(wide & ~hidden & (gap * sign >= 0))
    page = Paginator(rows[np.argsort(-np.abs(gap[rows]), kind="stable")].tolist(), 15).get_page(request.GET.get("page"))
    items, fields = project.items.in_bulk(ids[list(page)].tolist()), shown_fields(project)
    which = Q(rater__in=[view.viewpoint.rater_id for view in views], counts=True)
    labels = view_judges_labels(project=project, items=list(items), viewer=request.user, which=which)
    entries = []
    for row in page:
        item, said = items[ids[row]], []
        for view in views:
            own = [x for x in labels[item.pk, view.criterion.pool] if x.rater_id == view.viewpoint.rater_id]
            level = view.levels[view.ranks[row]]
            said.append((view, level, next((x for x in own if x.level == level.position), None), own))
        entries.append((item, present(item, fields)[-2:], abs(int(gap[row])), said))
    context = {
        "panel": shown,
        "panels": project.panels.order_by("name"),
        "query": query,
        "page": page,
        "entries": entries,
        "directions": [
            (view.name, int((wide & ~hidden & (gap * x > 0)).sum())) for view, x in zip(views, (1, -1), strict=True)
        ],
        "held_back": int((wide & hidden).sum()),
        "section": "disagreements",
    }
    return render(request, "panels/gaps.html", context)
