"""A logit that allows for weights and borrowers, and that names collinearity and separation."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from validator.stats.arrays import Flags, Floats
from validator.stats.design import SamplingDesign

_COLLINEAR_BELOW = 1e-10
_RUNAWAY_STEP = 0.1
_FIRST_RESPONSE = np.log(3) + 4 / 3


@dataclass(frozen=True)
class Logit:
    """One entry for each factor. Those that are `redundant` or `separating` are left out of the fit, and NaN."""

    coefficient: Floats
    error: Floats
    redundant: Flags
    """Constant, or an exact combination of earlier factors."""
    separating: Flags
    correlation: Floats
    deviation: Floats
    """Of the factors themselves, like `correlation`."""

    @property
    def p_value(self) -> Floats:
        return np.asarray(2 * ndtr(-np.abs(self.coefficient / self.error)))


def standardised(factors: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """Columns with mean 0 and deviation 1 (all 0 if constant), and the deviations that they had."""
    centred = factors - np.average(factors, axis=0, weights=weight)
    centred *= np.ptp(factors, axis=0) > 0
    deviation = np.sqrt(np.einsum("ij,ij,i->j", centred, centred, weight) / weight.sum())
    centred /= np.where(deviation > 0, deviation, 1)
    return centred, deviation


def correlations(standard: Floats, weight: Floats) -> Floats:
    return np.asarray(standard.T @ (standard * weight[:, np.newaxis]) / weight.sum())


def _unexplained(correlation: Floats, column: int, others: list[int]) -> float:
    """1 - R² of one column on others and an intercept."""
    cross = correlation[others, column]
    slopes = np.linalg.lstsq(correlation[np.ix_(others, others)], cross, rcond=1e-12)[0] if others else cross
    return float(correlation[column, column] - cross @ slopes)


def variance_inflation(correlation: Floats) -> Floats:
    """Infinite for a column that the others, with the intercept, explain exactly."""
    columns = range(len(correlation))
    left = np.array([_unexplained(correlation, one, [other for other in columns if other != one]) for one in columns])
    return np.where(left > _COLLINEAR_BELOW, 1 / np.maximum(left, _COLLINEAR_BELOW), np.inf)


def fit_logit(factors: Floats, outcome: Floats, design: SamplingDesign) -> Logit:
    standard, deviation = standardised(factors, design.weight)
    correlation, width = correlations(standard, design.weight), factors.shape[1]
    kept: list[int] = []
    for column in range(width):
        if _unexplained(correlation, column, kept) > _COLLINEAR_BELOW:
            kept.append(column)
    redundant, separating = ~np.isin(np.arange(width), kept), np.zeros(width, bool)
    coefficient, error = np.full(width, np.nan), np.full(width, np.nan)
    terms = np.insert(np.delete(standard, redundant, axis=1) if redundant.any() else standard, 0, 1, axis=1)
    del standard
    while kept:
        slopes, errors, runaway = _maximise(terms, outcome, design)
        if runaway is None:
            coefficient[kept], error[kept] = slopes / deviation[kept], errors / deviation[kept]
            break
        separating[kept.pop(runaway)] = True
        terms = np.delete(terms, runaway + 1, axis=1)
    return Logit(coefficient, error, redundant, separating, correlation, deviation)


def _maximise(terms: Floats, outcome: Floats, design: SamplingDesign) -> tuple[Floats, Floats, int | None]:
    """For the terms after the intercept: slopes, their errors, and any whose slope runs off to infinity."""
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    # statsmodels' Logit ignores weights; its GLM does not.
    model = GLM(outcome, terms, family=Binomial(), var_weights=design.weight, hasconst=True)
    # Newton's method from the first step of IRLS takes the same safe path, in a fifth of the memory.
    weighted = terms.T * design.weight
    start = np.linalg.lstsq(weighted @ terms, weighted @ (2 * outcome - 1) * _FIRST_RESPONSE)[0]
    del weighted
    with warnings.catch_warnings(action="ignore"):
        try:
            fit = model.fit(start, maxiter=30, method="newton", max_start_irls=0)
            bread = np.linalg.pinv(-model.hessian(fit.params, scale=1.0, observed=False), rcond=1e-20, hermitian=True)
        except np.linalg.LinAlgError:  # Every fitted PD has run off to 0 or 1.
            return start[1:], start[1:], int(np.abs(start[1:]).argmax())
        residual, deviance = design.weight * (outcome - fit.mu), fit.deviance
    # At a true maximum one more Newton step goes nowhere. Under separation each step is as long as the last.
    step = bread @ (terms.T @ residual)
    if not fit.mle_retvals["converged"] or np.abs(terms @ step).max() > _RUNAWAY_STEP or deviance < 1e-6:
        return fit.params[1:], fit.params[1:], int(np.abs(fit.params[1:]).argmax())
    variance = np.diag(bread)
    if not design.simple:
        variance = np.array([design.variance(residual * (terms @ row)) for row in bread])
    return fit.params[1:], np.sqrt(variance[1:]), None
