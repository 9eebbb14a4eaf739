"""The width, the tails and the ends of intervals, by hand or from another library."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from validator.stats.bootstrap import LOTS, Bootstrap, Statistic
from validator.stats.contrasts import delong_gini, gini_gain, group_totals, ratio_of_rates
from validator.stats.design import SamplingDesign
from validator.stats.divergence import Distance
from validator.stats.draws import Draws
from validator.stats.estimate import normal_estimate
from validator.stats.grade_structure import herfindahl
from validator.stats.grade_tests import jeffreys_rate
from validator.stats.proportions import wilson
from validator.stats.ranking import Ranking

approx = pytest.approx
Z = stats.norm.isf(0.025)


def around(value, error):
    return approx((value - Z * error, value + Z * error))


def test_gini_and_its_gain_have_delongs_intervals():
    random = np.random.default_rng(0)
    bad = random.random(300) < 0.3
    new, old = (random.normal(size=(2, 300)) + np.outer([1, 0.5], bad)).round()
    # For each pair of a bad loan and a good one: 1 if they are in order, -1 if not, 0 if tied. The mean is the Gini.
    new_pairs, old_pairs = (np.sign(score[bad, None] - score[~bad]) for score in (new, old))

    def interval(pairs):
        return around(pairs.mean(), np.hypot(stats.sem(pairs.mean(axis=0)), stats.sem(pairs.mean(axis=1))))

    sample = bad.astype(float), SamplingDesign.of(300)
    assert delong_gini(Ranking.of(new), *sample).between(0.025) == interval(new_pairs)
    assert gini_gain(Ranking.of(new), Ranking.of(old), *sample).between(0.025) == interval(new_pairs - old_pairs)


def test_a_groups_total_varies_only_as_its_loans_differ_from_their_mean():
    values, weight = np.array([10.0, 50, 7, 7]), np.array([3.0, 1, 2, 2])
    varied, alike = group_totals(values, weight, SamplingDesign.of(4, weight), np.array([0, 0, 1, 1]), 2)
    # The first group's mean is 20, so its loans add 3 * -10 and 1 * 30.
    assert varied.between(0.025) == around(80, np.hypot(30, 30))
    assert alike.between(0.025) == around(28, 0)


def test_a_ratio_with_no_events_reaches_the_highest_rate_over_the_lowest():
    highest, lowest = proportion_confint(0, 50, method="wilson")[1], proportion_confint(20, 100, method="wilson")[0]
    assert ratio_of_rates(wilson(0, 50), wilson(0.2, 100)).between(0.025) == approx((0, highest / lowest))


def test_a_falling_function_turns_the_interval_round():
    assert normal_estimate(5, 1).scaled(-2).between(0.025) == around(-10, 2)


def test_jeffreys_interval_reaches_the_end_where_all_outcomes_are_alike():
    # Brown, Cai and DasGupta (2001), section 3.2.
    assert jeffreys_rate(10, 0).between(0.025) == approx((0, stats.beta.isf(0.025, 0.5, 10.5)))
    assert jeffreys_rate(10, 10).between(0.025) == approx((stats.beta.ppf(0.025, 10.5, 0.5), 1))


def test_a_tail_too_thin_for_the_replicates_is_that_of_a_normal():
    replicates = stats.norm.ppf(np.arange(1, 1000) / 1000, loc=10, scale=2)
    bounds = Draws(10, replicates).with_interval().between(1e-5)
    assert bounds == approx(stats.norm.interval(1 - 2e-5, loc=10, scale=2), abs=0.1)


def test_the_psi_interval_of_a_very_large_sample_inverts_scipys_noncentral_chi_square():
    scale = 1e-5
    bounds = np.array(Distance(0.2, 9, scale).estimate.between(0.025))
    assert stats.ncx2.cdf(0.2 / scale, 9, bounds / scale) == approx([0.975, 0.025], abs=0.001)


def test_herfindahls_interval_is_the_delta_methods():
    shares, rows = np.array([0.6, 0.3, 0.1]), 500
    index = herfindahl(np.repeat([0, 1, 2], [300, 150, 50]), 3, SamplingDesign.of(rows))
    # The shares' squares add up to 0.46.
    gradient = 2 * shares / 0.46 / np.log(3)
    error = np.sqrt(gradient @ stats.multinomial.cov(1, shares) @ gradient / rows)
    assert index.between(0.025) == around(1 + np.log(0.46) / np.log(3), error)


def test_resampling_in_lots_keeps_two_ways_to_the_same_mean_paired():
    values = np.random.default_rng(0).normal(size=2 * LOTS)
    design, one_group = SamplingDesign.of(len(values)), np.zeros(len(values), int)
    bootstrap = Bootstrap(design, 20, (0,))
    mean = Statistic([design.tally(column, one_group, 1) for column in (values, design.weight)], np.divide)
    gap = bootstrap.draws([mean])[0][0] - bootstrap.means([values])[0]
    assert gap.replicates == approx(0, abs=1e-12)
