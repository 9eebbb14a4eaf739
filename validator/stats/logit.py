"""Logistic regression with weights and repeated borrowers: the one solver, its errors, and collinearity."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtr

from validator.stats.arrays import Flags, Floats, weighted_mean, weighted_sum
from validator.stats.design import SamplingDesign

_COLLINEAR_BELOW = 1e-10
"""A factor is collinear if the others leave no more than this share of its variance unexplained."""
_MAX_NEWTON_STEPS = 40
_MAX_CONDITION_NUMBER = 1e13
"""The condition number from which the information matrix counts as singular."""
_NO_INFORMATION = 1e-100
"""The size below which the information matrix counts as zero, as when every PD has reached 0 or 1."""
_CONVERGED_STEP = 1e-6
"""The fit has converged when a Newton step moves no coefficient by this much."""
_SAFE_LOG_ODDS_CHANGE = 1.75
"""A Newton step that moves no loan's log-odds by more than this is certain to raise the likelihood."""
_ROWS_IN_CACHE = 4096
"""How many rows are worked on at a time, so that they stay in the processor's cache."""


class LogitSolution(NamedTuple):
    """A logit's coefficients where Newton's method ended, with the PDs and covariance from before its last step."""

    coefficients: Floats
    pd: Floats
    """Each loan's fitted PD."""
    covariance: Floats | None
    """The inverse of the information matrix; None where the likelihood has no maximum, as under separation."""


def row_blocks(rows: int) -> list[slice]:
    """Consecutive slices of rows, each small enough for the processor's cache."""
    return [slice(start, start + _ROWS_IN_CACHE) for start in range(0, rows, _ROWS_IN_CACHE)]


def solve_logit(
    terms: Floats,
    outcome: Floats,
    weight: Floats,
    start: Floats | None = None,
    offset: Floats | float = 0.0,
    max_step: float = np.inf,
) -> LogitSolution:
    """Maximise a weighted logit's likelihood by Newton's method, halving any step that would lower it.

    Args:
        terms: A row for each coefficient, the intercept's ones first, and a column for each loan.
        start: The coefficients to start from; by default, those that give every loan the default rate.
        offset: Log-odds that are added with no coefficient.
        max_step: The most that a coefficient may move at once.
    """

    def deviance(log_odds: Floats) -> float:
        return weighted_sum(np.logaddexp(0, log_odds * (1 - 2 * outcome)), weight)

    coefficients = np.r_[logit(weighted_mean(outcome, weight)), np.zeros(len(terms) - 1)] if start is None else start
    log_odds = offset + coefficients @ terms
    for _ in range(_MAX_NEWTON_STEPS):
        pd = expit(log_odds)
        root = np.sqrt(weight * pd * (1 - pd))
        scaled = (terms[:, rows] * root[rows] for rows in row_blocks(len(pd)))
        information = np.sum([block @ block.T for block in scaled], axis=0)
        ridge = np.trace(information) / _MAX_CONDITION_NUMBER
        if not ridge > _NO_INFORMATION:
            break
        # PDs at 0 or 1 can make it singular on the way to a maximum, so that ends the search only if it stays so.
        singular = not np.linalg.cond(information) < _MAX_CONDITION_NUMBER
        covariance = np.linalg.inv(information + singular * ridge * np.eye(len(terms)))
        step = covariance @ (terms @ (weight * (outcome - pd)))
        if (length := np.abs(step).max()) < _CONVERGED_STEP:
            return LogitSolution(coefficients + step, pd, None if singular else covariance)
        step /= max(1, length / max_step)
        change = step @ terms
        while np.abs(change).max() > _SAFE_LOG_ODDS_CHANGE and deviance(log_odds + change) > deviance(log_odds):
            step, change = step / 2, change / 2
        coefficients, log_odds = coefficients + step, log_odds + change
    return LogitSolution(coefficients, pd, None)


def standard_errors(covariance: Floats, terms: Floats, residual: Floats, design: SamplingDesign) -> Floats:
    """Each coefficient's standard error: the sandwich error under weights or repeated borrowers.

    `residual` is each loan's outcome less its PD.
    """
    if design.simple:
        return np.sqrt(np.diag(covariance))
    return np.sqrt([design.variance(design.weight * residual * influence) for influence in covariance @ terms])


def wald_p(coefficient: Floats, error: Floats) -> Floats:
    """Two-sided p-values that the coefficients are 0."""
    return np.asarray(2 * ndtr(-np.abs(coefficient / error)))


