"""The two gaps between a challenger and the champion: in money, measured or estimated, and in Gini."""

from dataclasses import replace
from functools import partial

import numpy as np

from validator.checks.comparison.arm_balance import balance_doubt, unmeasurable_doubt
from validator.checks.comparison.corroboration import inference_doubt, lead_in_weight
from validator.checks.comparison.live_gap import arms_of, at_every_look, holds_few, swapped_change, whole_change
from validator.checks.leaks import leak_doubt
from validator.checks.presenting import clears_zero, measure_for, value_of
from validator.decisions.absent import swap_ins_are_absent
from validator.decisions.approvals import approval_rate, swapped
from validator.decisions.arms import is_tested_live
from validator.decisions.declines import has_declines
from validator.decisions.earnings import deployed_profit
from validator.decisions.evidence import (
    Rater,
    cautious_interval,
    effective_defaults,
    estimated_profit,
    printed_interval,
    rated_profit,
    stretched,
    unknown_margins,
    withheld,
)
from validator.decisions.few import swaps_few
from validator.decisions.inference import reject_inference, whole_total, with_declined
from validator.decisions.lending import Lending, change_at_equal_rate, change_of_model, changes_nothing
from validator.performance.models import discrimination, outcome_doubt
from validator.performance.open_loans import open_loans_doubt
from validator.performance.periods import immaturity_doubt
from validator.results import Measure, Message, Unit, count, say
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
    return with_declined(study, change_of_model(study, challenger), profit_gap_draws(study, challenger)).estimate


@shared
def cautious_gap(study: Study, challenger: str) -> Estimate:
    """The gap on the loans with an outcome, with an interval that holds on few defaults and on large loans too."""
    if is_tested_live(study, challenger):
        return at_every_look(study, arms_of(study, challenger), deciding_change(study, challenger))
    return cautious_interval(study, change_of_model(study, challenger), profit_gap_draws(study, challenger))


def deciding_change(study: Study, challenger: str) -> Lending:
    """The change of lending whose profit is the gap to decide on."""
    if not is_tested_live(study, challenger):
        return change_of_model(study, challenger)
    is_on_swapped = deciding_gap(study, challenger) is swapped_gap(study, challenger)
    return (swapped_change(study, challenger) if is_on_swapped else None) or whole_change(study, challenger)


def absence_doubt(study: Study, challenger: str) -> Message | None:
    """Why the measured gap is only a part of the whole, unless the scores on like loans point the same way.

    A gain cannot stand by itself: the swap-ins may lose as much as the swap-outs did.
    """
    if is_tested_live(study, challenger) or not swap_ins_are_absent(study, challenger):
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
    doubt = doubt or outcome_doubt(study) or absence_doubt(study, challenger)
    return doubt or (balance_doubt(study, challenger) if is_tested_live(study, challenger) else None)


def _loss_doubt(study: Study, challenger: str, gap: Measure) -> Message | None:
    """Why the challenger is not to be faulted for this gap, though it is past the limit."""
    if doubt := leak_doubt(study, study.spec.champion) or open_loans_doubt(study) or absence_doubt(study, challenger):
        return doubt
    if is_tested_live(study, challenger):
        return balance_doubt(study, challenger) or immaturity_doubt(study)
    # Defaults that are still to come would fall on the looser of the two, and they make a poor fit for inference.
    if (doubt := immaturity_doubt(study)) and (has_declines(study) or equal_rate_gap(study, challenger) > gap.edges[0]):
        return doubt
    return None


def _trial(study: Study, challenger: str, concern: Concern, defaults: int | None) -> Trial:
    """The request to rate a challenger's gain. A loss counts on few defaults, as its interval allows for them."""
    family, details = len(study.spec.challengers), {"champion": study.spec.champion}
    return Trial(concern, defaults, family, doubt=gain_doubt(study, challenger), details=details, exact=True)


