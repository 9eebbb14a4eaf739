"""Whether the latest loans reverse the difference in profit that the whole sample shows."""

from validator.checks.comparison.doubts import gain_doubt
from validator.checks.comparison.gaps import deciding_change, deciding_gap
from validator.checks.comparison.live_gap import arms_of, single_look
from validator.checks.comparison.settling import is_no_better
from validator.checks.presenting import measure_for
from validator.decisions.arms import is_tested_live
from validator.decisions.evidence import cautious_profit
from validator.performance.latest import latest_reviewed, period_item, period_range
from validator.results import Measure, Message, Unit, say
from validator.study import Study, shared


def reversal_in_words(study: Study, challenger: str) -> Message | None:
    """A sentence on the latest loans, if they reverse the challenger's result."""
    if not (gap := reversed_gap(study, challenger)):
        return None
    wording = say("The latest loans differ: in {period}, the profit of {model} less the champion's is {gap:full}.")
    return wording.given(period=gap.item or "", model=challenger, gap=gap)


@shared
def reversed_gap(study: Study, challenger: str) -> Measure | None:
    """The challenger's gain on the longest span of the latest loans that clearly reverses the whole sample's result.

    None too where the whole sample settles nothing, or no gain could be trusted.
    """
    whole, calendar = deciding_gap(study, challenger), study.portfolio.calendar
    sign = 1 if whole.rating == "green" else -1 if whole.flagged or is_no_better(study, challenger) else 0
    if not (sign and calendar) or gain_doubt(study, challenger):
        return None
    periods, spans = calendar.codes[study.reviewed.rows], latest_reviewed(study)
    # A late gain counts only if it alone clears what the policy asks of a challenger.
    limit = max([0, *whole.edges]) if sign < 0 else 0
    for span in reversed(spans):
        change = deciding_change(study, challenger).among(periods >= period_range(span)[0])
        is_live = is_tested_live(study, challenger)
        gap = single_look(study, arms_of(study, challenger), change) if is_live else cautious_profit(study, change)
        if all(sign * (end - limit) < 0 for end in gap.between(study.tail / len(spans))):
            measure = measure_for(study, challenger, unit=Unit.MONEY, signed=True)
            return measure("latest_profit_difference", gap, item=period_item(span))
    return None
