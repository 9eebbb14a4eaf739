"""The rating rule, which weighs size and noise together."""

import math

from validator.policy.schema import Limit, Policy, RatingRule
from validator.results import Message, Rating, count, say
from validator.stats.estimate import Estimate
from validator.study.trial import Trial


def rate(policy: Policy, estimate: Estimate, trial: Trial) -> tuple[Rating, Message | None]:
    """The rating of an estimate against the policy's limit, with the reason if it is inconclusive."""
    rule, limit = policy.rating, policy.limits[trial.concern.limit]
    rating, doubt = _against_limit(rule, limit, estimate, trial)
    has_few_defaults = trial.defaults is not None and trial.defaults < rule.min_defaults
    if has_few_defaults and not (trial.exact and rating in ("amber", "red")):
        too_few = say("It rests on fewer than {least} defaults or good loans.", least=count(rule.min_defaults))
        return "inconclusive", too_few
    if rating == "red" and trial.symptom and not limit.red_for_symptoms:
        return "amber", None
    return ("inconclusive", trial.doubt) if rating == "green" and trial.doubt else (rating, doubt)


def _against_limit(rule: RatingRule, limit: Limit, estimate: Estimate, trial: Trial) -> tuple[Rating, Message | None]:
    """The rating that the estimate and its interval alone would earn."""
    tail = (1 - rule.amber_confidence) / 2
    if any(map(math.isnan, (estimate.value, *estimate.between(tail)))):
        return "inconclusive", say("It is undefined on these data.")

    def best_and_worst(tail: float) -> tuple[float, float]:
        low, high = estimate.between(tail)
        best, worst = sorted((limit.badness(low), limit.badness(high)))
        return (0 if limit.side == "either" and low <= 0 <= high else best), worst

    value = limit.badness(estimate.value)
    red = math.inf if limit.red is None else limit.badness(limit.red)
    green_ends = red if limit.amber is None else limit.badness(limit.amber)

    if trial.noise is not None and value <= trial.noise:
        if not trial.noise < green_ends:
            return "inconclusive", say("With so few rows, chance alone could reach the limit.")
    elif value > red and best_and_worst((1 - rule.red_confidence) / trial.family)[0] > green_ends:
        return "red", None
    elif value > green_ends:
        to_clear = green_ends if trial.null is None else min(limit.badness(trial.null), green_ends)
        if limit.amber is not None and best_and_worst(tail / trial.family)[0] > to_clear:
            return "amber", None
        return "inconclusive", say("It is past the limit, but by no more than chance could explain.")
    elif limit.proof and best_and_worst(tail / trial.family)[1] >= green_ends:
        return "inconclusive", say("It is on the good side of the limit, but by no more than chance could explain.")
    elif best_and_worst(tail)[1] > red:
        return "inconclusive", say("One figure is within the limit, but its interval reaches the red zone.")
    return "green", None