def _rater(study: Study, challenger: str, metric: str, change: Lending, cautious: Estimate, tries: int = 1) -> Rater:
    """The function that rates a measured gain. Its effective defaults must be enough, unless it is overwhelming."""
    is_overwhelming = study.reviewed.defaults and cautious.between(_OVERWHELMING)[0] > 0
    defaults = None if is_overwhelming else int(effective_defaults(study, change) + 1e-6)
    trial = _trial(study, challenger, _EARNS_LESS, defaults)
    trial = replace(trial, family=trial.family * tries)
    measure = partial(measure_for(study, challenger), metric, unit=Unit.MONEY, signed=True, trial=trial)

    def rate(gain: Estimate | float) -> Measure:
        gap = measure(gain)
        if gap.rating != "inconclusive" or defaults is None or defaults >= study.rating_rule.min_defaults:
            return gap
        too_few = say("It needs {least} effective defaults among the loans that differ, but rests on {defaults}.")
        return withheld(
            gap,
            study.why_unfit(study.headline)
            or too_few.given(least=count(study.rating_rule.min_defaults), defaults=count(defaults)),
        )

    return rate


def _live_gap(study: Study, challenger: str, metric: str, change: Lending) -> Measure:
    """The rated difference between two arms. Where it is read in two ways, each is held to a wider interval."""
    arms = arms_of(study, challenger)
    if doubt := unmeasurable_doubt(study, challenger) or (study.too_few_people if holds_few(study, arms) else None):
        return withheld(measure_for(study, challenger)(metric, np.nan, Unit.MONEY, signed=True), doubt)
    gain, tries = at_every_look(study, arms, change), 2 if swapped_change(study, challenger) else 1
    gap = _rater(study, challenger, metric, change, gain, tries)(gain)
    return withheld(gap, doubt) if gap.flagged and (doubt := _loss_doubt(study, challenger, gap)) else gap


@shared
def swapped_gap(study: Study, challenger: str) -> Measure | None:
    """A live test's rated gap on the applicants whom the two rules decide differently, where it may be read so."""
    if not is_tested_live(study, challenger) or profit_gap(study, challenger).value is None:
        return None
    change = swapped_change(study, challenger)
    return _live_gap(study, challenger, "swapped_profit_difference", change) if change else None


@shared
def profit_gap(study: Study, challenger: str) -> Measure:
    """The challenger's profit less the champion's, with its rating. It has no value where it cannot be measured."""
    if is_tested_live(study, challenger):
        return _live_gap(study, challenger, "profit_difference", whole_change(study, challenger))
    change, cautious = change_of_model(study, challenger), cautious_gap(study, challenger)
    rate = _rater(study, challenger, "profit_difference", change, cautious)
    if swaps_few(study, challenger):
        return withheld(rate(np.nan), absence_doubt(study, challenger) or study.too_few_people)
    observed = printed_interval(study, change, profit_gap_draws(study, challenger))
    if has_declines(study) and (margins := unknown_margins(study, change, observed.value)):
        ends = {rate(cautious.transformed(partial(np.add, margin))).rating for margin in margins}
        if len(ends) > 1 or np.isnan(margins).any():
            return withheld(rate(np.nan), say("It cannot be measured: many swapped loans were declined."))
        observed = stretched(observed, *margins)
    gap = rated_profit(study, change, observed, cautious, rate)
    if gap.rating == "inconclusive" and changes_nothing(study, challenger):
        return withheld(gap, absence_doubt(study, challenger) or say("The two models take the very same decisions."))
    return withheld(gap, doubt) if gap.flagged and (doubt := _loss_doubt(study, challenger, gap)) else gap


@shared
def gap_estimate(study: Study, challenger: str) -> Estimate | None:
    """The gap with reject inference for the declined; None where it can be measured, or nothing can be inferred."""
    if is_tested_live(study, challenger):
        return None
    is_unmeasured = profit_gap(study, challenger).value is None and not swaps_few(study, challenger)
    if not (is_unmeasured and (inference := reject_inference(study))):
        return None
    return estimated_profit(study, inference, change_of_model(study, challenger), profit_gap_draws(study, challenger))


@shared
def deciding_gap(study: Study, challenger: str) -> Measure:
    """The rated gap to decide on: the measured one or, where there is none, the estimate.

    In a live test it is the gap on the swapped applicants, where that on all of them settles nothing.
    """
    if is_tested_live(study, challenger):
        whole, sharper = profit_gap(study, challenger), swapped_gap(study, challenger)
        return sharper if sharper and whole.rating == "inconclusive" else whole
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
    return whole_total(study, change_at_equal_rate(study, challenger))


def gain_is_from_rule(study: Study, challenger: str) -> bool:
    """Whether the challenger clearly gains, but mostly by approving more or fewer than the champion does."""
    gap = deciding_gap(study, challenger)
    if is_tested_live(study, challenger) or (gap.rating != "green" and not gap_estimate(study, challenger)):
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
