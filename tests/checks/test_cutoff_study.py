"""The findings of "Home Credit: From AUC to Money" (ageev.dev), on a sixth of its rows."""

from pathlib import Path

import pytest

import validator
from tests.support import Run

SPEC = Path(__file__).parents[2].parent / "shared" / "cases" / "home_credit" / "cutoff.toml"
pytestmark = pytest.mark.skipif(not SPEC.exists(), reason="the Home Credit case is not beside the repository")


@pytest.fixture(scope="module")
def case():
    return Run(validator.validate(SPEC, only="economics.loans,economics.profit,economics.rules,comparison").results)


def test_published_break_even_pds(case):
    found = [case.value("break_even_pd", item=item) for item in ("p5", "median", "p95")]
    assert found == pytest.approx([0.074, 0.143, 0.224], abs=0.003)


def test_the_model_with_the_lower_auc_earns_more_but_within_noise(case):
    gain = case.metric("profit_difference", model="application")
    assert case.metric("gini_difference", model="application").high < 0
    assert gain.low < 0 < gain.value
    assert case.results.sign_off.verdicts["application"] == "insufficient_evidence"
    assert "That is within noise" in case.summary
    assert "Money and Gini disagree on application" in case.summary


def test_term_explains_it(case):
    assert case.metric("gain_between_bands", model="application", item="term").low > 0
    assert case.metric("gain_within_bands", model="application", item="term").high < 0
    assert "For application, term explains the difference" in case.summary


def test_the_per_loan_rule_beats_any_cutoff_and_closes_the_gap(case):
    cutoff, per_loan = (
        {one.model: one.value for one in case.metrics(name)} for name in ("profit_best_cutoff", "profit_per_loan")
    )
    assert cutoff["application"] / cutoff["external"] == pytest.approx(1.008, abs=0.003)
    assert per_loan["external"] / cutoff["external"] == pytest.approx(1.020, abs=0.005)
    assert per_loan["application"] / cutoff["application"] == pytest.approx(1.011, abs=0.005)
    assert per_loan["external"] / per_loan["application"] == pytest.approx(1.0005, abs=0.005)
    assert "beats every cut-off" in case.summary


def test_the_ks_cutoff_earns_well_under_the_best(case):
    assert case.value("profit_ks_cutoff", model="external") < 0.95 * case.value("profit_best_cutoff", model="external")
    assert "the cut-off at maximum KS earns" in case.lead("economics.rules")


def test_published_share_of_swapped_rows(case):
    rows = {one.item: one.value for one in case.metrics("swap_rows", model="application")}
    assert (rows["champion_only"] + rows["challenger_only"]) / sum(rows.values()) == pytest.approx(0.17, abs=0.005)


def test_the_full_model_leads_along_the_curve(case):
    assert "full is clearly ahead" in case.lead("comparison.curve")
