"""The final logit of a scorecard, a modular rating or a stack, and of a forest's Platt curve."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from validator.errors import InputError
from validator.loans import Loans
from validator.stats.arrays import Floats, weighted_mean
from validator.stats.logit import Logit, binomial_glm, fit_logit, standardise
from validator.stats.recalibration import intercept_for_mean


def regress(model: str, names: Sequence[str], columns: Floats, loans: Loans) -> Logit:
    """Fit a logit of default on the named columns, refusing any that is collinear or separates the outcomes."""
    fit = fit_logit(columns, loans.outcome, loans.design)
    faults = [
        (fit.redundant, "is constant, or an exact combination of the other terms"),
        (fit.separating, "separates defaults from good loans, so that its coefficient has no finite value"),
    ]
    problems = [f"'{names[at]}' {fault}" for flags, fault in faults for at in np.flatnonzero(flags).tolist()]
    if problems:
        raise InputError(
            f"models.{model}: the logit cannot be solved: {'; '.join(problems)}. Take it out of the model."
        )
    return fit


def refit_with_statsmodels(fit: Logit, columns: Floats, loans: Loans) -> Logit:
    """The same logit with the last digits that statsmodels gives its coefficients, where that converges.

    Those digits decide how ties fall when a scorecard's factors are shuffled, and so move its permutation importance.
    """
    terms = np.insert(standardise(columns, loans.design.weight)[0], 0, 1, axis=1)
    weighted = terms.T * loans.design.weight
    first_irls_step = np.linalg.lstsq(weighted @ terms, weighted @ (2 * loans.outcome - 1) * (np.log(3) + 4 / 3))[0]
    model = binomial_glm(terms, loans.outcome, loans.design.weight)
    with warnings.catch_warnings(action="ignore"), suppress(np.linalg.LinAlgError):
        slopes = model.fit(first_irls_step, maxiter=30, method="newton", max_start_irls=0).params[1:] / fit.deviation
        if np.allclose(slopes, fit.coefficient):
            risk, rate = (columns * slopes).sum(axis=1), weighted_mean(loans.outcome, loans.weight)
            return replace(fit, intercept=intercept_for_mean(risk, loans.weight, rate), coefficient=slopes)
    return fit
