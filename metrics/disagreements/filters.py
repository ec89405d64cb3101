"""What a lead can narrow the queue to. It all travels in the query string, from the queue to an item and on."""

from collections.abc import Sequence
from dataclasses import dataclass

from annotation.models import CriterionVersion, Rater, Round
from annotation.rubrics.queries import scored_criteria
from metrics.pages.query import Query

GAPS = {"": "Any", "near": "Neighbouring levels", "wide": "More than one level", "full": "Opposite ends"}


@dataclass(frozen=True)
class Filters:
    criteria: Sequence[CriterionVersion]
    judges: bool = False  # a judge against people, rather than people against people
    flagged: bool = False
    judge: Rater | None = None
    round: Round | None = None
    gap: str = ""
    levels: tuple[int, ...] = ()  # two answers that were both given


def read_filters(query: Query) -> Filters:
    project, asked = query.request.project, query.request.GET
    criteria, judges, flagged = scored_criteria(project), "judges" in asked, "flagged" in asked
    rounds = {str(x.pk): (x.name, x) for x in project.rounds.select_related("batch").order_by("-pk")}
    raters = {str(x.pk): (x.name, x) for x in project.raters.filter(kind=Rater.Kind.JUDGE).order_by("name")}
    return Filters(
        criteria=query.pick(
            "criterion", "Criterion", {"": ("All", criteria), **{x.key: (x.name, [x]) for x in criteria}}
        ),
        judges=judges,
        flagged=flagged,
        round=query.pick("round", "Round", {"": ("All that count", None), **rounds}),
        gap=query.pick("gap", "" if flagged else "Gap", {key: (text, key) for key, text in GAPS.items()}),
        judge=query.pick("judge", "Judge" if judges else "", {"": ("Any", None), **raters}),
        levels=query.pair("levels"),
    )
