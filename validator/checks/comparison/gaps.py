"""The two gaps between a challenger and the champion, in money and in Gini, and the words for them."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from validator.checks.presenting import clears_zero, measure_for, sentences, value_of
from validator.decisions.approvals import deployed_approvals, deployed_profit
from validator.decisions.book import rated_profit
from validator.performance.models import discrimination, outcome_doubt
from validator.results import Measure, Message, Text, Unit, caveat, say
from validator.stats.arrays import Floats
from validator.stats.draws import Draws
from validator.study import Concern, Study, Trial, shared

_EARNS_LESS = Concern(
    limit="profit_difference",
    title=say("The challenger does not earn enough"),
    observation=say("On {sample}, the profit of {model} less that of {champion} is {value:full}."),
    action=say("Keep the champion, or change the challenger's rule and compare again."),
)
"""The concern that a challenger does not earn enough against the champion."""


def profit_gap_draws(study: Study, challenger: str) -> Draws:
    """Bootstrap draws of the challenger's profit less the champion's, under the deployed rules."""
    return deployed_profit(study)[challenger].gain_over(deployed_profit(study)[study.spec.champion])


def swapped(study: Study, challenger: str) -> Floats:
    """Each loan's change of decision: +1 where only the challenger approves, -1 where only the champion does."""
    return deployed_approvals(study, challenger) - deployed_approvals(study, study.spec.champion)


@shared
def profit_gap(study: Study, challenger: str) -> Measure:
    """The challenger's profit less the champion's, with its rating."""
    change = swapped(study, challenger)
    # Only the swapped loans tell the two apart, so it is their defaults that must be enough.
    defaults = int(np.nansum(study.reviewed.outcome[change != 0]))
    trial = Trial(
        _EARNS_LESS,
        defaults,
        len(study.spec.challengers),
        doubt=outcome_doubt(study),
        details={"champion": study.spec.champion},
    )
    rate = partial(measure_for(study, challenger), "profit_difference", unit=Unit.MONEY, signed=True, trial=trial)
    return rated_profit(study, change, profit_gap_draws(study, challenger), rate)


@shared
def gini_gap(study: Study, challenger: str) -> Measure:
    """The challenger's Gini less the champion's."""
    draws = discrimination(study, study.headline)
    gap = (draws[challenger].gini - draws[study.spec.champion].gini).with_interval()
    return study.measure("gini_difference", gap, Unit.POINTS, model=challenger, sample=study.headline, signed=True)


def money_and_gini_disagree(study: Study, challenger: str) -> bool:
    """Whether the challenger is ahead in one of profit and Gini, and behind in the other."""
    return value_of(gini_gap(study, challenger)) * profit_gap_draws(study, challenger).estimate < 0


def unknown_caveat(study: Study) -> Iterator[Text]:
    """A warning, if any loan has no outcome, that the true difference may be another."""
    if study.reviewed.known is not study.reviewed:
        yield caveat(
            say(
                "Loans with no outcome neither earn nor lose in these figures. "
                "Where the models decide them differently, the true difference may be larger, smaller or reversed."
            )
        )


def sign_off_text(challenger: str, message: Message) -> Text:
    """A paragraph on the challenger for the sign-off page."""
    return Text(message=message, placement="sign_off", about=challenger)


def profit_in_words(study: Study, challenger: str, *, with_doubt: bool = True) -> Message:
    """A sentence on the difference in profit, and on whether it is established."""
    gap, doubt = profit_gap(study, challenger), None
    if not swapped(study, challenger).any():
        wording = say(
            "Under the deployed rule {model} takes the very same decisions as {champion}, so it earns the same."
        )
    elif gap.low is None:
        wording = say(
            "Under the deployed rule the profit of {model} less that of {champion} is {gap}, "
            "on too few loans to give an interval."
        )
    elif not gap.value:
        wording, doubt = say("Under the deployed rule {model} earns the same as {champion} ({gap:range})."), gap.doubt
    elif gap.value > 0 and not clears_zero(gap):
        wording = say(
            "Under the deployed rule {model} earns {size} more than {champion} "
            "({gap:range}). That is within noise, so the gain is not established."
        )
    elif gap.value > 0 and gap.rating == "green":
        wording = say(
            "Under the deployed rule {model} earns {size} more than {champion} "
            "({gap:range}), so the gain is established."
        )
    elif gap.value > 0:
        wording = say(
            "Under the deployed rule {model} earns {size} more than {champion} "
            "({gap:range}), but that is not enough to establish a gain."
        )
        doubt = gap.doubt
    elif clears_zero(gap):
        wording = say("Under the deployed rule {model} earns {size} less than {champion} ({gap:range}).")
        doubt = gap.doubt
    else:
        wording = say(
            "Under the deployed rule {model} earns {size} less than {champion} ({gap:range}), a gap within noise."
        )
    return sentences(
        wording.given(model=challenger, champion=study.spec.champion, size=gap.magnitude(), gap=gap),
        doubt if with_doubt else None,
    )


def gini_in_words(study: Study, challenger: str) -> Message:
    """A sentence on the difference in Gini."""
    gap = gini_gap(study, challenger)
    if gap.value is None:
        wording = say("The difference in Gini is undefined.")
    elif gap.value == 0:
        wording = say("The Gini of {model} is the same as the champion's.")
    elif gap.value > 0:
        wording = say("The Gini of {model} is {size} points higher ({gap:range}).")
    else:
        wording = say("The Gini of {model} is {size} points lower ({gap:range}).")
    return wording.given(model=challenger, size=gap.magnitude(), gap=gap)
