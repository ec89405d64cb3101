"""The simulations of `benchmarks/simulations.py`, on few samples and so with wide margins."""

from typing import get_args

import numpy as np
import pytest

from benchmarks import simulations
from metrics.stats.raters import Check


@pytest.mark.parametrize(
    ("coverage", "samples"), [(simulations.agreement_coverage, 25), (simulations.correction_coverage, 15)]
)
def test_intervals_cover_93_to_97_times_in_100(coverage, samples):
    assert 0.93 <= np.mean(np.concatenate(list(coverage(samples).values()))) <= 0.97


def test_diagnostics_raise_about_five_false_alarms_in_100():
    alarms = list(simulations.alarms(150, 60).values())
    assert 0.03 <= np.mean(alarms) <= 0.07
    assert max(alarms) <= 0.11


@pytest.mark.parametrize("check", get_args(Check))
def test_each_diagnostic_finds_its_planted_habit(check):
    assert simulations.alarms(10, 150, check)[check] >= 0.9


def test_the_planned_number_of_items_proves_a_good_judge_about_as_often_as_promised():
    assert 0.75 <= simulations.planned_power(100, 0.8)[1] <= 0.95
