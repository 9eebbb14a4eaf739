"""How surely a profit is known: on few defaults, on large loans, and where some outcomes are missing."""

import math
from collections.abc import Callable

import numpy as np

from validator.decisions.book import LoanBook, loan_book, resampled_profits
from validator.decisions.declines import has_declines, without_outcome
from validator.decisions.few import (
    unknowns_are_few,
)
from validator.decisions.inference import RejectInference, reject_inference, unknowns_are_priced
from validator.performance.periods import immaturity_doubt
from validator.results import Measure, Message, count, say
from validator.stats.arrays import Floats, divide, weighted_mean
from validator.stats.draws import Draws
from validator.stats.estimate import Estimate, normal_quantile
from validator.stats.stakes import MoneyAtStake, effective_count
from validator.study import Study, shared

Rater = Callable[[Estimate], Measure]
"""A function that states an estimate as a rated measure."""
UNKNOWN_COULD_REVERSE = say("The loans whose outcome is unknown could reverse the result.")
"""The doubt about a profit whose rating depends on outcomes that are missing."""


@shared
def _stakes(study: Study) -> Floats:
    """What a default would cost on each loan with an outcome."""
    book = loan_book(study)
    return book.payoffs.stake[book.loans.known_positions] if book.payoffs else _stakes_from_profits(book)


def _stakes_from_profits(book: LoanBook) -> Floats:
    """The mean cost of a default, scaled by each loan's recorded profit against that of loans that ended likewise."""
    known, profit = book.loans.known, book.profit[book.loans.known_positions]
    sides = known.weight * (1 - known.outcome), known.weight * known.outcome
    cost = weighted_mean(profit, sides[0]) - weighted_mean(profit, sides[1])
    usual = np.array([weighted_mean(np.abs(profit), side) for side in sides])
    return np.asarray(np.nan_to_num(cost * divide(np.abs(profit), usual[known.outcome.astype(np.intp)])))


def money_at_stake(study: Study, change: Floats) -> MoneyAtStake:
    """What defaults take from a decision, or a change of decision, on the loans with an outcome."""
    known = study.reviewed.known
    stake = change[study.reviewed.known_positions] * _stakes(study)
    return MoneyAtStake.of(stake, known.outcome, known.weight, known.design.borrower)


def effective_defaults(study: Study, change: Floats) -> float:
    """How many defaults of equal loss would weigh as evenly as those in a decision, or a change of decision."""
    book = loan_book(study)
    defaulted = np.flatnonzero(book.loans.outcome == 1)
    return effective_count(np.abs(change[defaulted] * book.profit[defaulted]) * book.loans.weight[defaulted])


def profit_range(study: Study, approved: Floats) -> tuple[float, float]:
    """The least and the most that these decisions, or changes of decision, could earn once all outcomes are known."""
    book = loan_book(study)
    if book.payoffs is None or not unknowns_are_priced(study):
        return np.nan, np.nan
    unknown, observed = approved * without_outcome(study), book.total(approved * book.profit)
    ends = np.array([unknown * book.payoffs.gain, -unknown * book.payoffs.loss])
    return observed + book.total(ends.min(axis=0)), observed + book.total(ends.max(axis=0))


def shown_profit_range(study: Study, approved: Floats) -> tuple[float, float]:
    """The same to print: neither end, if their distance is the money of too few people."""
    return (np.nan, np.nan) if unknowns_are_few(study, approved) else profit_range(study, approved)


def unknown_margins(study: Study, change: Floats, measured: float) -> tuple[float, float] | None:
    """How much the loans with no outcome could take from a measured profit, and add to it.

    None if there are none, or if they are missing by date or at random, so that the others stand for them.
    """
    if not (has_declines(study) or immaturity_doubt(study)) or not change[without_outcome(study)].any():
        return None
    worst, best = profit_range(study, change)
    return min(worst - measured, 0), max(best - measured, 0)


def stretched(profit: Estimate, low_by: float, high_by: float) -> Estimate:
    """The profit with the ends of its interval moved by these amounts."""

    def bounds(tail: float) -> tuple[float, float]:
        low, high = profit.between(tail)
        return low + low_by, high + high_by

    return Estimate(profit.value, bounds)


def withheld(measure: Measure, doubt: Message) -> Measure:
    """The measure made inconclusive, for this reason."""
    return measure.model_copy(update={"rating": "inconclusive", "doubt": doubt, "finding": None})


def rated_profit(study: Study, change: Floats, observed: Estimate, cautious: Estimate, rate: Rater) -> Measure:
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


def estimated_profit(study: Study, inference: RejectInference, change: Floats, measured: Draws) -> Estimate:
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

    return Estimate(whole.estimate, bounds)


def cautious_profit(study: Study, change: Floats) -> Estimate:
    """What a change of decision earns, the declined by inference, with an interval that holds on few defaults."""
    measured = resampled_profits(study, {None: change})[None]
    if inference := reject_inference(study):
        return estimated_profit(study, inference, change, measured)
    return money_at_stake(study, change).widen(measured.with_interval())
