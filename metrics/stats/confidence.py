"""Whether a judge is right as often as it says it is sure."""

from dataclasses import dataclass

import numpy as np

from metrics.stats.bootstrap import DRAWS
from metrics.stats.data import Bools, Effect, Estimate, Floats
from metrics.stats.intervals import wilson

BINS = 10


@dataclass(frozen=True)
class Calibration:
    overconfidence: Effect  # mean confidence less accuracy; its p-value is for that being above the tolerance
    brier: float
    auroc: float | None  # None if it was always right, or never
    ece: float
    usual_ece: float  # of a perfectly calibrated judge with these confidences
    ece_p_value: float


def calibration(confidence: Floats, right: Bools, *, tolerance: float) -> Calibration:
    n, sure, accuracy = len(right), float(confidence.mean()), float(right.mean())
    order = np.argsort(confidence, kind="stable")
    confidence, right = confidence[order], right[order]
    bins = np.eye(BINS)[confidence.searchsorted(confidence) * BINS // n]  # Equal confidences share a bin.
    chance = np.random.default_rng(0).random((DRAWS, n))

    def ece(outcomes: Bools) -> Floats:
        found: Floats = np.abs((outcomes - confidence) @ bins).sum(axis=-1) / n
        return found

    redrawn, as_few = ece(chance < confidence), (chance < confidence - tolerance).sum(axis=1) <= right.sum()
    low, high = wilson(accuracy, n)
    wins = np.sign(np.subtract.outer(confidence[right], confidence[~right]))
    return Calibration(
        Effect(
            Estimate(sure - accuracy, sure - high, sure - low, n), min(1.0, 2 * (1 + int(as_few.sum())) / (1 + DRAWS))
        ),
        float(((confidence - right) ** 2).mean()),
        float(wins.mean() + 1) / 2 if wins.size else None,
        float(ece(right)),
        float(redrawn.mean()),
        (1 + int((redrawn >= ece(right) - 1e-12).sum())) / (1 + DRAWS),
    )
