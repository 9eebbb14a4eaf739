import pandas as pd
import pytest

from tests.support import counted, loans, run

ON_X = {"models": {"m": {"pd": "pd", "factors": ["x"]}}, "bins": {"x": [2]}}
CHECKS = "factors.information,factors.overlap"


def two_bins(sample, first, second, rows=1000):
    return counted((rows - first, first, {"x": 1}), (rows - second, second, {"x": 2}), sample=sample, pd=0.1)


def test_a_strong_factor_with_distinct_bins_is_quiet():
    outcome = run(pd.concat([two_bins("train", 50, 200), two_bins("test", 50, 200)]), CHECKS, **ON_X)
    assert {outcome.check(check).rating for check in CHECKS.split(",")} == {"green"}
    assert "No neighbouring bins overlap" in outcome.lead("factors.overlap")


def test_a_factor_with_no_information():
    outcome = run(two_bins("train", 1000, 1010, rows=5000), CHECKS, **ON_X)
    assert outcome.finding("factors.information").item == "x"
    assert "almost nothing comes from x" in outcome.lead("factors.information")
    assert "overlap in 1 of 1 factor with" in outcome.lead("factors.overlap")


@pytest.mark.parametrize(("holdout", "rated"), [("validation", True), ("test", False)])
def test_overlap_is_rated_on_the_development_samples_only(holdout, rated):
    outcome = run(pd.concat([two_bins("train", 50, 200), two_bins(holdout, 110, 100)]), "factors.overlap", **ON_X)
    assert outcome.value("woe_overlaps", sample=holdout) == 1
    assert bool(outcome.findings()) is rated
    assert ("No neighbouring bins overlap" in outcome.lead("factors.overlap")) is not rated
    assert "1 pair changes order" in outcome.lead("factors.overlap")


def test_features_that_are_no_models_factors_are_not_rated():
    outcome = run(loans(2000), CHECKS)
    assert {outcome.check(check).rating for check in CHECKS.split(",")} == {None}
    assert "most informative feature is x2" in outcome.lead("factors.information")
    assert "not rated" in outcome.lead("factors.overlap")


@pytest.mark.parametrize("check", CHECKS.split(","))
def test_they_decline_without_features_or_defaults(check):
    assert "no features" in run(loans(100)[["y", "pd"]], check).reason(check)
    table = pd.concat([two_bins("train", 0, 0, rows=50), two_bins("test", 5, 9, rows=50)])
    assert "both defaults and good loans" in run(table, check).reason(check)
