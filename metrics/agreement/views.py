from typing import Any

import numpy as np
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from annotation.errors import Refusal
from annotation.items.presentation import present
from annotation.items.queries import shown_fields
from annotation.labels.viewing import view_labels
from annotation.models import Role
from annotation.projects.access import READERS, ProjectRequest, project_page
from metrics.agreement.confusion import ANYONE, REFERENCE, among_people, confusion, with_both
from metrics.agreement.heat_map import FEWEST_SHARED, heat_map
from metrics.agreement.slices import slices, ways_to_slice
from metrics.labels import JudgeLabels, Labels
from metrics.loading import load_labels
from metrics.measured import measured
from metrics.pages.charts import Dot, dot_chart
from metrics.pages.query import Query, explains_refusals
from metrics.reports.build import report_people
from metrics.reports.wording import DEPENDABLE_ALPHA
from metrics.stats.alpha import alpha
from metrics.stats.data import FAILED, Estimate
from metrics.stats.fleiss import FleissAndGwet
from metrics.stats.kappa import cohen_kappa, kappa_grid, kappa_with_peers
from metrics.stats.table import cross_counts

MOST_PEOPLE = 120
FIRM_ALPHA = 0.8


@project_page(READERS)
@explains_refusals
def agreement(request: ProjectRequest) -> HttpResponse:
    project, query = request.project, Query(request)
    [labels] = load_labels(project, [query.criterion()], with_judges=False)
    ratings, people = labels.ratings, report_people(labels)
    ways = ways_to_slice(project, with_metadata=request.role == Role.LEAD)
    by = query.pick("by", "Slice by", {"": ("Nothing", ""), **{key: (text, key) for key, text in ways.items()}})
    parts, more_slices = slices(project, labels, by) if by else ([], 0)
    grid = labels.shelf.get("grid", lambda: kappa_grid(ratings, most=MOST_PEOPLE))
    own = labels.shelf.get("with peers", lambda: {x: kappa_with_peers(ratings, x) for x in grid.raters.tolist()})
    order = sorted(own, key=lambda person: (own[person].value is None, -(own[person].value or 0)))
    coefficients = _coefficients(labels, people.alpha, people.fleiss_and_gwet())
    context = {
        "query": query,
        "version": labels.version,
        "people": people,
        "items": people.items,
        "headline": _headline(labels.version.name, people.alpha),
        "coefficients": coefficients,
        "chart": dot_chart([Dot(name, found) for name, found, _ in coefficients], 0, 1),
        "sliced_by": ways.get(by),
        "slices": parts,
        "more_slices": more_slices,
        "slice_chart": dot_chart([Dot(part.name, part.alpha) for part in parts], 0, 1),
        "heat_map": heat_map(grid, labels.people, order),
        "fewest_shared": FEWEST_SHARED,
        "each_person": [(labels.people[person], own[person]) for person in order],
        "more_people": np.count_nonzero(np.bincount(ratings.rater)) - len(order),
        **_pair(request, labels),
    }
    return render(request, "agreement/agreement.html", context)


def _headline(name: str, found: Estimate) -> str:
    if found.value is None:
        return f"Agreement on {name} is undefined: {found.reason}"
    if found.low is None or found.high is None:
        return f"It is too early to say how well your people agree on {name}"
    if found.low < DEPENDABLE_ALPHA and found.high >= FIRM_ALPHA:
        return f"It is still open whether your people agree well enough on {name}"
    if found.value >= FIRM_ALPHA:
        return f"Your people agree well on {name}"
    if found.value >= DEPENDABLE_ALPHA:
        return f"Your people agree on {name} well enough for tentative conclusions"
    perhaps = "may " if found.high >= DEPENDABLE_ALPHA else ""
    return f"Your people {perhaps}agree too little on {name} to rely on one person’s label"


