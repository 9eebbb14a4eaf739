"""The words for the gaps between a challenger and the champion, and the warnings that go with them."""

from dataclasses import replace

from validator.checks.comparison.arm_balance import balance_doubt
from validator.checks.comparison.differences import equal_rate_gap, gini_gap, profit_gap_draws
from validator.checks.comparison.doubts import absence_doubt, either_leak_doubt
from validator.checks.comparison.gaps import deciding_gap, gain_is_from_rule, gap_estimate, swapped_gap
from validator.checks.comparison.settling import TRIFLING_GAIN, is_no_better, todays_profit
from validator.checks.leaks import leak_doubt
from validator.checks.presenting import clears_zero, measure_for, sentences, value_of
from validator.decisions.approvals import approval_rate, deployed_approvals
from validator.decisions.arms import is_tested_live
from validator.decisions.few import swaps_few
from validator.decisions.lending import changes_nothing
from validator.decisions.pooling import can_pool_arms
from validator.decisions.volume import yearly_factor
from validator.declaration import RULE, Need
from validator.results import Measure, Message, Text, Unit, count, exact, money, percent, say
from validator.stats.estimate import Estimate
from validator.study import Study, shared

COMPARABLE = replace(RULE, met=lambda study: compared_challengers(study))
"""The need for an approval rule for every model, or else for a live test."""
POOLED = Need(
    lambda study: not study.spec.economics or can_pool_arms(study),
    say("The arms of the live test lend on different terms, so one arm's loans do not show what the other would earn."),
)
"""The need for loans that either model could have made, as they are unless a live test's arms differ in their terms."""
BACK_TESTED = Need(
    lambda study: back_tested_challengers(study),
    say("The gain comes from a live test, whose arms hold different loans."),
)
"""The need for a gain that was worked out on the same loans. It follows the need for a known gain."""
ENOUGH_SWAPPED = Need(
    lambda study: not all(swaps_few(study, name) for name in compared_challengers(study)),
    say("The models decide differently for too few people for any difference in money to be shown."),
)
"""The need for decisions that are the same, or that differ for enough people. It follows the need for a rule."""
GAIN_IS_KNOWN = Need(
    lambda study: known_challengers(study),
    say("Many swapped loans were declined, and what they would have earned can be neither measured nor estimated."),
)
"""The need for a difference in profit, measured or estimated. It follows the needs of `comparison.profit`."""


def compared_challengers(study: Study) -> list[str]:
    """The challengers that can be compared in money: in a live test, or else under the deployed rules."""
    return [name for name in study.spec.challengers if RULE.met(study) or is_tested_live(study, name)]


def known_challengers(study: Study) -> list[str]:
    """The challengers whose difference in profit is measured or estimated."""
    return [name for name in compared_challengers(study) if deciding_gap(study, name).value is not None]


def back_tested_challengers(study: Study) -> list[str]:
    """Those of them that were not tested live, so that their gain is a sum over the same loans as the champion's."""
    return [name for name in known_challengers(study) if not is_tested_live(study, name)]


def sign_off_text(challenger: str, message: Message) -> Text:
    """A paragraph on the challenger for the sign-off page."""
    return Text(message=message, placement="sign_off", about=challenger)


def profit_in_words(study: Study, challenger: str) -> Message:
    """A sentence or two on the difference in profit and on how sure it is, with no interval."""
    gap = deciding_gap(study, challenger)
    if swaps_few(study, challenger):
        wording = say(
            "{model} decides otherwise than {champion} for fewer than {fewest} people, so no difference in money can "
            "be shown.",
            fewest=count(study.portfolio.people.fewest),
        )
    elif is_tested_live(study, challenger) and gap.value is None:
        wording = sentences(say("The live test gives no gain or loss for {model}.", model=challenger), gap.doubt)
    elif (
        not is_tested_live(study, challenger)
        and changes_nothing(study, challenger)
        and not absence_doubt(study, challenger)
    ):
        wording = say(
            "Under the deployed rule {model} takes the very same decisions as {champion}, so it earns the same."
        )
    elif gap.value is None:
        wording = say("The gain of {model} over {champion} cannot be measured, as many swapped loans were declined.")
    elif gap.low is None:
        wording = say(
            "Under the deployed rule the profit of {model} less that of {champion} is {gap}, "
            "on too few loans to give an interval."
        )
    else:
        wording = sentences(
            _size_in_words(study, challenger), _scale_in_words(study, challenger), _sureness_in_words(study, challenger)
        )
    return wording.given(model=challenger, champion=study.spec.champion, gap=gap.bare())


