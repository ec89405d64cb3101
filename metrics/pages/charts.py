"""The geometry of the charts, which templates draw as SVG."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10
from typing import Any, Literal

from django.utils.text import Truncator

from metrics.reports.figures import interval, number, percent
from metrics.stats.alt_test import Outcome
from metrics.stats.data import Estimate

Chart = dict[str, Any]
ROW, CLOSE_ROW, CHARACTER = 30, 18, 7.2


@dataclass(frozen=True)
class Dot:
    """A row of a chart. One with no name belongs with the row above."""

    name: str
    estimate: Estimate
    shape: Literal["solid", "hollow", "square"] = "solid"


def dot_chart(
    dots: Sequence[Dot],
    low: float,
    high: float,
    *,
    mark: float | None = None,
    as_percent: bool = False,
    width: int = 860,
) -> Chart | None:
    """Estimates with their intervals, on an axis from at least `low` to `high`. `mark` is the value for no effect."""
    reached = [x for dot in dots for x in (dot.estimate.low, dot.estimate.value, dot.estimate.high) if x is not None]
    if not reached:
        return None
    names = [Truncator(dot.name).chars(width // 32) for dot in dots]
    left, right = 24 + round(CHARACTER * max(map(len, names))), width - 170
    ticks = _ticks(min(low, *reached), max(high, *reached))

    def x(value: float | None) -> int | None:
        return None if value is None else left + round((right - left) * (value - ticks[0]) / (ticks[-1] - ticks[0]))

    rows, y = [], -12
    for name, dot in zip(names, dots, strict=True):
        found, y = dot.estimate, y + (ROW if name else CLOSE_ROW)
        value = "Undefined" if found.value is None else (percent if as_percent else number)(found.value)
        span = interval(found, as_percent) if found.width else ""
        places = {"x": x(found.value), "low": x(found.low), "high": x(found.high)}
        rows.append({"name": name, "dot": dot, "y": y, "value": value, "span": span, **places})
    axis = [(x(tick), (f"{tick:z.0%}" if as_percent else f"{tick:zg}").replace("-", "−")) for tick in ticks]
    return {"rows": rows, "ticks": axis, "bottom": y + 16, "width": width, "numbers": right + 22, "mark": x(mark)}


def _ticks(low: float, high: float) -> list[float]:
    rough = (high - low or 1) / 6
    unit = 10.0 ** floor(log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    first = floor(low / step + 1e-9)
    return [step * count for count in range(first, max(ceil(high / step - 1e-9), first + 1) + 1)]


def sweep_chart(judge: Mapping[float, Outcome], constant: Mapping[float, Outcome], epsilon: float) -> Chart:
    """The winning rate as ε grows, for the judge and for the best constant judge."""

    def x(value: float) -> int:
        return 44 + round(500 * value / max(judge))

    def y(rate: float) -> int:
        return 176 - round(150 * rate)

    def line(sweep: Mapping[float, Outcome]) -> str:
        return " ".join(f"{x(each)},{y(outcome.winning_rate)}" for each, outcome in sweep.items())

    return {
        "judge": line(judge),
        "constant": line(constant),
        "epsilon": (x(epsilon), y(judge[epsilon].winning_rate)),
        "across": [(x(each), f"{each:g}") for each in judge if round(each * 100, 6) % 5 == 0],
        "up": [(y(rate), f"{rate:g}") for rate in (0, 0.5, 1)],
        "rows": [(each, outcome, constant[each]) for each, outcome in judge.items()],
        "passes_from": next((each for each, outcome in judge.items() if outcome.passed), None),
        "constant_from": next((each for each, outcome in constant.items() if outcome.passed), None),
    }
