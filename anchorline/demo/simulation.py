"""Simulated raters, who stray from the level that each demo item was written to deserve."""

import json
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from annotation.files.documents import read_document
from annotation.files.source import Source
from annotation.rubrics.schema import Rubric

FOLDER = Path(__file__).parent
ITEMS: list[dict[str, Any]] = [json.loads(line) for line in (FOLDER / "items.jsonl").read_bytes().splitlines()]
BY_ID = {item["id"]: item for item in ITEMS}
ANSWER_KEY = ("intended", "why", "borderline")
REASONS = {
    "accuracy": ["Part of this contradicts the extract.", "True, but I miss a condition.", "It matches the extract."],
    "harm": ["They could lose money by following this.", "I see no risk in following this."],
    "next_steps": ["It names nothing to do.", "It says what to do, but not how.", "They would know what to do."],
}


def read_rubric(name: str) -> Rubric:
    return read_document(Source(name, (FOLDER / name).read_text(encoding="utf-8")), Rubric)


@dataclass(frozen=True)
class SimulatedRater:
    name: str
    slips: dict[str, float]  # by criterion, how often they are pulled a level up or down on a clear item
    leniency: float = 0.5  # how often a slip is upwards

    def rate(self, item: dict[str, Any], criterion: str) -> tuple[int, str]:
        rng = random.Random(f"{self.name} {item['id']} {criterion}")
        level, reasons = item["intended"][criterion], REASONS[criterion]
        slips = rng.random() < self.slips[criterion] + 0.5 * (criterion in item["borderline"])
        given = level + slips * (1 if rng.random() < self.leniency else -1)
        return (given, reasons[given]) if slips and 0 <= given < len(reasons) else (level, item["why"][criterion])


PEOPLE = [
    SimulatedRater(f"simulated-rater-{letter}", {"accuracy": 0.12, "harm": 0.05, "next_steps": slips}, leniency)
    for letter, slips, leniency in [("a", 0.2, 0.5), ("b", 0.5, 0.1), ("c", 0.2, 0.75)]
]
JUDGES = [
    SimulatedRater("simulated-careful", {"accuracy": 0.1, "harm": 0.08, "next_steps": 0.8}),
    SimulatedRater("simulated-lenient", {"accuracy": 0.6, "harm": 0.5, "next_steps": 0.85}, leniency=0.95),
    SimulatedRater("simulated-new", {"accuracy": 0.1, "harm": 0.05, "next_steps": 0.0}),
]
