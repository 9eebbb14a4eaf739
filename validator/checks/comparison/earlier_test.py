"""The gain over a whole live test, where some of its outcomes lie outside the sample under review."""

from validator.checks.comparison.arm_balance import balance_doubt, unmeasurable_doubt
from validator.checks.comparison.live_gap import arms_of, at_every_look, holds_few, swapped_change, whole_change
from validator.decisions.arms import armed_loans, in_arm, is_tested_live
from validator.results import Measure, Message, Unit, say
from validator.study import Study, shared
from validator.study.declining import NotRunError


@shared
def whole_test_gap(study: Study, challenger: str) -> Measure | None:
    """The challenger's gain on all the live test's applicants; None if those under review are all, or nearly."""
    if study.portfolio.arm is None:
        return None
    outside = (sample.known for name, sample in study.samples.items() if name != study.headline)
    if not any(len(own := loans.where(in_arm(study, challenger, loans))) and not own.are_few for loans in outside):
        return None
    try:
        test = study.on(armed_loans(study).named("live test", say("Live test"), say("the live test")))
    except NotRunError:
        return None
    if not is_tested_live(test, challenger) or holds_few(test, arms_of(test, challenger)):
        return None
    if unmeasurable_doubt(test, challenger) or balance_doubt(study, challenger):
        return None
    gain = at_every_look(
        test, arms_of(test, challenger), swapped_change(test, challenger) or whole_change(test, challenger)
    )
    return study.measure("whole_test_profit_difference", gain, Unit.MONEY, model=challenger, signed=True)


def lost_live_test(study: Study, challenger: str) -> bool:
    """Whether the challenger clearly earned less over the whole live test."""
    gap = whole_test_gap(study, challenger)
    return bool(gap and (gap.high or 0) < 0)


def won_live_test(study: Study, challenger: str) -> bool:
    """Whether the challenger clearly earned more over the whole live test."""
    gap = whole_test_gap(study, challenger)
    return bool(gap and (gap.low or 0) > 0)


def whole_test_in_words(study: Study, challenger: str) -> Message | None:
    """A sentence on the whole live test, if it reaches outside the sample under review."""
    if not (gap := whole_test_gap(study, challenger)):
        return None
    wording = say(
        "Over the whole live test, which reaches into other samples, the difference for {model} is {gap:full}."
    )
    return wording.given(model=challenger, gap=gap)
