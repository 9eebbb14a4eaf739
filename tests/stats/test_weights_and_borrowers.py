"""Figures that differ from the textbook's only under sampling weights or repeated borrowers."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.outliers_influence import variance_inflation_factor
from statsmodels.stats.proportion import proportion_confint, proportions_ztest

from validator.stats.approval import default_rate_range
from validator.stats.calibration import Reliability
from validator.stats.design import SamplingDesign
from validator.stats.grade_structure import Migration, herfindahl
from validator.stats.grade_tests import spiegelhalter_z
from validator.stats.logit import fit_logit, variance_inflation
from validator.stats.proportions import group_rates, part_rate
from validator.stats.ranking import Ranking, auc_influence

approx = pytest.approx


def weighted(*weights):
    return SamplingDesign.of(len(weights), np.array(weights, float))


def copies(borrowers, times=3):
    """Each borrower has this many rows, in the order of `np.tile`."""
    return SamplingDesign.of(borrowers * times, borrower=np.tile(np.arange(borrowers), times))


def wilson_interval(events, rows):
    return approx(proportion_confint(events, rows, method="wilson"))


def test_the_range_of_a_default_rate_with_unknown_outcomes():
    assert default_rate_range(np.array([1, 0, np.nan]), np.array([1.0, 4, 5])) == approx((1 / 5, 1 / 10, 6 / 10))


def test_reliability_bins_hold_equal_weight_and_have_weighted_mean_pds():
    pd = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6])
    bins = Reliability.of(pd, Ranking.of(pd), np.array([0.0, 1] * 3), weighted(3, 1, 1, 1, 1, 1), bins=2)
    assert bins.mean_pd == approx([(3 * 0.1 + 0.2) / 4, 0.45])


def test_the_noise_level_of_ece_counts_borrowers():
    pd, outcome = np.full(300, 0.2), np.tile(np.arange(100) < 20, 3).astype(float)
    noise = Reliability.of(pd, Ranking.of(pd), outcome, copies(100)).noise_level
    assert noise == approx(stats.halfnorm.mean(scale=np.sqrt(0.2 * 0.8 / 100)))


def test_concentration_and_migration_are_shares_of_the_weight():
    grade, design = np.array([0, 1]), weighted(3, 1)
    assert herfindahl(grade, 2, design).value == approx(1 + np.log2(0.75**2 + 0.25**2))
    assert Migration.of(np.array([0, 0]), grade, 2, design).shares[0] == approx([0.75, 0.25])


def test_spiegelhalters_z_is_statsmodels_clustered_test_of_a_weighted_mean():
    random = np.random.default_rng(0)
    pd, weight, borrower = random.beta(2, 6, 300), random.uniform(1, 6, 300), random.integers(0, 80, 300)
    outcome = (random.random(300) < 1.5 * pd).astype(float)
    excess_brier = (outcome - pd) ** 2 - pd * (1 - pd)
    mean = sm.WLS(excess_brier, np.ones(300), weight).fit(
        cov_type="cluster", cov_kwds={"groups": borrower, "use_correction": False}
    )
    assert spiegelhalter_z(pd, outcome, SamplingDesign.of(300, weight, borrower)) == approx(mean.tvalues[0])


def test_weighted_vifs_are_statsmodels_on_repeated_rows():
    random = np.random.default_rng(0)
    factors = random.normal(size=(200, 3)) + random.normal(size=(200, 1))
    weight, outcome = np.where(factors[:, 0] > 0, 5, 1), random.integers(0, 2, 200).astype(float)
    repeated = sm.add_constant(factors.repeat(weight, axis=0))
    vifs = variance_inflation(fit_logit(factors, outcome, weighted(*weight)).correlation)
    assert vifs == approx([variance_inflation_factor(repeated, column) for column in (1, 2, 3)])


def test_copies_of_borrowers_add_nothing_to_a_rates_interval_or_test():
    events = np.r_[np.arange(50) < 10, np.arange(50) < 18].astype(float)
    rates = group_rates(np.tile(events, 3), copies(100), np.tile(np.repeat([0, 1], 50), 3), 2)
    assert rates.estimate(0).between(0.025) == wilson_interval(10, 50)
    assert rates.p_value(0, 1) == approx(proportions_ztest([10, 18], [50, 50])[1])


def test_a_rate_with_no_events_rests_on_the_borrowers_or_on_kishs_effective_size():
    assert group_rates(np.zeros(150), copies(50)).estimate().between(0.025) == wilson_interval(0, 50)
    assert group_rates(np.zeros(3), weighted(1, 1, 4)).effective == approx([6**2 / 18])


def test_the_rate_in_part_of_a_sample_counts_shares_and_borrowers():
    assert part_rate(np.array([1.0, 0, 1]), weighted(1, 2, 1), np.array([0.5, 1, 0])).value == approx(0.5 / 2.5)
    events, inside = (np.tile(np.arange(100) < first, 3).astype(float) for first in (10, 50))
    assert part_rate(events, copies(100), inside).between(0.025) == wilson_interval(10, 50)


def test_delongs_variance_under_weights_matches_the_pairwise_definition():
    random = np.random.default_rng(0)
    bad, weight = np.arange(200) < 60, random.uniform(1, 9, 200)
    score, design = (random.normal(size=200) + bad).round(), weighted(*weight)
    wins = (1 + np.sign(score[bad, None] - score[~bad])) / 2
    placements = {
        True: np.average(wins, axis=1, weights=weight[~bad]),
        False: np.average(wins, axis=0, weights=weight[bad]),
    }
    means = (sm.WLS(rows, np.ones(len(rows)), weight[bad == kind]).fit() for kind, rows in placements.items())
    influence = auc_influence(Ranking.of(score), bad.astype(float), design)[1]
    assert design.variance(influence) == approx(sum(mean.HC1_se[0] ** 2 for mean in means))
