"""Agreement with scikit-learn, SciPy and statsmodels, on random inputs with ties and weights."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit, logit
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint, proportions_ztest

from validator.performance.models import auc_statistic
from validator.stats.arrays import running_sums
from validator.stats.bootstrap import LOTS, Bootstrap
from validator.stats.calibration import Reliability
from validator.stats.cost_measures import expected_maximum_profit, h_measure
from validator.stats.design import SamplingDesign
from validator.stats.distribution import Distribution, bin_index
from validator.stats.divergence import Distance, divergence, histogram
from validator.stats.draws import Draws, clear_of_zero_jointly
from validator.stats.proportions import group_rates
from validator.stats.ranking import Ranking, auc_and_ks, delong_p_value
from validator.stats.recalibration import implied_state, in_cycle, pd_from_score, scale_odds
from validator.stats.two_sample import two_sample_ks


@pytest.fixture(params=range(3))
def case(request):
    random = np.random.default_rng(request.param)
    pd = random.beta(2, 6, 400).round(2).clip(0.01)
    return SimpleNamespace(
        pd=pd,
        other=(pd + random.normal(0, 0.1, 400)).round(1),
        y=(random.random(400) < pd).astype(float),
        weight=random.integers(1, 6, 400).astype(float),
        borrower=random.integers(0, 120, 400),
        group=random.integers(0, 2, 400),
    )


def test_auc_and_ks_match_scikit_learn(case):
    auc, ks = auc_and_ks(*Ranking.of(case.pd).classes(case.y, case.weight))
    false, true, _ = metrics.roc_curve(case.y, case.pd, sample_weight=case.weight)
    assert auc == pytest.approx(metrics.roc_auc_score(case.y, case.pd, sample_weight=case.weight))
    assert ks == pytest.approx((true - false).max())


def test_paired_delong_matches_the_pairwise_definition(case):
    def wins(score):
        return (np.sign(score[case.y == 1][:, None] - score[case.y == 0]) + 1) / 2

    gap = wins(case.pd) - wins(case.other)
    variance = sum(gap.mean(axis).var(ddof=1) / len(gap.mean(axis)) for axis in (0, 1))
    found = delong_p_value(Ranking.of(case.pd), Ranking.of(case.other), case.y, SamplingDesign.of(400))
    assert found == pytest.approx(2 * stats.norm.sf(abs(gap.mean()) / np.sqrt(variance)))


def test_delong_learns_nothing_from_copies_of_a_borrower(case):
    def p_value(rows):
        design = SamplingDesign.of(len(rows), borrower=rows)
        return delong_p_value(Ranking.of(case.pd[rows]), Ranking.of(case.other[rows]), case.y[rows], design)

    assert p_value(np.repeat(np.arange(400), 12)) == pytest.approx(p_value(np.arange(400)), rel=0.1)


def test_delong_is_undefined_for_one_borrower(case):
    design = SamplingDesign.of(400, borrower=np.zeros(400, int))
    assert np.isnan(delong_p_value(Ranking.of(case.pd), Ranking.of(case.other), case.y, design))


def test_cost_measures_match_a_search_over_every_cutoff(case):
    false, true, _ = metrics.roc_curve(case.y, case.pd, sample_weight=case.weight)
    bad, grid = np.average(case.y, weights=case.weight), (np.arange(4000)[:, None] + 0.5) / 4000
    prior = stats.beta.pdf(grid[:, 0], 2, 2)
    least = (grid * (1 - bad) * false + (1 - grid) * bad * (1 - true)).min(axis=1)
    blind = np.minimum(grid * (1 - bad), (1 - grid) * bad)[:, 0]

    def best(loss):
        return (loss * bad * true - 0.2644 * (1 - bad) * false).max(axis=-1)

    classes = Ranking.of(case.pd).classes(case.y, case.weight)
    assert h_measure(*classes) == pytest.approx(1 - (least @ prior) / (blind @ prior), abs=1e-6)
    assert expected_maximum_profit(*classes) == pytest.approx(0.1 * best(1) + 0.35 * best(grid).mean(), abs=1e-7)


def test_brier_and_log_loss_match_scikit_learn(case):
    found = Reliability.of(case.pd, Ranking.of(case.pd), case.y, SamplingDesign.of(400, case.weight))
    *_, brier, log_loss = found.statistic.estimate()
    assert brier == pytest.approx(metrics.brier_score_loss(case.y, case.pd, sample_weight=case.weight))
    assert log_loss == pytest.approx(metrics.log_loss(case.y, case.pd, sample_weight=case.weight))


def test_brier_parts_add_up_where_each_bin_holds_one_pd(case):
    pd = np.where(case.group, 0.2, 0.35)
    found = Reliability.of(pd, Ranking.of(pd), case.y, SamplingDesign.of(400, case.weight))
    miscalibration, resolution, uncertainty = found.brier_parts()
    brier = metrics.brier_score_loss(case.y, pd, sample_weight=case.weight)
    assert miscalibration - resolution + uncertainty == pytest.approx(brier)


def test_weighted_two_sample_ks_matches_scipy_on_repeated_rows(case):
    found = two_sample_ks([Distribution.of(case.pd, case.weight), Distribution.of(case.other)], [(0, 1)])[0]
    repeated = np.repeat(case.pd, case.weight.astype(int))
    assert found == pytest.approx(stats.ks_2samp(repeated, case.other, method="asymp").statistic)


def test_ks_of_many_pairs_matches_scipy_with_ties_gaps_and_infinities(case):
    random = np.random.default_rng(len(set(case.pd)))
    groups = [
        random.normal(random.normal(0, 0.1), 1, size).round(digits)
        for size, digits in product([2, 40, 3000], [0, 2, 9])
    ]
    groups += [np.array([1.0]), np.array([-np.inf, 0, np.inf, np.nan]), np.array([np.nan])]
    pairs = list(product(range(len(groups)), repeat=2))
    known = [one[~np.isnan(one)] for one in groups]
    with np.errstate(all="ignore"):
        expected = [
            stats.ks_2samp(known[a], known[b], method="asymp").statistic if len(known[a]) * len(known[b]) else np.nan
            for a, b in pairs
        ]
    assert two_sample_ks([*map(Distribution.of, groups)], pairs) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("share", [0.051, 0.503, 0.949])
def test_weighted_quantiles_match_numpy(case, share):
    expected = np.quantile(np.repeat(case.pd, case.weight.astype(int)), share, method="inverted_cdf")
    assert Distribution.of(case.pd, case.weight).quantile(share) == expected


@pytest.mark.parametrize("edges", [5, 60])
def test_bins_match_numpy(case, edges):
    cuts = np.arange(1, edges + 1) / 100
    assert (bin_index(case.pd, cuts) == np.digitize(case.pd, cuts)).all()


def test_psi_is_scipys_symmetric_relative_entropy(case):
    bins, weights = bin_index(case.pd, np.array([0.15, 0.25, 0.4])), (case.weight, 6 - case.weight)
    first, second = (np.bincount(bins, weight) for weight in weights)
    found = divergence(*(histogram(bins, 4, SamplingDesign.of(400, weight)) for weight in weights))
    assert found.distance.value == pytest.approx(stats.entropy(first, second) + stats.entropy(second, first))


def test_psi_noise_counts_borrowers_rather_than_their_copies():
    borrower = np.repeat(np.arange(2000), 12)
    noise = histogram(borrower % 5, 5, SamplingDesign.of(len(borrower), borrower=borrower)).noise
    assert noise == pytest.approx(1 / 2000, rel=0.01)


@pytest.mark.parametrize("units", [20, 40, 400])
@pytest.mark.parametrize("kind", ["weights", "borrowers"])
def test_psi_without_drift_seldom_passes_its_noise_level(kind, units):
    random = np.random.default_rng(0)

    def side(units):
        bins = random.integers(0, 10, units)
        if kind == "weights":
            return histogram(bins, 10, SamplingDesign.of(units, random.lognormal(size=units)))
        borrower = np.repeat(np.arange(units), 12)
        return histogram(bins[borrower], 10, SamplingDesign.of(len(borrower), borrower=borrower))

    found = [divergence(side(400), side(units)).distance for _ in range(200)]
    assert np.mean([one.value > one.noise_level for one in found]) < 0.09


def test_psi_has_noise_where_every_borrower_fills_the_bins_alike():
    age, borrower = np.tile(np.arange(4), 8), np.repeat(np.arange(8), 4)
    assert histogram(age, 4, SamplingDesign.of(32, borrower=borrower)).noise == 1 / 32


def test_psi_interval_inverts_scipys_noncentral_chi_square():
    low, high = Distance(0.2, 9, 0.002).estimate.between(0.025)
    assert stats.ncx2.cdf(100, 9, np.array([low, high]) / 0.002) == pytest.approx([0.975, 0.025], abs=1e-5)


def test_wilson_and_two_proportion_test_match_statsmodels(case):
    found = group_rates(case.y, SamplingDesign.of(400), case.group, 2)
    events, rows = np.bincount(case.group, case.y), np.bincount(case.group)
    assert found.estimate(1).between(0.025) == pytest.approx(proportion_confint(events[1], rows[1], method="wilson"))
    assert found.p_value(0, 1) == pytest.approx(proportions_ztest(events, rows)[1])


def test_a_rates_variance_matches_statsmodels_clustered_errors(case):
    fit = sm.WLS(case.y, np.ones(400), case.weight).fit(
        cov_type="cluster", cov_kwds={"groups": case.borrower, "use_correction": False}
    )
    found = group_rates(case.y, SamplingDesign.of(400, case.weight, case.borrower))
    assert (found.rate[0], found.variance[0]) == pytest.approx((fit.params[0], fit.bse[0] ** 2))


def test_bootstrap_interval_of_a_mean_matches_scipy(case):
    draws = Bootstrap(SamplingDesign.of(400), 4000, (0,)).means([case.pd])[0]
    error = stats.sem(case.pd)
    for tail in (0.025, 0.001):
        expected = stats.norm.interval(1 - 2 * tail, case.pd.mean(), error)
        assert draws.with_interval().between(tail) == pytest.approx(expected, abs=0.3 * error)


@pytest.mark.parametrize("loans_each", [1, 3])
def test_a_sample_that_is_resampled_in_lots_has_the_textbook_errors(loans_each):
    random, borrowers = np.random.default_rng(0), 4 * LOTS
    risk = np.sort(random.normal(size=borrowers))  # Sorted, which would spoil lots that were not dealt at random.
    bad = (random.random(borrowers) < expit(risk - 2)).astype(float)
    borrower = np.repeat(np.arange(borrowers), loans_each)
    design = SamplingDesign.of(len(borrower), borrower=borrower)
    bootstrap = Bootstrap(design, 2000, (0,))
    assert bootstrap.means([risk[borrower]])[0].replicates.std() == pytest.approx(stats.sem(risk), rel=0.05)

    ((auc, ks),) = bootstrap.draws([auc_statistic(Ranking.of(risk[borrower]), bad[borrower], design)])
    goods, bads = risk[bad == 0], risk[bad == 1]
    placements = np.searchsorted(goods, bads) / len(goods), np.searchsorted(bads, goods) / len(bads)
    assert auc.replicates.std() == pytest.approx(np.hypot(*map(stats.sem, placements)), rel=0.05)
    expected = metrics.roc_auc_score(bad, risk), stats.ks_2samp(goods, bads).statistic
    assert (auc.estimate, ks.estimate) == pytest.approx(expected)


def test_auc_and_ks_of_a_resample_match_scikit_learn_on_its_weights(case):
    counts = np.random.default_rng(0).poisson(size=(400, 3)).astype(float)
    found = auc_statistic(Ranking.of(case.pd), case.y, SamplingDesign.of(400)).under(counts)
    for (auc, ks), weight in zip(found.T, counts.T, strict=True):
        false, true, _ = metrics.roc_curve(case.y, case.pd, sample_weight=weight)
        assert (auc, ks) == pytest.approx((metrics.auc(false, true), (true - false).max()))


@pytest.mark.parametrize("rows", [1, 500, 501, 1002, 2049])
def test_running_sums_match_numpy(rows):
    values = np.random.default_rng(rows).random((rows, 3))
    assert running_sums(values) == pytest.approx(values.cumsum(axis=0))


def test_score_to_pd_keeps_the_central_tendency_and_the_gini(case):
    pd = pd_from_score(case.other, case.y, case.weight, slice(0, 400), 0.04)
    both = np.r_[case.weight * (1 - pd), case.weight * pd]
    implied = metrics.roc_auc_score(np.repeat([0, 1], 400), np.tile(pd, 2), sample_weight=both)
    assert np.average(pd, weights=case.weight) == pytest.approx(0.04)
    assert implied == pytest.approx(metrics.roc_auc_score(case.y, case.other, sample_weight=case.weight))
    assert abs(stats.spearmanr(logit(pd), case.other).statistic) == pytest.approx(1)


def test_a_reversed_score_gets_a_flat_pd(case):
    assert set(pd_from_score(-case.pd, case.y, case.weight, slice(0, 400), 0.04)) == {0.04}


def test_scaled_odds_shift_the_logit(case):
    assert scale_odds(case.pd, 4) == pytest.approx(expit(logit(case.pd) + np.log(4)))


def test_vasicek_pd_averages_to_the_long_run_pd_and_can_be_inverted():
    assert stats.norm.expect(lambda z: float(in_cycle(np.array(0.03), z, 0.12))) == pytest.approx(0.03)
    bad_year = stats.norm.cdf((stats.norm.ppf(0.03) + 2 * 0.12**0.5) / 0.88**0.5)
    assert implied_state(np.array([0.03]), np.ones(1), bad_year, 0.12) == pytest.approx(-2, abs=1e-5)


def test_a_curve_of_independent_points_must_pass_sidaks_limit():
    limit = stats.norm.isf((1 - 0.95 ** (1 / 50)) / 2)
    first, *others = np.random.default_rng(0).normal(size=(50, 4000))
    for value, clear in ((limit - 0.2, 0), (limit + 0.2, 1)):
        curve = [Draws(value, first + value), *(Draws(0, noise) for noise in others)]
        assert clear_of_zero_jointly(curve, 0.95).sum() == clear
