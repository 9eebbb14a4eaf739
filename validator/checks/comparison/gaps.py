"""A challenger's rated gain in money: measured on the same loans, estimated for the declined, or from a live test."""

from dataclasses import replace
from functools import partial

import numpy as np

from validator.checks.comparison.arm_balance import unmeasurable_doubt
from validator.checks.comparison.corroboration import inference_doubt
from validator.checks.comparison.differences import equal_rate_gap, gini_gap, profit_gap_draws, whole_gap
from validator.checks.comparison.doubts import absence_doubt, gain_doubt, loss_doubt
from validator.checks.comparison.live_gap import arms_of, at_every_look, holds_few, swapped_change, whole_change
from validator.checks.presenting import clears_zero, measure_for, value_of
from validator.decisions.approvals import approval_rate, swapped
from validator.decisions.arms import is_tested_live
from validator.decisions.declines import has_declines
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
from validator.decisions.inference import reject_inference
from validator.decisions.lending import Lending, change_of_model, changes_nothing
from validator.results import Measure, Unit, count, say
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
    return withheld(gap, doubt) if gap.flagged and (doubt := loss_doubt(study, challenger, gap)) else gap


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
    return withheld(gap, doubt) if gap.flagged and (doubt := loss_doubt(study, challenger, gap)) else gap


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
    return withheld(gap, doubt) if gap.flagged and (doubt := loss_doubt(study, challenger, gap)) else gap


def gain_is_from_rule(study: Study, challenger: str) -> bool:
    """Whether the challenger clearly gains, but mostly by approving more or fewer than the champion does."""
    gap = deciding_gap(study, challenger)
    if is_tested_live(study, challenger) or (gap.rating != "green" and not gap_estimate(study, challenger)):
        return False
    if not (gap.low or 0) > 0 or np.isclose(approval_rate(study, swapped(study, challenger)), 0, atol=1e-4):
        return False
    return equal_rate_gap(study, challenger) < whole_gap(study, challenger) / 2


def money_and_gini_disagree(study: Study, challenger: str) -> bool:
    """Whether the challenger is ahead in one of profit and Gini and behind in the other, and clearly so in either."""
    gaps = gini_gap(study, challenger), deciding_gap(study, challenger)
    disagree = value_of(gaps[0]) * value_of(gaps[1]) < 0 and any(map(clears_zero, gaps))
    return disagree and not absence_doubt(study, challenger)
