"""Back-tests against published figures, each named after its source."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit, logit

from validator.stats.contrasts import independent_difference, ratio_of_rates
from validator.stats.design import SamplingDesign
from validator.stats.grade_tests import (
    binomial_p,
    binomial_rate,
    cycle_p,
    hosmer_lemeshow,
    intercept_and_slope,
    jeffreys_p,
    jeffreys_rate,
    prudent_pds,
    several_years_z,
    spiegelhalter_z,
)
from validator.stats.proportions import wilson

MELIORA = np.array(
    [
        [406, 55, 0.103429060869, 0.01995857, 0.02389227],
        [480, 41, 0.099523959921, 0.84955196, 0.86744061],
        [114, 10, 0.095719324421, 0.59864873, 0.66055279],
    ]
)


@pytest.mark.parametrize(("rows", "defaults", "pd", "jeffreys", "binomial"), MELIORA)
def test_jeffreys_and_binomial_on_the_meliora_test_data(rows, defaults, pd, jeffreys, binomial):
    assert jeffreys_p(rows, defaults, pd) == pytest.approx(jeffreys, abs=1e-8)
    assert binomial_p(rows, defaults, pd) == pytest.approx(binomial, abs=1e-8)


def test_hosmer_lemeshow_on_the_meliora_test_data():
    assert hosmer_lemeshow(*MELIORA.T[:3], in_sample=False) == pytest.approx((5.644444, 3, 0.13025), abs=1e-5)
    assert hosmer_lemeshow(*MELIORA.T[:3], in_sample=True)[1:] == pytest.approx(
        (1, stats.chi2.sf(5.644444, 1)), abs=1e-6
    )


@pytest.mark.parametrize(
    ("pd", "rows", "critical"),
    [
        (0.01, 100, [5, 6, 7, 8, 10]),
        (0.005, 1000, [12, 20, 29, 37, 45]),  # The paper misprints 12 as 11.
        (0.01, 1000, [19, 35, 49, 63, 77]),
        (0.05, 1000, [68, 128, 172, 212, 252]),
        (0.01, 10_000, [125, 322, 470, 613, 755]),
    ],
)
def test_critical_counts_of_bcbs_working_paper_14_pages_50_and_51(pd, rows, critical):
    for correlation, defaults in zip([0, 0.05, 0.10, 0.15, 0.20], critical, strict=True):
        assert binomial_p(rows, defaults, pd, correlation) <= 0.01 < binomial_p(rows, defaults - 1, pd, correlation)


def test_a_huge_grade_reaches_vasiceks_limit():
    limit = stats.norm.sf((np.sqrt(0.88) * stats.norm.ppf(0.03) - stats.norm.ppf(0.02)) / np.sqrt(0.12))
    assert binomial_p(1e8, 3e6, 0.02, 0.12) == pytest.approx(limit, rel=1e-5)


@pytest.mark.parametrize(
    ("defaults", "confidence", "correlation", "percent"),
    [
        ([0, 0, 0], 0.90, 0, [0.29, 0.33, 0.76]),
        ([0, 0, 0], 0.99, 0, [0.57, 0.66, 1.52]),
        ([0, 2, 1], 0.90, 0, [0.83, 0.95, 1.29]),
        ([0, 2, 1], 0.90, 0.12, [2.50, 2.77, 3.19]),
    ],
)
def test_low_default_bounds_of_pluto_and_tasche(defaults, confidence, correlation, percent):
    bounds = prudent_pds(np.array([100, 400, 300]), np.array(defaults), confidence, correlation)
    assert 100 * bounds == pytest.approx(percent, abs=0.01 if correlation else 0.005)


def test_jeffreys_interval_agrees_with_statsmodels():
    assert jeffreys_rate(406, 55).between(0.025) == pytest.approx(
        sm.stats.proportion_confint(55, 406, method="jeffreys")
    )


def test_spiegelhalter_by_hand():
    pd, outcome = np.arange(1, 9) / 10, np.array([0.0, 0, 1, 0, 0, 1, 0, 1])
    assert spiegelhalter_z(pd, outcome, SamplingDesign.of(8)) == pytest.approx(0.1571348403)


def test_several_years_is_the_t_statistic_of_the_gaps():
    rate, pd = np.array([0.031, 0.024, 0.040, 0.022]), np.array([0.02, 0.025, 0.03, 0.02])
    assert several_years_z(rate, pd) == pytest.approx(stats.ttest_1samp(rate - pd, 0).statistic)


@pytest.mark.parametrize("clustered", [False, True])
def test_slope_and_intercept_agree_with_statsmodels(clustered):
    random = np.random.default_rng(0)
    pd, borrower = expit(random.normal(-2, 1.5, 3000)), np.arange(3000) // 3
    outcome = 1.0 * (random.random(3000) < expit(0.6 * logit(pd) + random.normal(size=1000)[borrower]))
    errors = {"cov_type": "cluster", "cov_kwds": {"groups": borrower, "use_correction": False}} if clustered else {}
    fits = [
        sm.GLM(outcome, np.ones((3000, 1)), sm.families.Binomial(), offset=logit(pd)).fit(**errors),
        sm.GLM(outcome, sm.add_constant(logit(pd)), sm.families.Binomial()).fit(**errors),
    ]
    ours = intercept_and_slope(pd, outcome, SamplingDesign.of(3000, borrower=borrower if clustered else None))
    for estimate, fit in zip(ours, fits, strict=True):
        assert estimate.between(0.025) == pytest.approx(fit.conf_int()[-1], abs=1e-5)


@pytest.mark.parametrize("outcome", [[0, 0, 0, 0], [0, 0, 1, 1]])
def test_no_slope_without_both_outcomes_or_under_separation(outcome):
    assert np.isnan(
        intercept_and_slope(np.array([0.1, 0.2, 0.3, 0.4]), np.array(outcome, float), SamplingDesign.of(4))[1].value
    )


def test_contrasts_of_rates_agree_with_statsmodels():
    first, second = wilson(56 / 70, 70), wilson(48 / 80, 80)
    newcombe = sm.stats.confint_proportions_2indep(56, 70, 48, 80, method="newcomb")
    score = sm.stats.confint_proportions_2indep(56, 70, 48, 80, method="score", compare="ratio")
    assert independent_difference(first, second).between(0.025) == pytest.approx(newcombe)
    assert ratio_of_rates(first, second).between(0.025) == pytest.approx(score, abs=0.01)


@pytest.mark.parametrize(("rows", "defaults"), [(70, 0), (70, 1), (520, 15), (9, 9)])
def test_the_exact_interval_is_clopper_and_pearsons(rows, defaults):
    expected = stats.binomtest(defaults, rows).proportion_ci(0.99)
    assert binomial_rate(rows, defaults).between(0.005) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("defaults", [20, 60, 120])
def test_the_chance_under_the_cycle_of_loans_with_different_pds_agrees_with_simulation(defaults):
    pds, random = np.array([0.002, 0.02, 0.08]), np.random.default_rng(0)
    state = random.normal(size=(100_000, 1))
    simulated = random.binomial(300, stats.norm.cdf((stats.norm.ppf(pds) - 0.12**0.5 * state) / 0.88**0.5)).sum(axis=1)
    assert cycle_p(900, defaults, pds, np.ones(3), 0.12) == pytest.approx((simulated >= defaults).mean(), rel=0.1)
