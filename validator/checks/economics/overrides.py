"""Whether the loans that were approved beyond the champion's rule bear out what reject inference assumes."""

import math

import numpy as np
from scipy.special import expit

from validator.checks.presenting import measure_for, sentences
from validator.decisions.approvals import deployed_approvals
from validator.decisions.declines import without_outcome
from validator.decisions.inference import reject_inference
from validator.results import Message, Unit, count, percent, say
from validator.stats.arrays import weighted_mean
from validator.stats.estimate import normal_quantile, with_further_error
from validator.stats.logit import solve_logit
from validator.stats.proportions import group_rates
from validator.study import Study

_FEWEST_EXPECTED = 5
"""The fewest defaults that the loans beyond the rule must be expected to have, for them to tell anything."""


def assumption_tested_in_words(study: Study) -> Message | None:
    """State the defaults beyond the champion's rule over those that a fit within it expects, and say so."""
    if not (inference := reject_inference(study)):
        return None
    known, approved = ~without_outcome(study), deployed_approvals(study, study.spec.champion) > 0
    inside, beyond = (study.reviewed.where(known & side) for side in (approved, ~approved))
    untested = say(
        "Too few of the loans under review were approved beyond the champion's rule to test what reject inference "
        "assumes."
    )
    if not (len(beyond) and inside.rarer_outcomes) or beyond.are_few or inside.are_few:
        return untested
    fit = solve_logit(
        inference.fit.terms[:, known & approved], inside.outcome, inside.design.weight, inference.fit.coefficients
    )
    terms = inference.fit.terms[:, known & ~approved]
    pds = expit(fit.coefficients @ terms)
    if fit.covariance is None or pds.sum() < _FEWEST_EXPECTED:
        return untested
    expected, observed = weighted_mean(pds, beyond.weight), group_rates(beyond.outcome, beyond.design).estimate()
    slopes = np.average(terms * pds * (1 - pds), axis=1, weights=beyond.weight) / expected
    fit_error = normal_quantile(0.025) * math.sqrt(slopes @ fit.covariance @ slopes) * observed.value / expected
    ratio = with_further_error(observed.scaled(1 / expected), (-fit_error, fit_error)).clipped(low=0)
    measure = measure_for(study, study.spec.champion)("defaults_over_inferred", ratio, Unit.NUMBER)
    facts = say(
        "The {loans} loans that were approved beyond the champion's rule default at {observed}, where reject inference "
        "from the others expects {expected}: a ratio of {ratio:full}.",
        loans=count(len(beyond)),
        observed=percent(observed.value),
        expected=percent(expected),
        ratio=measure,
    )
    if (measure.low or 0) > 1:
        return sentences(facts, say("So the declined are likely to be worse than their scores say."))
    hand_picked = say("If they were hand-picked, the declined may still be worse.")
    return sentences(facts, hand_picked if study.portfolio.arm is None else None)
