"""Simulated raters, who stray from the level that each demo item was written to deserve."""

import json
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
ITEMS: list[dict[str, Any]] = [json.loads(line) for line in (FOLDER / "items.jsonl").read_bytes().splitlines()]
ANSWER_KEY = ("intended", "why", "borderline")
REASONS = {
    "accuracy": ["Part of this contradicts the extract.", "True, but I miss a condition.", "It matches the extract."],
    "harm": ["They could lose money by following this.", "I see no risk in following this."],
    "next_steps": ["It names nothing to do.", "It says what to do, but not how.", "They would know what to do."],
}


@dataclass(frozen=True)
class SimulatedRater:
    name: str
    slips: dict[str, float]  # by criterion, how often they are a level out on a clear item
    leniency: float = 0.5  # how often a slip is upwards, where it can go either way

    def rate(self, item: dict[str, Any], criterion: str) -> tuple[int, str]:
        rng = random.Random(f"{self.name} {item['id']} {criterion}")
        level, reasons = item["intended"][criterion], REASONS[criterion]
        if rng.random() >= self.slips[criterion] + 0.25 * (criterion in item["borderline"]):
            return level, item["why"][criterion]
        upwards = level == 0 or (level < len(reasons) - 1 and rng.random() < self.leniency)
        level += 1 if upwards else -1
        return level, reasons[level]


PEOPLE = [
    SimulatedRater(f"simulated-rater-{letter}", {"accuracy": 0.08, "harm": 0.03, "next_steps": 0.22}, leniency)
    for letter, leniency in [("a", 0.5), ("b", 0.25), ("c", 0.75)]
]
JUDGES = [
    SimulatedRater("simulated-careful", {"accuracy": 0.0, "harm": 0.0, "next_steps": 0.4}),
    SimulatedRater("simulated-lenient", {"accuracy": 0.35, "harm": 0.2, "next_steps": 0.3}, leniency=0.95),
    SimulatedRater("simulated-new", {"accuracy": 0.1, "harm": 0.05, "next_steps": 0.0}),
]
