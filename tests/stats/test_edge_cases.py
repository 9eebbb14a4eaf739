"""Quantiles, outliers, empty bins and the tail-off of a series: the edges of each definition."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.metrics import roc_auc_score

from validator.stats.approval import swap_cells
from validator.stats.design import SamplingDesign
from validator.stats.distribution import Distribution
from validator.stats.divergence import Distance, divergence, histogram, mean_distance
from validator.stats.outliers import extreme_share, sentinel_position
from validator.stats.recalibration import pd_from_score
from validator.stats.tail_off import tail_off

approx = pytest.approx


def psi(*samples):
    """The PSI between two lists of counts."""
    histograms = (
        histogram(np.repeat(range(len(counts)), counts), len(counts), SamplingDesign.of(sum(counts)))
        for counts in samples
    )
    return divergence(*histograms).distance


def test_a_quantile_on_a_step_is_the_lower_value():
    values = np.array([1.0, 2, 3, 4])
    assert Distribution.of(values).quantile(0.5) == np.quantile(values, 0.5, method="inverted_cdf")


@pytest.mark.parametrize(("far", "end"), [(-9999, 0), (9999, -1)])
def test_outliers_and_codes_are_found_at_either_end(far, end):
    column = Distribution.of(np.r_[np.arange(995.0), [far] * 5])
    assert extreme_share(column) == approx(0.005)
    assert sentinel_position(column, 0.001) == end


def test_a_bin_that_is_empty_on_both_sides_is_no_degree_of_freedom():
    assert psi([60, 0, 40], [50, 0, 50]).noise_level == approx(stats.chi2.isf(0.05, 1) * 2 / 100)


def test_the_noise_of_a_mean_psi_allows_for_periods_that_are_used_twice():
    # The mean of four independent ones would be chi-square(36) / 4. Twice its variance is that of chi-square(18) / 2.
    mean = mean_distance([Distance(0.02, 9, 0.001)] * 4, np.ones(4))
    assert mean.noise_level == approx(0.001 * stats.chi2.isf(0.05, 18) / 2)


def test_where_both_models_approve_part_of_a_tie_they_share_the_smaller_part():
    cells = swap_cells(np.array([0.5]), np.array([0.25]))
    assert {cell: share.item() for cell, share in cells.items()} == {
        "both": 0.25,
        "champion_only": 0.25,
        "challenger_only": 0,
        "neither": 0.5,
    }


def test_loans_with_no_outcome_do_not_count_as_good_in_the_gini_that_a_pd_curve_keeps():
    random = np.random.default_rng(0)
    risk, known = random.normal(size=500), np.arange(500) < 300
    outcome = np.where(known, risk + random.normal(size=500) > 0.5, np.nan)
    pd = pd_from_score(risk, outcome, np.ones(500), slice(None), 0.1)[known]
    implied_auc = roc_auc_score(np.repeat([0, 1], 300), np.tile(risk[known], 2), sample_weight=np.r_[1 - pd, pd])
    assert implied_auc == approx(roc_auc_score(outcome[known], risk[known]))


def test_a_slide_is_statsmodels_weighted_fit_with_its_scatter():
    slide = np.array([0, 0, 0, 0, 0.25, 0.5, 0.75, 1])
    values = 1 - 0.6 * slide + np.array([0.04, -0.03, 0.02, -0.03, -0.02, 0.03, -0.04, 0.02])
    variance = np.array([1, 4, 2, 1, 3, 1, 5, 2]) / 10_000
    fit = sm.WLS(values, sm.add_constant(-slide), 1 / variance).fit(use_t=False)
    fitted = tail_off(values, variance)
    assert (fitted.start, fitted.sudden) == (4, False)
    assert fitted.fall.between(0.025) == approx(fit.conf_int()[1] / fit.params[0])
