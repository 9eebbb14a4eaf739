"""The two gaps between a challenger and the champion, in money and in Gini, and the words for them."""

from collections.abc import Iterator

import numpy as np

from validator.checks.presenting import clears_zero, sentences, value_of
from validator.decisions.approvals import deployed_approvals, deployed_profit
from validator.decisions.book import allowing_for_unknown
from validator.performance.models import discrimination, in_sample_doubt
from validator.performance.periods import immaturity
from validator.results import Measure, Message, Text, Unit, caveat, say
from validator.stats.arrays import Floats, difference_beyond_rounding
from validator.stats.estimate import Estimate, percentile_estimate
from validator.study import Concern, Study, Trial, shared

_EARNS_LESS = Concern(
    limit="profit_difference",
    title=say("The challenger does not earn enough"),
    observation=say("On {sample}, the profit of {model} less that of {champion} is {value:full}."),
    action=say("Keep the champion, or change the challenger's rule and compare again."),
)


def profit_gap_draws(study: Study, challenger: str) -> Floats:
    return difference_beyond_rounding(deployed_profit(study)[challenger], deployed_profit(study)[study.spec.champion])


def swapped(study: Study, challenger: str) -> Floats:
    """+1 where only the challenger approves and -1 where only the champion does."""
    return deployed_approvals(study, challenger) - deployed_approvals(study, study.spec.champion)


@shared
def profit_gap(study: Study, challenger: str) -> Measure:
    loans, change = study.reviewed, swapped(study, challenger)
    doubt = in_sample_doubt(study) or immaturity(study)
    # Only the swapped loans tell the two apart, so it is their defaults that must be enough.
    defaults = int(np.nansum(loans.outcome[change != 0]))
    trial = Trial(
        _EARNS_LESS, defaults, len(study.spec.challengers), doubt=doubt, details={"champion": study.spec.champion}
    )

    def rate(gap: Estimate) -> Measure:
        return study.measure(
            "profit_difference", gap, Unit.MONEY, model=challenger, sample=study.headline, signed=True, trial=trial
        )

    return allowing_for_unknown(study, change, percentile_estimate(profit_gap_draws(study, challenger)), rate)


@shared
def gini_gap(study: Study, challenger: str) -> Measure:
    draws = discrimination(study, study.headline)
    gap = percentile_estimate(draws[challenger].gini - draws[study.spec.champion].gini)
    return study.measure("gini_difference", gap, Unit.POINTS, model=challenger, sample=study.headline, signed=True)


def money_and_gini_disagree(study: Study, challenger: str) -> bool:
    return bool(value_of(gini_gap(study, challenger)) * profit_gap_draws(study, challenger)[0] < 0)


def unknown_caveat(study: Study) -> Iterator[Text]:
    loans = study.reviewed
    if loans.known is not loans:
        yield caveat(
            say(
                "Loans with no outcome neither earn nor lose in these figures. "
                "Where the models decide them differently, the true difference may be larger, smaller or reversed."
            )
        )


def profit_in_words(study: Study, challenger: str, *, with_doubt: bool = True) -> Message:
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
