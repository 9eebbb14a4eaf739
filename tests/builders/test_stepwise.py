import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit

from benchmarks.stepwise import literal, synthetic
from validator.builders.recipe.scorecard import Stepwise
from validator.builders.scorecard.candidates import WoeSample, fit_factors
from validator.builders.scorecard.stepwise import search
from validator.stats.design import SamplingDesign
from validator.workers import Workers


def chosen(samples, limits, jobs=1):
    return [step.chosen for step in search(*samples, limits, Workers(jobs)).steps]


def halves(factors, outcome):
    parts = slice(0, None, 2), slice(1, None, 2)
    return [WoeSample(np.array(factors)[:, one], outcome[one], SamplingDesign.of(len(outcome[one]))) for one in parts]


@pytest.mark.parametrize(
    ("seed", "weights", "limits"),
    [
        (0, False, Stepwise()),
        (1, False, Stepwise(max_correlation=0.3)),
        (2, False, Stepwise(max_vif=1.3, max_p_value=0.2)),
        (3, True, Stepwise(max_factors=5)),
        (4, False, Stepwise(backward=False)),
    ],
)
def test_it_chooses_what_the_loop_of_statsmodels_fits_chooses(seed, weights, limits):
    samples = synthetic(1500, 12, seed, weights=weights)
    expected = literal(*samples, limits)
    assert len(expected) > 2
    assert chosen(samples, limits) == expected


def test_the_backward_step_replaces_a_proxy_that_came_first():
    rng = np.random.default_rng(0)
    a, b, blur = rng.normal(size=(3, 8000))
    outcome = rng.binomial(1, expit(-1 - a - b)).astype(float)
    samples, limits = halves([a + b + 0.9 * blur, a, b], outcome), Stepwise(max_factors=2)
    path = chosen(samples, limits)
    assert (path[0], set(path[1])) == ((0,), {1, 2})
    assert path == literal(*samples, limits)
    assert 0 in chosen(samples, Stepwise(max_factors=2, backward=False))[1]


def test_threads_change_nothing():
    samples = synthetic(1000, 60)
    assert search(*samples, Stepwise(max_factors=4), Workers(1)) == search(
        *samples, Stepwise(max_factors=4), Workers(3)
    )


def test_a_fit_with_no_maximum_is_reported_and_never_chosen():
    rng = np.random.default_rng(0)
    x = rng.normal(size=1000)
    outcome = rng.binomial(1, expit(-x)).astype(float)
    path = search(*halves([1 - 2 * outcome, x], outcome), Stepwise(), Workers(1))
    assert [step.chosen for step in path.steps] == [(1,)]
    assert path.unsolved == {0}


def test_a_duplicate_and_a_wrong_sign_are_turned_away_even_with_no_limit_on_correlation():
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(2, 2000))
    outcome = rng.binomial(1, expit(-x + z)).astype(float)
    path = search(*halves([x, x, z], outcome), Stepwise(max_correlation=1), Workers(1))
    assert [step.chosen for step in path.steps] == [(0,)]
    assert path.obstacles[1].reason in ("vif", "sign")
    assert path.obstacles[2].reason == "sign"


def test_p_values_allow_for_borrowers_as_statsmodels_does():
    rng = np.random.default_rng(0)
    x, borrower = rng.normal(size=200).repeat(5), np.arange(200).repeat(5)
    outcome = rng.binomial(1, expit(-0.3 * x[::5])).astype(float).repeat(5)
    ours = fit_factors(WoeSample(x[np.newaxis], outcome, SamplingDesign.of(1000, borrower=borrower)), [0])
    clustered = {"groups": borrower, "use_correction": False}
    theirs = sm.Logit(outcome, sm.add_constant(x)).fit(disp=0, cov_type="cluster", cov_kwds=clustered)
    assert ours.coefficients == pytest.approx(theirs.params)
    assert ours.p_values == pytest.approx(theirs.pvalues[1:], rel=1e-4)