def _coefficients(labels: Labels, fitting: Estimate, others: FleissAndGwet | None) -> list[tuple[str, Estimate, str]]:
    """Each with its name and a remark. The first fits the scale."""
    ratings, scale = labels.ratings, labels.ratings.scale
    if others is None:
        jaccard = alpha(ratings, distance=scale.distance("jaccard"))
        return [
            ("Alpha, MASI", fitting, "Krippendorff’s alpha on whole sets. Overlapping sets get some credit."),
            ("Alpha, Jaccard", jaccard, "The same, with more credit for overlap."),
            *((f"Alpha for {x.title}", alpha(ratings.holding(x.position)), "Picked, or not.") for x in labels.options),
        ]
    weighted = " With quadratic weights." * scale.ordered
    return [
        (
            f"Alpha, {scale.kind}",
            fitting,
            "Krippendorff’s alpha fits this scale, and any pattern of who labelled what.",
        ),
        ("Fleiss’ kappa", others.fleiss, f"Weighs every item the same.{weighted}"),
        (
            f"Gwet’s AC{1 + scale.ordered}",
            others.gwet,
            f"Stays high when one level dominates. Read it beside alpha.{weighted}",
        ),
    ]


def _pair(request: ProjectRequest, labels: Labels) -> dict[str, Any]:
    """The table of two chosen people, or else of everyone."""
    query, ratings = Query(request), labels.ratings
    options = {
        "": ("Anyone", -1),
        **{str(person.pk): (person.name, place) for place, person in enumerate(labels.people)},
    }
    first, second = query.pick("first", "Rows", options), query.pick("second", "Columns", options)
    if min(first, second) < 0 or first == second:
        table = confusion(request, labels, among_people(ratings), first=ANYONE, second=ANYONE)
        return {"pair_query": query, "confusion": table}
    one, other, pair = ratings.of(first), ratings.of(second), (labels.people[first], labels.people[second])
    both = (one >= 0) & (other >= 0)
    counts = cross_counts(one[both], other[both], (ratings.scale.size,) * 2)
    return {
        "pair_query": query,
        "pair": pair,
        "kappa": cohen_kappa(one, other, scale=ratings.scale, groups=ratings.groups),
        "confusion": confusion(request, labels, counts, first=pair[0].pk, second=pair[1].pk),
    }


@project_page(READERS)
@explains_refusals
def cell(request: ProjectRequest) -> HttpResponse:
    """The items in one cell of a confusion table."""
    project, query = request.project, Query(request)
    [labels] = load_labels(project, [query.criterion()])
    people: dict[str, tuple[str, Any]] = {str(x.pk): (x.name, place) for place, x in enumerate(labels.people)}
    judges = {str(judge.rater.pk): (judge.rater.name, judge) for judge in labels.judges}
    levels = {str(labels.answer(level.position)): (str(level), level.position) for level in labels.version.levels}
    firsts = {ANYONE: ("one person", ANYONE), REFERENCE: ("the reference", REFERENCE), **people}
    seconds = {ANYONE: ("another", ANYONE), **people, **judges}
    asked = {"first": firsts, "second": seconds, "row": levels, "column": levels | {"failed": ("no level", FAILED)}}
    found = {name: query.pick(name, "", {key: (x[0], x) for key, x in each.items()}) for name, each in asked.items()}
    first, second, row, column = (value for _, value in found.values())
    with_judge = isinstance(second, JudgeLabels)
    if (first == ANYONE) != (second == ANYONE) or (column == FAILED and not with_judge):
        raise Refusal("No confusion table has this cell. Open one from the Agreement page or from a verdict.")
    if first == ANYONE:
        inside = with_both(labels.ratings, row, column)
    else:
        said = (
            labels.ratings.of(second)
            if isinstance(second, int)
            else measured(project, labels, second, request.user).labels
        )
        inside = ((labels.reference() if first == REFERENCE else labels.ratings.of(first)) == row) & (said == column)
    ids = labels.items.ids[inside]
    visible = labels.items.ids[inside & ~labels.items.under_seal(project)] if with_judge else ids
    page = Paginator(visible.tolist(), 15).get_page(request.GET.get("page"))
    items, fields = project.items.in_bulk(list(page)), shown_fields(project)
    given = view_labels(project=project, items=list(items), viewer=request.user, with_judges=with_judge)
    context = {
        "version": labels.version,
        "words": {name: text for name, (text, _) in found.items()},
        "count": len(ids),
        "held_back": len(ids) - len(visible),
        "with_judge": with_judge,
        "page": page,
        "entries": [(items[pk], present(items[pk], fields)[-2:], given[pk, labels.version.pool]) for pk in page],
        "section": "report" if with_judge else "agreement",
    }
    return render(request, "agreement/cell.html", context)
