"""Whether a regression's coefficients are finite, have the right sign, and agree with a refit."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from validator.checks.factors.reference import may_be_development_data
from validator.checks.factors.refit import Refit
from validator.checks.presenting import flagged_items, interval_series
from validator.results import Axis, Chart, Measure, Message, Series, Unit, first_few, number, say
from validator.stats.arrays import ratio
from validator.stats.estimate import normal_estimate, normal_quantile
from validator.study import Concern, Trial

_SAME_FIT_WITHIN = 0.01
"""The gap, in standard errors, under which a refit is said to reproduce the model's coefficients."""
_NEGLIGIBLE_EFFECT = 0.1
"""The log-odds, for one standard deviation of a factor, under which an effect hardly moves the model's output."""
_MOST_SHRINKAGE = 0.5
"""The least share of their refitted size that a penalty is taken to leave to a model's coefficients."""
_WRONG_SIGN = Concern(
    limit="wrong_sign",
    title=say("A factor has the wrong sign"),
    observation=say(
        "In {model}, the coefficient of {item} is {coefficient:full}, where it should be {expected}. Beside the other "
        "factors it rewards the very values that it should penalise."
    ),
    action=say("Drop the factor, or the one whose effect it is correcting, and refit."),
)
"""The concern that a factor's coefficient has the wrong sign."""
_WRONG_SIGN_IN_REFIT = replace(
    _WRONG_SIGN,
    observation=say(
        "In a refit of {model}, the coefficient of {item} is {coefficient:full}, where it should be {expected}. "
        "The model's own coefficient is not at hand."
    ),
    action=say("Check the model's own coefficient. If it has this sign too, drop the factor and refit."),
)
"""The concern that a factor has the wrong sign in a refit of a model that is not supplied."""
_SEPARATING = Concern(
    limit="separation",
    title=say("A factor separates the outcomes completely"),
    observation=say(
        "In {model}, some values of {item} hold only defaults or only good loans, so it has no finite coefficient."
    ),
    action=say("Check the factor for a leak. If there is none, merge its one-class bin with a neighbour."),
)
"""The concern that a factor separates defaults from good loans completely, so has no finite coefficient."""
_NOT_REPRODUCED = Concern(
    limit="coefficient_gap",
    title=say("A refit does not reproduce a coefficient"),
    observation=say("In {model}, the coefficient of {item} is {own}, but a refit on {sample} gives {refit:full}."),
    action=say("Establish whether the model was fitted on other data, with a penalty or by hand, and record it."),
)
"""The concern that a refit gives another coefficient than the model's own."""


def coefficient_measures(fit: Refit, place: int) -> Iterator[Measure]:
    """One factor's coefficient, its sign, whether it separates the outcomes and, if supplied, its gap to the refit."""
    logit, defaults = fit.reference, fit.study.reference.rarer_outcomes
    value, error, sign = fit.coefficient[place], logit.error[place], fit.expected_sign[place]
    coefficient = fit.measure(place, "coefficient", normal_estimate(value, error), Unit.INDEX)
    yield coefficient
    expected = say("positive") if sign > 0 else say("negative")
    trial = Trial(
        _WRONG_SIGN_IN_REFIT if fit.supplied is None else _WRONG_SIGN,
        defaults,
        details={"coefficient": coefficient, "expected": expected},
        symptom=not _wrong_sign_matters(fit, place),
    )
    yield fit.measure(place, "wrong_sign", np.maximum(fit.against_sign[place], 0), Unit.NUMBER, trial if sign else None)
    # A handful of defaults separate by chance.
    trial = Trial(_SEPARATING, defaults if defaults <= 2 * len(fit.factors) else None)
    yield fit.measure(place, "separation", float(logit.separating[place]), Unit.COUNT, trial)
    if fit.supplied is not None:
        refit = fit.measure(place, "refit_coefficient", normal_estimate(logit.coefficient[place], error), Unit.INDEX)
        yield refit
        trial = Trial(_NOT_REPRODUCED, defaults, details={"own": coefficient.bare(), "refit": refit})
        yield fit.measure(place, "coefficient_gap", (value - logit.coefficient[place]) / error, Unit.NUMBER)
        rated = trial if may_be_development_data(fit.study) else None
        yield fit.measure(place, "unexplained_coefficient_gap", _unexplained_gap(fit, place), Unit.NUMBER, rated)


def _wrong_sign_matters(fit: Refit, place: int) -> bool:
    """Whether a wrong sign is on the model's own terms, beyond doubt, and large enough to move its output."""
    is_sure = fit.against_sign[place] > normal_quantile(1 - fit.study.rating_rule.red_confidence)
    effect = abs(fit.coefficient[place]) * fit.reference.deviation[place]
    return bool(fit.on_own_terms and is_sure and effect > _NEGLIGIBLE_EFFECT)


def _unexplained_gap(fit: Refit, place: int) -> float:
    """A coefficient's gap to the refit in standard errors, less a penalty's shrinkage and what is negligible."""
    logit = fit.reference
    own, refit = fit.coefficient * logit.deviation, logit.coefficient * logit.deviation
    shrinkage = np.clip(ratio(np.nansum(own * refit), np.nansum(refit**2)), _MOST_SHRINKAGE, 1)
    low, high = sorted((refit[place], shrinkage * refit[place]))
    nearest = np.clip(own[place], low - _NEGLIGIBLE_EFFECT, high + _NEGLIGIBLE_EFFECT)
    return ratio(own[place] - nearest, logit.error[place] * logit.deviation[place])


def describe_sign(fit: Refit, place: int, wrong_sign: Measure) -> Message:
    """A word on whether the factor's sign is right, or on why that cannot be said."""
    if fit.reference.separating[place]:
        return say("separation")
    if fit.reference.redundant[place]:
        return say("redundant")
    if not fit.expected_sign[place]:
        return say("not declared")
    return say("wrong") if wrong_sign.value else say("right")


def describe_agreement(gaps: list[Measure], unexplained: list[Measure]) -> Message | None:
    """A sentence on how close the refit comes to the model's own coefficients."""
    if names := flagged_items(unexplained):
        return say("A refit gives other coefficients for {names}.", names=first_few(names))
    widest = max((abs(gap.value) for gap in gaps if gap.value is not None), default=None)
    if widest is None:
        return None
    if widest < _SAME_FIT_WITHIN:
        return say("A refit reproduces the model's own coefficients.")
    return say("A refit comes within {errors} standard errors of the model's own coefficients.", errors=number(widest))


def coefficient_chart(fit: Refit) -> Chart:
    """The coefficients on WoE with their intervals, on the reference and on the holdouts."""
    study, places = fit.study, range(len(fit.factors))
    series = [Series(style="guide", x=[0])]
    if fit.supplied is not None:
        series.append(Series(style="marker", x=fit.supplied, y=list(places), label=say("The model's own")))
    fits = (study.reference.title, study.reference.name, fit.reference), (say("Holdouts"), study.headline, fit.holdout)
    for label, sample, logit in fits:
        if logit:
            estimates = map(normal_estimate, logit.coefficient, logit.error)
            series.append(
                interval_series(study, "points", places, estimates, label=label, sample=sample, horizontal=True)
            )
    title = (
        say("Coefficients of {model} on WoE; right of zero is the wrong sign")
        if fit.expected_sign[0] < 0
        else say("Coefficients of {model} on WoE; left of zero is the wrong sign")
    ).given(model=fit.model)
    return Chart(title=title, x=Axis(label=say("Coefficient")), y=Axis(categories=list(fit.factors)), series=series)
