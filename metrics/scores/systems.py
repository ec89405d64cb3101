"""Results by the system that wrote the answer. Systems are named in metadata, so this is for leads alone."""

from dataclasses import dataclass

import numpy as np

from annotation.models import Project, Role
from metrics.items import Items, field_values
from metrics.pages.charts import Chart, Dot, dot_chart
from metrics.pages.query import Query
from metrics.scores.rates import Scorer
from metrics.stats.data import Bools, Estimate, Floats
from metrics.stats.kappa import busiest
from metrics.stats.ranking import bradley_terry

MOST_SYSTEMS = 40
FEWEST_ITEMS = 5  # Fewer could give away what the judge said of one sealed item.
FIRST_FIELDS_SHARE = np.array([1, 0, 0.5])


@dataclass(frozen=True)
class Ranking:
    source: str
    leagues: list[list[tuple[str, Estimate]]]
    charts: list[Chart | None]


def pick_field(query: Query, name: str, label: str, *, writer_of: str | None = None) -> str:
    """A metadata field. Unless the address says otherwise, the one marked as naming a field's writer."""
    is_lead = query.request.role == Role.LEAD
    fields = list(query.request.project.fields.filter(shown=False)) if is_lead else []
    marked = next((field.name for field in fields if field.system_of and writer_of in (None, field.system_of)), "")
    return query.pick(name, label, {"": ("No field", ""), **{x.name: (x.name, x.name) for x in fields}}, default=marked)


def systems(project: Project, items: Items, field: str) -> tuple[dict[str, Bools], int]:
    """The items of each of the largest systems, and the number of other systems."""
    names, [code] = field_values(project, items, [field])
    kept = {names[each]: code == each for each in busiest(code, most=MOST_SYSTEMS).tolist()}
    kept = {name: among for name, among in kept.items() if among.sum() >= FEWEST_ITEMS}
    return kept, len(names) - len(kept)


def rankings(project: Project, scorer: Scorer, fields: list[str], judge: str) -> list[Ranking]:
    """By the people's labels, then by the judge's as they are."""
    evidence, points = scorer.evidence, FIRST_FIELDS_SHARE[: scorer.labels.ratings.scale.size]
    names, codes = field_values(project, scorer.labels.items, fields)
    kept = [x for x in busiest(codes.ravel(), most=MOST_SYSTEMS).tolist() if (codes == x).sum() >= FEWEST_ITEMS]
    ranked = np.isin(codes, kept).all(axis=0)

    def ranking(source: str, won: Floats, weights: Floats) -> Ranking:
        used = (weights > 0) & ranked
        found = bradley_terry(codes[0, used], codes[1, used], won[used], evidence.groups[used], weights[used])
        leagues = [[(names[system], strength) for system, strength in league.items()] for league in found]
        return Ranking(source, leagues, [dot_chart([Dot(*row) for row in league], -1, 1, mark=0) for league in leagues])

    found = [ranking("your people", scorer.by_people(points), evidence.weights)]
    if evidence.level is not None:
        found.append(
            ranking(
                f"{judge}, uncorrected", points[np.maximum(evidence.level, 0)], np.where(evidence.level >= 0, 1.0, 0.0)
            )
        )
    return [each for each in found if each.leagues]
