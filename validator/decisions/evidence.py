"""How surely a profit is known: on few defaults, on large loans, and where some outcomes are missing."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from validator.decisions.book import default_costs, later_risk_effect, loan_book, stated_payoffs, total
from validator.decisions.declines import has_declines, without_outcome
from validator.decisions.earnings import measured_total, resampled_profits
from validator.decisions.few import unknowns_are_few
from validator.decisions.inference import RejectInference, reject_inference
from validator.decisions.lending import Lending, reach
from validator.decisions.lifetime import later_risk_doubt, outlives_horizon
from validator.performance.periods import immaturity_doubt
from validator.results import Measure, Message, count, say
from validator.stats.arrays import Floats
from validator.stats.draws import Draws
from validator.stats.estimate import Estimate, normal_quantile, with_further_error
from validator.stats.stakes import MoneyAtStake, effective_count
from validator.study import Study

Rater = Callable[[Estimate | float], Measure]
"""A function that states an estimate as a rated measure."""
UNKNOWN_COULD_REVERSE = say("The loans whose outcome is unknown could reverse the result.")
"""The doubt about a profit whose rating depends on outcomes that are missing."""
_SKEWED = 0.5
"""The effective number of loans, as a share of their number, under which their amounts count as skewed."""
_ROUNDING = 1e-9


def money_at_stake(study: Study, change: Lending) -> MoneyAtStake:
    """What defaults take from a lending, or a change of it, on the loans with an outcome."""
    known = study.reviewed.known
    stake = change.of(partial(default_costs, study))[study.reviewed.known_positions]
    return MoneyAtStake.of(stake, known.outcome, known.weight, known.design.borrower)


def _losses(study: Study, change: Lending) -> Floats:
    """The weighted size of what each default does to a lending, or a change of it."""
    defaulted = study.reviewed.outcome == 1
    sizes = (
        np.abs(change.of(lambda model: loan_book(study, model).profit))[defaulted] * study.reviewed.weight[defaulted]
    )
    return np.asarray(sizes[sizes > _ROUNDING * sizes.max(initial=0)])


def effective_defaults(study: Study, change: Lending) -> float:
    """How many defaults of equal loss would weigh as evenly as those in a lending, or a change of it."""
    return effective_count(_losses(study, change))


def is_skewed(study: Study, change: Lending) -> bool:
    """Whether a few large loans carry a lending, or a change of it, so that resampling them understates its error."""
    known, stake = study.reviewed.known, change.of(partial(default_costs, study))[study.reviewed.known_positions]
    sizes = np.abs(stake * known.weight)
    return effective_count(sizes) < _SKEWED * int(np.count_nonzero(sizes))


def profit_range(study: Study, change: Lending) -> tuple[float, float]:
    """The least and the most that a lending, or a change of it, could earn once all outcomes are known."""
    if not study.spec.is_priced:
        return np.nan, np.nan
    unknown, observed = change.among(without_outcome(study)), measured_total(study, change)
    ends = np.array(
        [
            unknown.of(lambda model: stated_payoffs(study, model).gain),
            -unknown.of(lambda model: stated_payoffs(study, model).loss),
        ]
    )
    return observed + total(study, ends.min(axis=0)), observed + total(study, ends.max(axis=0))


def shown_profit_range(study: Study, change: Lending) -> tuple[float, float]:
    """The same to print: neither end, if their distance is the money of too few people."""
    return (np.nan, np.nan) if unknowns_are_few(study, reach(study, change)) else profit_range(study, change)


def unknown_margins(study: Study, change: Lending, measured: float) -> tuple[float, float] | None:
    """How much the loans with no outcome could take from a measured profit, and add to it.

    None if there are none, or if they are missing by date or at random, so that the others stand for them.
    """
    if not (has_declines(study) or immaturity_doubt(study)) or not reach(study, change)[without_outcome(study)].any():
        return None
    worst, best = profit_range(study, change)
    return min(worst - measured, 0), max(best - measured, 0)


def later_risk_effects(study: Study, change: Lending) -> tuple[float, float]:
    """How much more a lending, or a change of it, earns at the lowest risk past the horizon, and at the highest."""
    counted = change if reject_inference(study) else change.among(~without_outcome(study))
    lower, higher = (
        total(study, counted.of(partial(later_risk_effect, study, factor=later_risk_doubt(study) ** power)))
        for power in (-1, 1)
    )
    return lower, higher


def with_later_risk(study: Study, change: Lending, profit: Estimate) -> Estimate:
    """The profit with an interval that also holds any doubt about the risk past the horizon."""
    return with_further_error(profit, later_risk_effects(study, change)) if outlives_horizon(study) else profit


def stretched(profit: Estimate, low_by: float, high_by: float) -> Estimate:
    """The profit with the ends of its interval moved by these amounts."""

    def bounds(tail: float) -> tuple[float, float]:
        low, high = profit.between(tail)
        return low + low_by, high + high_by

    return Estimate(profit.value, bounds)


def withheld(measure: Measure, doubt: Message) -> Measure:
    """The measure made inconclusive, for this reason."""
    return measure.model_copy(update={"rating": "inconclusive", "doubt": doubt, "finding": None})


def rated_profit(study: Study, change: Lending, observed: Estimate, cautious: Estimate, rate: Rater) -> Measure:
    """The rated profit of a decision, or a change of decision, with its observed interval.

    It is inconclusive if the cautious interval would be, or if the loans with no outcome could make it so.
    """
    measure = rate(observed)
    if measure.rating == "inconclusive":
        return measure
    if (rated := rate(cautious)).rating == "inconclusive":
        hangs = say(
            "It hangs on too few defaults: weighed by their losses, they count as {defaults}.",
            defaults=count(effective_defaults(study, change)),
        )
        return withheld(measure, hangs)
    margins = unknown_margins(study, change, observed.value)
    if margins and (rated := rate(stretched(cautious, *margins))).rating == "inconclusive":
        return withheld(measure, UNKNOWN_COULD_REVERSE)
    return measure.model_copy(update={"rating": rated.rating})


def estimated_profit(study: Study, inference: RejectInference, change: Lending, measured: Draws) -> Estimate:
    """The measured profit of a decision, or a change of decision, plus what is inferred for the declined in it.

    The interval holds the error of the fit. It is wide enough for what these very applicants would have earned, and
    for what applicants like them can be expected to.
    """
    inferred, stake = inference.profit(change), money_at_stake(study, change)
    whole = measured + inferred
    variance = max(whole.replicates.var(), inferred.replicates.var() + inference.luck(change))

    def bounds(tail: float) -> tuple[float, float]:
        spread, resampled = (normal_quantile(tail) ** 2 * part for part in (variance, measured.replicates.var()))
        below, above = (math.sqrt(spread + max(margin**2 - resampled, 0)) for margin in stake.margins(tail))
        return whole.estimate - below, whole.estimate + above

    return with_later_risk(study, change, Estimate(whole.estimate, bounds))


def cautious_profit(study: Study, change: Lending) -> Estimate:
    """What a change of decision earns, the declined by inference, with an interval that holds on few defaults."""
    measured = resampled_profits(study, {None: change})[None]
    if inference := reject_inference(study):
        return estimated_profit(study, inference, change, measured)
    return cautious_interval(study, change, measured)


def cautious_interval(study: Study, change: Lending, measured: Draws) -> Estimate:
    """A measured profit with an interval that holds on few defaults and on large loans too."""
    return with_later_risk(study, change, money_at_stake(study, change).widen(measured.with_interval()))


def printed_interval(study: Study, change: Lending, measured: Draws) -> Estimate:
    """A measured profit with the interval to print: that of its resamples, unless the amounts are too skewed for it."""
    if is_skewed(study, change):
        return cautious_interval(study, change, measured)
    return with_later_risk(study, change, measured.with_interval())
