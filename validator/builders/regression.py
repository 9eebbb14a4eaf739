"""The final logit of a scorecard, a modular rating or a stack, and of a forest's Platt curve."""

from collections.abc import Sequence

import numpy as np

from validator.errors import InputError
from validator.loans import Loans
from validator.stats.arrays import Floats
from validator.stats.logit import Logit, fit_logit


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
