"""Agreement from one calibration round to the next."""

from dataclasses import dataclass

from annotation.models import Round
from metrics.rounds.agreement import Agreement, agreement_in

WIDTH, HEIGHT, MARGIN = 130, 56, 6


@dataclass(frozen=True)
class Trend:
    name: str
    results: list[Agreement | None]  # one for each round

    @property
    def points(self) -> list[tuple[int, int]]:
        """Raw agreement on a small chart that runs from 0 at the bottom to 1 at the top."""
        step = (WIDTH - 2 * MARGIN) / max(len(self.results) - 1, 1)
        return [
            (MARGIN + round(step * index), MARGIN + round((1 - result.raw.value) * (HEIGHT - 2 * MARGIN)))
            for index, result in enumerate(self.results)
            if result and result.raw.value is not None
        ]


def trends(rounds: list[Round]) -> list[Trend]:
    results = [{result.version.criterion_id: result for result in agreement_in(round)} for round in rounds]
    names = {criterion: result.version.name for found in results for criterion, result in found.items()}
    return [Trend(name, [found.get(criterion) for found in results]) for criterion, name in names.items()]
