"""The rating rule, which weighs size and noise together."""

import math

from validator.policy.schema import Limit, Policy, RatingRule
from validator.results import Message, Rating, count, say
from validator.stats.arrays import ratio
from validator.stats.estimate import Estimate
from validator.study.trial import Trial

_MOST_TIMES_THE_LOANS = 50
"""The largest multiple of the present loans that is worth naming as a way to settle a doubt."""
_FAR_PAST_RED = 1.5
"""The multiple of the red limit from which a figure is far past it."""


def rate(policy: Policy, estimate: Estimate, trial: Trial) -> tuple[Rating, Message | None]:
    """The rating of an estimate against the policy's limit, with the reason if it is inconclusive."""
    if trial.blocked:
        return "inconclusive", trial.blocked
    rule, limit = policy.rating, policy.limits[trial.concern.limit]
    rating, doubt = _against_limit(rule, limit, estimate, trial)
    stands_on_few = trial.exact and rating in ("amber", "red")
    if trial.defaults is not None and trial.defaults < rule.min_defaults and not stands_on_few:
        too_few = say("It needs {least} defaults, and as many good loans, but rests on {defaults}.")
        return "inconclusive", too_few.given(least=count(rule.min_defaults), defaults=count(trial.defaults))
    if rating == "red" and trial.symptom and not limit.red_for_symptoms:
        return "amber", None
    return ("inconclusive", trial.doubt) if rating == "green" and trial.doubt else (rating, doubt)


def _against_limit(rule: RatingRule, limit: Limit, estimate: Estimate, trial: Trial) -> tuple[Rating, Message | None]:
    """The rating that the estimate and its interval alone would earn."""
    tail = (1 - rule.amber_confidence) / 2
    if any(map(math.isnan, (estimate.value, *estimate.between(tail)))):
        return "inconclusive", say("It is undefined on these data.")

    value = limit.badness(estimate.value)
    red = math.inf if limit.red is None else limit.badness(limit.red)
    green_ends = red if limit.amber is None else limit.badness(limit.amber)

    def best_and_worst(tail: float) -> tuple[float, float]:
        return limit.best_and_worst(*estimate.between(tail))

    if trial.noise is not None and value <= trial.noise:
        if trial.noise < green_ends:
            return "green", None
        return _unsettled(say("With so few rows, chance alone could reach the limit."), ratio(trial.noise, green_ends))
    to_clear = green_ends if trial.null is None else min(limit.badness(trial.null), green_ends)
    to_clear_for_red = to_clear if trial.gross and value > _FAR_PAST_RED * red else green_ends
    if value > red and best_and_worst((1 - rule.red_confidence) / trial.family)[0] > to_clear_for_red:
        return "red", None
    if value > green_ends:
        best, _ = best_and_worst(tail / trial.family)
        if limit.amber is not None and best > to_clear:
            return "amber", None
        doubt = say("It is past the limit, but by no more than chance could explain.")
        return _unsettled(doubt, ratio(value - best, value - to_clear) ** 2)
    if limit.proof and best_and_worst(tail / trial.family)[1] >= green_ends:
        return "inconclusive", say("It is on the good side of the limit, but by no more than chance could explain.")
    if (reach := best_and_worst(tail)[1]) > red:
        doubt = say("One figure is within the limit, but its interval reaches the red zone.")
        return _unsettled(doubt, ratio(reach - value, red - value) ** 2)
    return "green", None


def _unsettled(doubt: Message, times_the_loans: float) -> tuple[Rating, Message]:
    """An inconclusive rating, with the multiple of the loans that would settle it if the figure stayed as it is."""
    if not 1 <= times_the_loans <= _MOST_TIMES_THE_LOANS:
        return "inconclusive", doubt
    wording = say("{doubt} About {times} times as many loans would settle it.")
    return "inconclusive", wording.given(doubt=doubt, times=count(max(2, math.ceil(times_the_loans))))
