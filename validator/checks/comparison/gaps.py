"""The two gaps between a challenger and the champion: in money, measured or estimated, and in Gini."""

from dataclasses import replace
from functools import partial

import numpy as np

from validator.checks.comparison.corroboration import inference_doubt, lead_in_weight
from validator.checks.leaks import leak_doubt
from validator.checks.presenting import clears_zero, measure_for, value_of
from validator.decisions.absent import swap_ins_are_absent
from validator.decisions.approvals import approval_rate, at_champions_rate, deployed_approvals, deployed_profit, swapped
from validator.decisions.book import loan_book
from validator.decisions.declines import has_declines
from validator.decisions.evidence import (
    estimated_profit,
    money_at_stake,
    rated_profit,
    stretched,
    unknown_margins,
    withheld,
)
from validator.decisions.few import swaps_few
from validator.decisions.inference import filled_profit, reject_inference, with_declined
from validator.performance.models import discrimination, outcome_doubt
from validator.performance.open_loans import open_loans_doubt
from validator.performance.periods import immaturity_doubt
from validator.results import Measure, Message, Unit, say
from validator.stats.draws import Draws
from validator.stats.estimate import Estimate
from validator.study import Concern, Study, Trial, shared

_EARNS_LESS = Concern(
    limit="profit_difference",
    title=say("The challenger does not earn enough"),
    observation=say("On {sample}, the profit of {model} less that of {champion} is {value:full}."),
    action=say("Keep the champion, or change the challenger's rule and compare again."),
)
"""The concern that a challenger does not earn enough against the champion."""
_ESTIMATED_TO_EARN_LESS = replace(
    _EARNS_LESS,
    observation=say(
        "On {sample}, the profit of {model} less that of {champion} is estimated at {value:full}, "
        "if declined applicants default like approved ones with the same scores."
    ),
)
"""The same concern, where the difference is an estimate."""
_OVERWHELMING = 0.001
"""The tail probability at which a gain must still be clear, if the swapped loans hold too few defaults."""


def profit_gap_draws(study: Study, challenger: str) -> Draws:
    """Bootstrap draws of the challenger's profit less the champion's, on the loans with an outcome."""
    return deployed_profit(study)[challenger].gain_over(deployed_profit(study)[study.spec.champion])


@shared
def whole_gap(study: Study, challenger: str) -> float:
    """The challenger's profit less the champion's, with what is inferred for declined applicants."""
    return with_declined(study, swapped(study, challenger), profit_gap_draws(study, challenger)).estimate


@shared
def cautious_gap(study: Study, challenger: str) -> Estimate:
    """The gap on the loans with an outcome, with an interval that holds on few defaults and on large loans too."""
    return money_at_stake(study, swapped(study, challenger)).widen(profit_gap_draws(study, challenger).with_interval())


def swapped_defaults(study: Study, challenger: str) -> int:
    """The number of defaults among the loans that the two models decide differently."""
    return int(np.nansum(study.reviewed.outcome[swapped(study, challenger) != 0]))


def absence_doubt(study: Study, challenger: str) -> Message | None:
    """Why the measured gap is only a part of the whole, unless the scores on like loans point the same way.

    A gain cannot stand by itself: the swap-ins may lose as much as the swap-outs did.
    """
    if not swap_ins_are_absent(study, challenger):
        return None
    gini_at_best, lead = gini_gap(study, challenger).high, lead_in_weight(study, challenger)
    is_no_sharper = lead < 0 or (gini_at_best is not None and gini_at_best < 0)
    gap = profit_gap_draws(study, challenger)
    if (is_no_sharper and gap.estimate <= 0) or (lead > 0 and gap.with_interval().between(study.tail)[0] > 0):
        return None
    return say("The applicants whom only {model} would approve are not in the file.", model=challenger)


def either_leak_doubt(study: Study, challenger: str) -> Message | None:
    """Why the challenger's results, or the champion's, may be too good."""
    return leak_doubt(study, challenger) or leak_doubt(study, study.spec.champion)


def gain_doubt(study: Study, challenger: str) -> Message | None:
    """Why no gain of the challenger can be green, however many loans there are."""
    doubt = study.why_unfit(study.headline) or study.lost_holdout or either_leak_doubt(study, challenger)
    return doubt or outcome_doubt(study) or absence_doubt(study, challenger)


def _loss_doubt(study: Study, challenger: str, gap: Measure) -> Message | None:
    """Why the challenger is not to be faulted for this gap, though it is past the limit."""
    if doubt := leak_doubt(study, study.spec.champion) or open_loans_doubt(study) or absence_doubt(study, challenger):
        return doubt
    # Defaults that are still to come would fall on the looser of the two, and they make a poor fit for inference.
    if (doubt := immaturity_doubt(study)) and (has_declines(study) or equal_rate_gap(study, challenger) > gap.edges[0]):
        return doubt
    return None