def _size_in_words(study: Study, challenger: str) -> Message:
    """A sentence on how much more or less the challenger earns, and on what that figure covers."""
    gap = deciding_gap(study, challenger)
    if gap is swapped_gap(study, challenger):
        wording = say(
            "In the live test, {model} earns {more} {champion}, by the applicants whom the two decide differently."
        )
    elif is_tested_live(study, challenger):
        wording = say("In the live test, scaled to all applicants, {model} earns {more} {champion}.")
    elif gap_estimate(study, challenger):
        wording = say("With declined applicants inferred, {model} is estimated to earn {more} {champion}.")
    elif absence_doubt(study, challenger):
        wording = say("On the approved loans alone, {model} earns {more} {champion}.")
    elif study.reviewed.known is not study.reviewed:
        wording = say("On the loans with an outcome, {model} earns {more} {champion}.")
    else:
        wording = say("Under the deployed rule {model} earns {more} {champion}.")
    more = say("{size} more than") if (gap.value or 0) > 0 else say("{size} less than")
    more = more.given(size=gap.magnitude()) if gap.value else say("the same as")
    return wording.given(model=challenger, champion=study.spec.champion, more=more)


@shared
def gain_in_scale(study: Study, challenger: str) -> tuple[Measure | None, Measure | None]:
    """The gain as a share of today's profit, if that is one, and the gain for a year's lending, if the data tells."""
    gap, profit, factor = deciding_gap(study, challenger), todays_profit(study, challenger), yearly_factor(study)
    if gap.value is None:
        return None, None
    ends = value_of(gap) if gap.low is None else gap.low, value_of(gap) if gap.high is None else gap.high
    gain, measure = Estimate(gap.value, lambda _: ends), measure_for(study, challenger, signed=True)
    return (
        measure("profit_difference_share", gain.scaled(1 / profit), Unit.PERCENT) if profit > 0 else None,
        measure("profit_difference_per_year", gain.scaled(factor), Unit.MONEY) if factor else None,
    )


def _scale_in_words(study: Study, challenger: str) -> Message | None:
    """A sentence that gives the difference as a share of today's profit, and for a year."""
    share, yearly = (figure and figure.magnitude() for figure in gain_in_scale(study, challenger))
    if not deciding_gap(study, challenger).value:
        return None
    if share and yearly_factor(study) == 1:
        return say("It comes to {share} of today's profit, on a year's lending.", share=share)
    if share and yearly:
        return say("It comes to {share} of today's profit, or {yearly} a year.", share=share, yearly=yearly)
    if share:
        return say("It comes to {share} of today's profit.", share=share)
    return say("It comes to {yearly} a year.", yearly=yearly) if yearly else None


def voiding_doubt(study: Study, challenger: str) -> Message | None:
    """Why the difference is not what it seems, whatever its size: a leak, or applicants who are not in the file."""
    gap = deciding_gap(study, challenger)
    leak = either_leak_doubt(study, challenger) if (gap.value or 0) > 0 else leak_doubt(study, study.spec.champion)
    return leak or (balance_doubt if is_tested_live(study, challenger) else absence_doubt)(study, challenger)


def _sureness_in_words(study: Study, challenger: str) -> Message | None:
    """A sentence on whether the difference is beyond noise. Whether it settles a promotion is for the proposal."""
    gap = deciding_gap(study, challenger)
    if doubt := voiding_doubt(study, challenger):
        wording = (
            say("That cannot be taken as a gain.") if (gap.value or 0) > 0 else say("That cannot be taken as a loss.")
        )
        return sentences(wording if gap.value else None, doubt)
    if is_no_better(study, challenger):
        return say("Any gain is under {share}% of the champion's profit.", share=exact(TRIFLING_GAIN * 100))
    if not (gap.value or 0) > 0:
        if not clears_zero(gap):
            return say("That is within noise.")
        return None if gap.flagged else say("That is not enough to establish a loss.")
    if not clears_zero(gap):
        return say("That is within noise, so the gain is not established.")
    if gap.rating != "green":
        return say("That is not enough to establish a gain.")
    if gap_estimate(study, challenger):
        if profit_gap_draws(study, challenger).estimate > 0:
            return say("That is beyond noise, and the loans with an outcome bear it out.")
        return say("That is beyond noise, and among the approved the model tells risk that the champion misses.")
    if is_tested_live(study, challenger):
        return say("That is beyond noise, however often the test has been looked at.")
    return say("That is beyond noise.")


def rule_in_words(study: Study, challenger: str) -> Message | None:
    """A sentence for a challenger that owes most of its gain to its approval rate."""
    if not gain_is_from_rule(study, challenger):
        return None
    new, old = (approval_rate(study, deployed_approvals(study, name)) for name in (challenger, study.spec.champion))
    return say(
        "{part} comes from the rule, not the model: {model} approves {new} against {old}, "
        "and at an equal rate would bring {gain}.",
        part=say("Most of the gain") if equal_rate_gap(study, challenger) > 0 else say("The whole gain"),
        model=challenger,
        new=percent(new),
        old=percent(old),
        gain=money(equal_rate_gap(study, challenger), signed=True),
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
