"""The geometry of the chart of alphas."""

from dataclasses import dataclass
from math import floor

from django.utils.text import Truncator

from metrics.reports.build import CriterionReport
from metrics.stats.data import Estimate

LEFT, WIDTH, ROW = 124, 340, 32


@dataclass(frozen=True)
class Row:
    name: str
    estimate: Estimate
    y: int
    x: int | None
    span: tuple[int, int] | None


@dataclass(frozen=True)
class Chart:
    rows: list[Row]
    ticks: list[tuple[int, str]]
    bottom: int


def alpha_chart(report: list[CriterionReport]) -> Chart:
    alphas = [(criterion.version.name, criterion.people.alpha) for criterion in report]
    lowest = min([0.0, *(x for _, alpha in alphas for x in (alpha.low, alpha.value) if x is not None)])
    first = floor(max(lowest, -1) * 5)  # in fifths

    def x(value: float) -> int:
        return LEFT + round(WIDTH * max(0, value * 5 - first) / (5 - first))

    rows = [
        Row(
            Truncator(name).chars(17),
            alpha,
            y=22 + ROW * index,
            x=None if alpha.value is None else x(alpha.value),
            span=None if alpha.low is None or alpha.high is None else (x(alpha.low), x(alpha.high)),
        )
        for index, (name, alpha) in enumerate(alphas)
    ]
    ticks = [(x(fifth / 5), f"{fifth / 5:g}".replace("-", "−")) for fifth in range(first, 6)]
    return Chart(rows, ticks, bottom=8 + ROW * len(rows))
