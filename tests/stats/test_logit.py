"""The logit's solver and every use of its errors, against statsmodels' own fits and covariances."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from validator.builders.scorecard.candidates import WoeSample, fit_factors
from validator.stats.design import SamplingDesign
from validator.stats.grade_tests import intercept_and_slope
from validator.stats.logit import fit_logit, solve_logit
from validator.stats.ranking import Ranking
from validator.stats.recalibration import isotonic_curve

pytestmark = pytest.mark.filterwarnings("ignore:cov_type not fully supported")

ROWS = 1200
RANDOM = np.random.default_rng(0)
BORROWER = np.arange(ROWS) // 4
FACTORS = RANDOM.normal([3, -1], [2, 0.5], (ROWS // 4, 2))[BORROWER] + RANDOM.normal(0, 0.1, (ROWS, 2))
OUTCOME = 1.0 * (RANDOM.random(ROWS // 4)[BORROWER] < expit(FACTORS @ [-0.3, 0.4]))
WEIGHT = RANDOM.choice([1.0, 2.0, 9.0], ROWS)
TERMS = sm.add_constant(FACTORS)
DESIGNS = {
    "simple": SamplingDesign.of(ROWS),
    "weights": SamplingDesign.of(ROWS, WEIGHT),
    "borrowers": SamplingDesign.of(ROWS, borrower=BORROWER),
    "both": SamplingDesign.of(ROWS, WEIGHT, BORROWER),
}
each_design = pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)


def glm(terms, design, offset=None):
    errors = {"cov_type": "HC0"} if design.weighted else {}
    if design.borrower is not None:
        errors = {"cov_type": "cluster", "cov_kwds": {"groups": BORROWER, "use_correction": False}}
    model = sm.GLM(OUTCOME, terms, sm.families.Binomial(), offset=offset, var_weights=design.weight)
    return model.fit(tol=1e-13, **errors)


@each_design
def test_the_reported_regression_has_statsmodels_coefficients_and_errors(design):
    ours, theirs = fit_logit(FACTORS, OUTCOME, design), glm(TERMS, design)
    assert [ours.intercept, *ours.coefficient] == pytest.approx(theirs.params, rel=1e-9)
    assert ours.error == pytest.approx(theirs.bse[1:], rel=1e-6)
    assert ours.p_value == pytest.approx(theirs.pvalues[1:], rel=1e-4, abs=0)


@each_design
def test_the_fits_of_stepwise_selection_have_statsmodels_p_values(design):
    ours, theirs = fit_factors(WoeSample(FACTORS.T, OUTCOME, design), [0, 1]), glm(TERMS, design)
    assert ours.coefficients == pytest.approx(theirs.params, rel=1e-9)
    assert ours.p_values == pytest.approx(theirs.pvalues[1:], rel=1e-4, abs=0)


@each_design
def test_the_calibration_intercept_and_slope_have_statsmodels_intervals(design):
    pd = expit(-0.5 * FACTORS[:, 0])
    intercept, slope = intercept_and_slope(pd, OUTCOME, design)
    assert intercept.between(0.025) == pytest.approx(glm(TERMS[:, :1], design, logit(pd)).conf_int()[0], abs=1e-6)
    assert slope.between(0.025) == pytest.approx(glm(sm.add_constant(logit(pd)), design).conf_int()[1], abs=1e-6)


@pytest.mark.parametrize("start", [None, [8.0, 0, 0], [-3.0, 2, -2]])
def test_the_solver_reaches_the_maximum_from_a_poor_start(start):
    design, offset = DESIGNS["weights"], np.linspace(-1, 1, ROWS)
    solution = solve_logit(TERMS.T, OUTCOME, design.weight, start and np.array(start), offset)
    assert solution.coefficients == pytest.approx(glm(TERMS, design, offset).params, rel=1e-9)


@pytest.mark.parametrize("leak", [OUTCOME, OUTCOME * (BORROWER % 2), (1 - OUTCOME) * (BORROWER % 2)])
def test_a_factor_that_separates_is_named_and_the_rest_are_fitted(leak):
    ours = fit_logit(np.c_[leak, FACTORS], OUTCOME, DESIGNS["simple"])
    assert ours.separating.tolist() == [True, False, False]
    assert ours.coefficient[1:] == pytest.approx(glm(TERMS, DESIGNS["simple"]).params[1:])


def test_a_near_twin_is_fitted_and_an_exact_one_is_redundant():
    near = FACTORS[:, 0] + 1e-3 * np.sin(np.arange(ROWS))
    ours = fit_logit(np.c_[FACTORS, 2 * FACTORS[:, 1], near], OUTCOME, DESIGNS["simple"])
    assert ours.redundant.tolist() == [False, False, True, False]
    assert ours.coefficient[[0, 1, 3]] == pytest.approx(glm(np.c_[TERMS, near], DESIGNS["simple"]).params[1:])


@pytest.mark.parametrize("seed", range(8))
def test_a_heavy_tailed_factor_is_not_taken_for_one_that_separates(seed):
    random = np.random.default_rng(seed)
    latent = random.normal(size=(ROWS, 1))
    outcome, ratio = 1.0 * (random.random(ROWS) < expit(latent[:, 0] - 3)), np.exp(4 * latent)
    theirs = LogisticRegression(C=1e20, solver="newton-cholesky", tol=1e-12).fit(ratio / ratio.std(), outcome)
    assert fit_logit(ratio, outcome, DESIGNS["simple"]).coefficient == pytest.approx(theirs.coef_[0] / ratio.std())


def test_the_isotonic_curve_is_scikit_learns():
    score, weight = -FACTORS[:, 0].round(1), WEIGHT * (FACTORS[:, 0] < 7)
    ranking = Ranking.of(score)
    scores, pds = isotonic_curve(ranking.values, *ranking.classes(OUTCOME, weight))
    theirs = IsotonicRegression(out_of_bounds="clip").fit(score, OUTCOME, weight)
    assert np.interp(score, scores, pds) == pytest.approx(theirs.predict(score))


def test_the_calibration_slope_is_found_where_some_pds_are_exactly_one():
    pd = np.repeat([0.05, 0.2, 1.0], [930, 120, 100])
    outcome = np.concatenate([np.arange(rows) < bads for rows, bads in [(930, 30), (120, 20), (100, 20)]]) * 1.0
    odds = np.log(np.minimum(pd, 1 - 1e-15) / (1 - np.minimum(pd, 1 - 1e-15)))
    expected = sm.Logit(outcome, sm.add_constant(odds)).fit(disp=0).params[1]
    assert intercept_and_slope(pd, outcome, SamplingDesign.of(len(pd)))[1].value == pytest.approx(expected)