def _trial(study: Study, challenger: str, concern: Concern, defaults: int | None) -> Trial:
    """The request to rate a challenger's gain. A loss counts on few defaults, as its interval allows for them."""
    family, details = len(study.spec.challengers), {"champion": study.spec.champion}
    return Trial(concern, defaults, family, doubt=gain_doubt(study, challenger), details=details, exact=True)


@shared
def profit_gap(study: Study, challenger: str) -> Measure:
    """The challenger's profit less the champion's, with its rating. It has no value where it cannot be measured."""
    change, cautious = swapped(study, challenger), cautious_gap(study, challenger)
    # Only the swapped loans tell the two apart, so it is their defaults that must be enough.
    is_overwhelming = study.reviewed.defaults and cautious.between(_OVERWHELMING)[0] > 0
    trial = _trial(study, challenger, _EARNS_LESS, None if is_overwhelming else swapped_defaults(study, challenger))
    rate = partial(measure_for(study, challenger), "profit_difference", unit=Unit.MONEY, signed=True, trial=trial)
    if swaps_few(study, challenger):
        return withheld(rate(np.nan), absence_doubt(study, challenger) or study.too_few_people)
    observed = profit_gap_draws(study, challenger).with_interval()
    if has_declines(study) and (margins := unknown_margins(study, change, observed.value)):
        ends = {rate(cautious.transformed(partial(np.add, margin))).rating for margin in margins}
        if len(ends) > 1 or np.isnan(margins).any():
            return withheld(rate(np.nan), say("It cannot be measured: many swapped loans were declined."))
        observed = stretched(observed, *margins)
    gap = rated_profit(study, change, observed, cautious, rate)
    if gap.rating == "inconclusive" and not change.any():
        return withheld(gap, absence_doubt(study, challenger) or say("The two models take the very same decisions."))
    return withheld(gap, doubt) if gap.flagged and (doubt := _loss_doubt(study, challenger, gap)) else gap


@shared
def gap_estimate(study: Study, challenger: str) -> Estimate | None:
    """The gap with reject inference for the declined; None where it can be measured, or nothing can be inferred."""
    is_unmeasured = profit_gap(study, challenger).value is None and not swaps_few(study, challenger)
    if not (is_unmeasured and (inference := reject_inference(study))):
        return None
    return estimated_profit(study, inference, swapped(study, challenger), profit_gap_draws(study, challenger))


@shared
def deciding_gap(study: Study, challenger: str) -> Measure:
    """The rated gap to decide on: the measured one or, where there is none, the estimate."""
    estimate, inference = gap_estimate(study, challenger), reject_inference(study)
    if not (estimate and inference):
        return profit_gap(study, challenger)
    trial = _trial(study, challenger, _ESTIMATED_TO_EARN_LESS, study.reviewed.rarer_outcomes)
    doubt = trial.doubt or inference_doubt(study, challenger, inference, profit_gap_draws(study, challenger))
    trial = replace(trial, doubt=doubt, exact=False)
    gap = measure_for(study, challenger)("estimated_profit_difference", estimate, Unit.MONEY, signed=True, trial=trial)
    return withheld(gap, doubt) if gap.flagged and (doubt := _loss_doubt(study, challenger, gap)) else gap


@shared
def equal_rate_gap(study: Study, challenger: str) -> float:
    """What the challenger would gain if it approved as many as the champion; the declined count by inference."""
    change, book = (
        at_champions_rate(study, challenger) - deployed_approvals(study, study.spec.champion),
        loan_book(study),
    )
    return book.total(change * filled_profit(study, book.profit))


def gain_is_from_rule(study: Study, challenger: str) -> bool:
    """Whether the challenger clearly gains, but mostly by approving more or fewer than the champion does."""
    gap = deciding_gap(study, challenger)
    if gap.rating != "green" and not gap_estimate(study, challenger):
        return False
    if not (gap.low or 0) > 0 or np.isclose(approval_rate(study, swapped(study, challenger)), 0, atol=1e-4):
        return False
    return equal_rate_gap(study, challenger) < whole_gap(study, challenger) / 2


@shared
def gini_gap(study: Study, challenger: str) -> Measure:
    """The challenger's Gini less the champion's."""
    draws = discrimination(study, study.headline)
    gap = (draws[challenger].gini - draws[study.spec.champion].gini).with_interval()
    return study.measure("gini_difference", gap, Unit.POINTS, model=challenger, sample=study.headline, signed=True)


def money_and_gini_disagree(study: Study, challenger: str) -> bool:
    """Whether the challenger is ahead in one of profit and Gini and behind in the other, and clearly so in either."""
    gaps = gini_gap(study, challenger), deciding_gap(study, challenger)
    disagree = value_of(gaps[0]) * value_of(gaps[1]) < 0 and any(map(clears_zero, gaps))
    return disagree and not absence_doubt(study, challenger)
