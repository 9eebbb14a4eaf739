"""The statsmodels logit that ends a scorecard, a modular rating or a stack."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from validator.errors import InputError
from validator.loans import Loans
from validator.stats.arrays import Floats, weighted_mean
from validator.stats.logit import fit_logit


class Regression(NamedTuple):
    """Of default."""

    intercept: float
    slopes: Floats
    p_values: Floats


def regress(model: str, names: Sequence[str], columns: Floats, loans: Loans) -> Regression:
    fit = fit_logit(columns, loans.outcome, loans.design)
    faults = [
        (fit.redundant, "is constant, or an exact combination of the other terms"),
        (fit.separating, "separates defaults from good loans, so that its coefficient has no finite value"),
    ]
    found = [f"'{names[at]}' {fault}" for flags, fault in faults for at in np.flatnonzero(flags).tolist()]
    if found:
        raise InputError(f"models.{model}: the logit cannot be solved: {'; '.join(found)}. Take it out of the model.")
    risk, rate = (columns * fit.coefficient).sum(axis=1), weighted_mean(loans.outcome, loans.weight)
    # At the maximum, the mean PD is the default rate.
    reach = np.abs(risk).max() + 40
    intercept = brentq(lambda level: weighted_mean(expit(level + risk), loans.weight) - rate, -reach, reach)
    return Regression(float(intercept), fit.coefficient, fit.p_value)
