"""A few seeds of each experiment in docs/accuracy.md: enough to show a check that has gone blind or jumpy."""

from statistics import median

import pytest

from benchmarks.accuracy import coverage, false_alarms
from benchmarks.accuracy.conclusions import QUIET, REPORTED
from benchmarks.accuracy.defects import DEFECTS
from benchmarks.accuracy.lender import Lender
from benchmarks.accuracy.verdicts import SITUATIONS

ON_LARGE_BOOKS = {"pds_far_too_low", "pds_a_little_low", "prudent_pds", "prudent_pds_for_capital"}
QUICK = [situation for situation in REPORTED + QUIET if situation.only and situation.name not in ON_LARGE_BOOKS]


@pytest.mark.parametrize("defect", DEFECTS, ids=lambda defect: defect.name)
def test_a_planted_defect_is_caught_by_the_right_check(defect):
    assert any(defect.run(seed).met for seed in range(2))


@pytest.mark.parametrize("situation", QUICK, ids=lambda situation: situation.name)
def test_the_dossier_concludes_what_the_situation_asks(situation):
    assert any(situation.run(seed).met for seed in range(2))


@pytest.mark.parametrize(("name", "is_promoted"), [("gain_older_policy_cutoff", True), ("leak_weaker_in_score", False)])
def test_a_true_gain_is_promoted_and_a_leak_is_not(name, is_promoted):
    assert SITUATIONS[name].run(1).met == is_promoted


def test_a_sound_model_behind_its_own_cut_off_is_not_rated_major():
    assert SITUATIONS["sound_champion"].run(0) == (False, ())


def test_the_true_model_meets_every_check_that_needs_no_record_strategy_or_live_test():
    results = false_alarms.with_every_input(Lender.sound(10_000, 0.1, (0,))).validate()
    assert {check.id for check in results.checks if check.state != "ran"} == {
        "development.record",
        "economics.strategy",
        "comparison.live_test",
    }


def test_the_true_model_gets_no_red_and_few_ambers():
    runs = [false_alarms.alarms(rows, rate, 0) for rows, rate in [(1000, 0.05), (1000, 0.3), (10_000, 0.005)]]
    assert [found.id for run in runs for found in run if found.rating == "red"] == []
    assert median(map(len, runs)) <= false_alarms.MOST_AMBER


@pytest.mark.parametrize("design", coverage.DESIGNS)
def test_intervals_cover_the_truth(design):
    found = coverage.coverage(design, 100, range(120))
    # Three standard errors of 120 runs. Intervals that ignored the borrowers would cover about 75%.
    assert min(found.gini, found.gini_difference, found.profit_difference) >= 0.89