def standardise(factors: Floats, weight: Floats) -> tuple[Floats, Floats, Floats]:
    """Columns with mean 0 and deviation 1 (all 0 if constant), and the means and deviations that they had."""
    mean = np.average(factors, axis=0, weights=weight)
    centred = factors - mean
    centred *= np.ptp(factors, axis=0) > 0
    deviation = np.sqrt(np.einsum("ij,ij,i->j", centred, centred, weight) / weight.sum())
    centred /= np.where(deviation > 0, deviation, 1)
    return centred, mean, deviation


def correlations(standard: Floats, weight: Floats) -> Floats:
    """The weighted correlation matrix of columns that are already standardised."""
    return np.asarray(standard.T @ (standard * weight[:, np.newaxis]) / weight.sum())


def _unexplained_share(correlation: Floats, column: int, others: list[int]) -> float:
    """1 - R² of one column on others and an intercept."""
    cross = correlation[others, column]
    slopes = np.linalg.lstsq(correlation[np.ix_(others, others)], cross, rcond=1e-12)[0] if others else cross
    return float(correlation[column, column] - cross @ slopes)


def variance_inflation(correlation: Floats) -> Floats:
    """Each column's variance inflation factor (VIF); infinite where the others and the intercept explain it exactly."""
    columns = list(range(len(correlation)))
    shares = np.array([_unexplained_share(correlation, at, columns[:at] + columns[at + 1 :]) for at in columns])
    return np.where(shares > _COLLINEAR_BELOW, 1 / np.maximum(shares, _COLLINEAR_BELOW), np.inf)


@dataclass(frozen=True)
class Logit:
    """A fitted logit of default, with one entry for each factor.

    Factors that are `redundant` or `separating` are left out of the fit, and NaN.
    """

    intercept: float
    coefficient: Floats
    error: Floats
    """The standard error of each coefficient."""
    redundant: Flags
    """Whether each factor is constant, or an exact combination of earlier factors."""
    separating: Flags
    """Whether each factor separates defaults from good loans, so that its coefficient has no finite value."""
    correlation: Floats
    """The factors' correlation matrix."""
    deviation: Floats
    """Each factor's standard deviation."""

    @property
    def p_value(self) -> Floats:
        """The two-sided Wald p-value of each coefficient."""
        return wald_p(self.coefficient, self.error)


def fit_logit(factors: Floats, outcome: Floats, design: SamplingDesign) -> Logit:
    """Fit a logit on these columns and an intercept, leaving out those that are collinear or separate the outcomes."""
    standard, mean, deviation = standardise(factors, design.weight)
    correlation, width = correlations(standard, design.weight), factors.shape[1]
    kept: list[int] = []
    for column in range(width):
        if _unexplained_share(correlation, column, kept) > _COLLINEAR_BELOW:
            kept.append(column)
    redundant, separating = ~np.isin(np.arange(width), kept), np.zeros(width, bool)
    intercept, coefficient, error = np.nan, np.full(width, np.nan), np.full(width, np.nan)
    terms = np.insert(standard.T[kept] if redundant.any() else standard.T, 0, 1, axis=0)
    del standard
    while kept:
        estimates, _, covariance = solve_logit(terms, outcome, design.weight)
        if covariance is not None:
            coefficient[kept] = estimates[1:] / deviation[kept]
            error[kept] = _glm_errors(estimates, terms, outcome, design)[1:] / deviation[kept]
            intercept = estimates[0] - weighted_sum(coefficient[kept], mean[kept])
            break
        runaway = int(np.abs(estimates[1:]).argmax())
        separating[kept.pop(runaway)] = True
        terms = np.delete(terms, runaway + 1, axis=0)
    return Logit(intercept, coefficient, error, redundant, separating, correlation, deviation)


def binomial_glm(terms: Floats, outcome: Floats, weight: Floats) -> Any:
    """statsmodels' model of a weighted logit, with a column for each term. Its `Logit` would ignore the weights."""
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    return GLM(outcome, terms, family=Binomial(), var_weights=weight, hasconst=True)


def _glm_errors(coefficients: Floats, terms: Floats, outcome: Floats, design: SamplingDesign) -> Floats:
    """Standard errors at the maximum, from the information matrix and fitted PDs of statsmodels' binomial GLM."""
    model = binomial_glm(terms.T, outcome, design.weight)
    with np.errstate(over="ignore"):  # An extreme ratio can give a loan a PD of exactly 0.
        information, pd = -model.hessian(coefficients, scale=1.0, observed=False), model.predict(coefficients)
    return standard_errors(np.linalg.inv(information), terms, outcome - pd, design)
