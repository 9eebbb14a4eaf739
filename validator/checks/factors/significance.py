"""Whether each factor of a regression is significant, on the reference sample and on the holdouts."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtri, ndtr, ndtri

from validator.checks.factors.refit import Refit
from validator.checks.presenting import value_of
from validator.results import Measure, Unit, say
from validator.stats.logit import Logit
from validator.study import Concern, Study, Trial

_INSIGNIFICANT = Concern(
    limit="p_value",
    title=say("A factor is not significant"),
    observation=say("In {model}, the coefficient of {item} has a p-value of {value}."),
    action=say("Drop the factor and refit, or record why it is kept."),
)
"""The concern that a factor's coefficient is not significant."""
_FITTED_NOISE = say(
    "In {model}, {item} is no more significant on the reference sample than bins fitted to noise can be, "
    "and on the holdouts its p-value is {value}."
)
"""A finding's wording for a factor that may be significant only because its bins were fitted to noise."""
_REVERSED_NOISE = say(
    "In {model}, {item} is no more significant on the reference sample than bins fitted to noise can be, "
    "and the holdouts reverse its sign."
)
"""A finding's wording for a factor whose bins may be fitted to noise, and whose sign the holdouts reverse."""
_UNCONFIRMED = say("A factor that is significant on the reference sample is not confirmed on the holdout.")
"""The doubt about a factor's significance where the holdouts do not confirm it."""


def significance_measures(fit: Refit, place: int) -> list[Measure]:
    """One factor's p-value on the reference sample, then that on the holdouts, if there are any."""
    on_holdouts = [_holdout_p_value(fit, fit.holdout, place)] if fit.holdout else []
    doubt = _UNCONFIRMED if on_holdouts and not is_confirmed(fit.study, on_holdouts[0]) else None
    noise = _p_value_by_chance(fit.study, fit.reference, place)
    trial = Trial(_INSIGNIFICANT, fit.study.reference.rarer_outcomes, noise=noise, doubt=doubt)
    return [fit.measure(place, "p_value", fit.reference.p_value[place], Unit.P_VALUE, trial), *on_holdouts]


def _holdout_p_value(fit: Refit, holdout: Logit, place: int) -> Measure:
    """The factor's two-sided p-value on the holdouts, or 1 where they reverse its sign."""
    reverses = fit.coefficient[place] * holdout.coefficient[place] < 0
    p_value, trial = 1 if reverses else holdout.p_value[place], None
    if _may_be_fitted_noise(fit, place):
        concern = replace(_INSIGNIFICANT, observation=_REVERSED_NOISE if reverses else _FITTED_NOISE)
        trial = Trial(concern, fit.holdout_rarer_outcomes, noise=_p_value_by_chance(fit.study, holdout, place))
    return fit.study.measure(
        "holdout_p_value", p_value, Unit.P_VALUE, model=fit.model, item=fit.factors[place], trial=trial
    )


def is_confirmed(study: Study, holdout_p_value: Measure) -> bool:
    """Whether the holdouts find a factor significant too."""
    return value_of(holdout_p_value) <= study.evidence_rules.significance


def _may_be_fitted_noise(fit: Refit, place: int) -> bool:
    """Whether a factor is significant, but no more so than bins fitted to noise can be, by Scheffé's bound."""
    if fit.levels[place] <= 2:
        return False
    z = np.sign(fit.coefficient[place]) * fit.reference.coefficient[place] / fit.reference.error[place]
    least, most = np.sqrt(chdtri([1, fit.levels[place] - 1], fit.study.evidence_rules.significance))
    return bool(least <= z < most)


def _p_value_by_chance(study: Study, logit: Logit, place: int) -> float | None:
    """The p-value that a factor with a material effect can reach on this sample; None if it is significant."""
    rules = study.evidence_rules
    if logit.p_value[place] <= rules.significance:
        return None
    expected_z = rules.material_effect / (logit.error[place] * logit.deviation[place])
    return float(2 * ndtr(-max(expected_z - ndtri(rules.power), 0)))
