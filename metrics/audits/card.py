"""An audit's card: every probe, adjusted as one family."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from annotation.labels.viewing import note_comparison
from judges.models import Run
from judges.runs.readings import criterion_read
from metrics.audits import probes
from metrics.audits.groups import Residuals, between_groups, self_preference
from metrics.audits.probes import Probe, Readings
from metrics.reports.figures import as_words
from metrics.stats.significance import LEVEL, adjust, benjamini_yekutieli


@dataclass(frozen=True)
class Finding:
    probe: Probe
    p_value: float | None  # adjusted

    @property
    def result(self) -> str:
        if self.probe.effect is None or self.probe.effect.estimate.value is None:
            return "could not run"
        return "detected" if self.p_value is not None and self.p_value <= LEVEL else "not detected"


def audit_card(run: Run) -> list[Finding]:
    assert run.judge
    readings = Readings(run, criterion_read(run))
    residuals = Residuals(run.judge, readings)
    found = [probes.position(readings), *probes.cues(readings), self_preference(residuals), *probes.authors(readings)]
    found += [*between_groups(residuals), probes.inconsistency(readings), probes.overconfidence(readings)]
    if residuals.usable.any() or found[-1].effect:
        note_comparison([readings.criterion])
    adjusted = iter(adjust([probe.effect for probe in found if probe.effect], benjamini_yekutieli))
    return [Finding(probe, next(adjusted).p_value if probe.effect else None) for probe in found]


def card_as_json(card: list[Finding]) -> list[dict[str, Any]]:
    return [
        {
            "fault": x.probe.fault,
            "measure": x.probe.what,
            "result": x.result,
            "effect": x.probe.effect and vars(x.probe.effect.estimate),
            "adjusted_p": x.p_value,
            "note": x.probe.note,
        }
        for x in card
    ]


def card_as_text(card: list[Finding]) -> Iterator[str]:
    for finding in card:
        probe = finding.probe
        figure = f" {probe.what}: {as_words(probe.effect.estimate)}." if probe.effect else ""
        yield f"{probe.fault}: {finding.result}.{figure} {probe.note}".strip()
