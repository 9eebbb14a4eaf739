"""A few seeds of each experiment in docs/accuracy.md: enough to show a check that has gone blind or jumpy."""

from statistics import median

import pytest

from benchmarks.accuracy import coverage, false_alarms
from benchmarks.accuracy.defects import DEFECTS
from benchmarks.accuracy.lender import Lender


@pytest.mark.parametrize("defect", DEFECTS, ids=lambda defect: defect.name)
def test_a_planted_defect_is_caught_by_the_right_check(defect):
    assert any(defect.run(seed).met for seed in range(2))


def test_the_true_model_meets_every_check_that_needs_no_development_record():
    results = false_alarms.with_every_input(Lender.sound(10_000, 0.1, (0,))).validate()
    assert {check.id for check in results.checks if check.state != "ran"} == {"development.record"}


@pytest.mark.parametrize(("rows", "default_rate"), [(1000, 0.05), (1000, 0.3), (10_000, 0.005)])
def test_the_true_model_gets_no_red_and_few_ambers(rows, default_rate):
    runs = [false_alarms.alarms(rows, default_rate, seed) for seed in range(3)]
    assert [found.id for run in runs for found in run if found.rating == "red"] == []
    assert median(map(len, runs)) <= false_alarms.MOST_AMBER


@pytest.mark.parametrize("design", coverage.DESIGNS)
def test_intervals_cover_the_truth(design):
    found = coverage.coverage(design, 100, range(120))
    # Three standard errors of 120 runs. Intervals that ignored the borrowers would cover about 75%.
    assert min(found.gini, found.gini_difference, found.profit_difference) >= 0.89
