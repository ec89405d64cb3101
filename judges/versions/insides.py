"""What a judge's page shows of how it works: a similarity judge's thresholds, or what a cascade's stages settled."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from annotation.models import CriterionVersion
from judges.methods.thresholds import Fit
from judges.models import JudgeVersion, Route
from judges.versions.queries import stages_of

LEFT, RIGHT, ROW = 170, 780, 44


@dataclass
class Stage:
    judge: JudgeVersion
    reached: int = 0
    settled: Counter[str] = field(default_factory=Counter)  # by answer
    doubts: Counter[str] = field(default_factory=Counter)


def stage_counts(judge: JudgeVersion, criterion: CriterionVersion) -> dict[str, Any]:
    stages, left = [Stage(version) for version in stages_of(judge)], 0
    routes = Route.objects.filter(label__rater=judge.rater_id, label__counts=True, label__version__pool=criterion.pool)
    for last, doubts, level in routes.values_list("stage", "doubts", "label__level").iterator(2000):
        for stage, doubt in zip(stages, doubts, strict=False):
            stage.reached += 1
            stage.doubts[doubt] += 1
        if last is None:
            left += 1
        else:
            stages[last].reached += 1
            stages[last].settled[criterion.in_words(level or 0)] += 1
    rows = [(x.judge, x.reached, x.settled.total(), x.settled.most_common(), x.doubts.most_common()) for x in stages]
    reviews = judge.project.rounds.filter(pk__in=routes.values("review")).select_related("batch")
    return {"rows": rows, "left": left, "reviews": reviews}


def threshold_chart(fit: Fit, criterion: CriterionVersion) -> dict[str, Any]:
    """A row of dots for each level that people gave, along the similarity."""
    low, high = fit.points[0][0], fit.points[-1][0]
    levels = sorted({level for _, level in fit.points}, reverse=True)

    def x(value: float) -> int:
        return LEFT + round((RIGHT - LEFT) * (value - low) / (high - low or 1))

    tops = {level: 34 + ROW * place for place, level in enumerate(levels)}
    start, end = (
        x(low if fit.sure_below is None else fit.sure_below),
        x(high if fit.sure_above is None else fit.sure_above),
    )
    edges = [None, *fit.cuts, None]
    return {
        "fit": fit,
        "rows": [(criterion.in_words(level), top + 4) for level, top in tops.items()],
        "dots": [
            (x(at), tops[level] + place * 7 % 25 - 12, fit.level(at) == level)
            for place, (at, level) in enumerate(fit.points)
        ],
        "cuts": [(x(cut), cut) for cut in fit.cuts],
        "band": (start, end - start),
        "ticks": [(x(at := low + (high - low) * step / 4), at) for step in range(5)],
        "height": ROW * len(levels),
        "ranges": [(criterion.in_words(level), edges[at], edges[at + 1]) for at, level in enumerate(fit.levels)],
    }
