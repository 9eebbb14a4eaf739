"""The difference in profit between each challenger and the champion."""

from collections.abc import Iterator

import numpy as np

from validator.checks.comparison.differences import profit_gap_draws
from validator.checks.comparison.earlier_test import whole_test_gap, whole_test_in_words
from validator.checks.comparison.estimate import assumption_in_words, estimate_table
from validator.checks.comparison.gaps import (
    deciding_change,
    deciding_gap,
    gap_estimate,
    money_and_gini_disagree,
    profit_gap,
    swapped_gap,
)
from validator.checks.comparison.repricing import gain_if_repriced, prices_in_words
from validator.checks.comparison.reversal import reversal_in_words, reversed_gap
from validator.checks.comparison.settling import is_no_better, settling, settling_in_words, todays_profit
from validator.checks.comparison.wording import (
    COMPARABLE,
    compared_challengers,
    gain_in_scale,
    known_challengers,
    profit_in_words,
    rule_in_words,
    sign_off_text,
    voiding_doubt,
)
from validator.checks.presenting import clears_zero, measure_for, profit_caveat, sentences, value_of
from validator.decisions.arms import is_tested_live
from validator.decisions.declines import has_declines
from validator.decisions.evidence import effective_defaults, shown_profit_range
from validator.decisions.few import (
    swaps_few,
    unknowns_are_few,
)
from validator.decisions.lending import change_of_model, reach
from validator.decisions.volume import yearly_factor
from validator.declaration import CHALLENGER, ECONOMICS, OUTCOMES, check
from validator.performance.periods import immaturity_doubt
from validator.results import Block, Cell, Measure, Message, Table, Text, Unit, conclusion, count, lead, money, say
from validator.study import Study

_CHALLENGERS_IN_SUMMARY = 3
"""How many challengers, the most profitable first, the opening paragraph and the conclusions speak of."""


@check(
    "comparison.profit",
    say("Difference in profit"),
    needs=[CHALLENGER, ECONOMICS, COMPARABLE, OUTCOMES],
    limits=["profit_difference"],
)
def profit(study: Study) -> Iterator[Block]:
    """Test whether each challenger earns more than the champion under the deployed rules."""
    challengers = compared_challengers(study)
    ranked = sorted(challengers, key=lambda name: np.nan_to_num(-value_of(deciding_gap(study, name)), nan=np.inf))
    leading = ranked[:_CHALLENGERS_IN_SUMMARY]
    yield lead(sentences(*(_result_in_words(study, name) for name in leading)))
    yield from profit_caveat(study)
    for name in ranked:
        verdict, rule = profit_in_words(study, name), rule_in_words(study, name)
        whole_test = whole_test_in_words(study, name)
        reversal, prices = reversal_in_words(study, name), _prices_in_words(study, name)
        yield sign_off_text(
            name, sentences(verdict, reversal, assumption_in_words(study, name), prices, rule, whole_test)
        )
        advice = _settling_in_words(study, name)
        if name in leading:
            disagree = say("Money and Gini disagree on {model}.", model=name)
            remark = reversal or (disagree if money_and_gini_disagree(study, name) else None)
            yield conclusion(sentences(verdict, prices, remark, whole_test))
            yield from [conclusion(rule)] if rule else []
            yield from [Text(message=advice)] if advice else []
    yield from (gap for name in challengers for gap in _rated_gaps(study, name))
    yield from filter(None, (reversed_gap(study, name) for name in challengers))
    yield from filter(None, (whole_test_gap(study, name) for name in challengers))
    if known := known_challengers(study):
        yield from filter(None, (gain_if_repriced(study, name) for name in known))
        yield _table(study, known)
    unmeasured = (
        name for name in challengers if profit_gap(study, name).value is None and not is_tested_live(study, name)
    )
    if with_declined := [name for name in unmeasured if not swaps_few(study, name)]:
        yield estimate_table(study, with_declined)


def _rated_gaps(study: Study, name: str) -> Iterator[Measure]:
    """Each reading of the gain. Of a live test's two, one that settles nothing leaves the rating to the other."""
    whole, sharper = profit_gap(study, name), swapped_gap(study, name)
    for gap in filter(None, (whole, sharper)):
        yield gap if not sharper or gap is deciding_gap(study, name) else gap.model_copy(update={"screening": True})


def _prices_in_words(study: Study, name: str) -> Message | None:
    return None if deciding_gap(study, name).value is None else prices_in_words(study, name)


def _looks_in_words(study: Study, name: str) -> Message | None:
    """Sentences on a live test's interval, and on its other reading of the gain."""
    whole, sharper = profit_gap(study, name), swapped_gap(study, name)
    if not is_tested_live(study, name) or whole.value is None:
        return None
    valid = say("The interval stays valid however often the test is looked at.")
    if not sharper:
        return valid
    valid = sentences(
        valid, say("The gain is read in two ways, so either needs a somewhat wider interval to establish it.")
    )
    if sharper is deciding_gap(study, name):
        return sentences(
            valid, say("Counting the applicants whom both decide alike, the difference is {gap:full}.", gap=whole)
        )
    return sentences(
        valid, say("Leaving out the applicants whom both decide alike, the difference is {gap:full}.", gap=sharper)
    )


def _result_in_words(study: Study, name: str) -> Message:
    """Sentences on the difference in profit, with its interval or its bounds, and any doubt about it."""
    gap, estimate = deciding_gap(study, name), gap_estimate(study, name)
    interval = say("The difference is {gap:full}.", gap=gap) if gap.low != gap.high else None
    # Noise and what voids the gap are spoken of already, and immature outcomes have a caveat of their own.
    said = immaturity_doubt(study), voiding_doubt(study, name)
    has_doubt = clears_zero(gap) and gap.doubt not in said and not is_no_better(study, name)
    bounds = None
    if (estimate or gap.value is None) and not (swaps_few(study, name) or is_tested_live(study, name)):
        worst, best = (money(end, signed=True) for end in shown_profit_range(study, change_of_model(study, name)))
        bounds = say(
            "The loans with an outcome alone place it anywhere from {worst} to {best}.", worst=worst, best=best
        )
        if unknowns_are_few(study, reach(study, change_of_model(study, name))):
            bounds = None
        elif worst.value is None:
            bounds = say("An estimate needs an interest rate and a loss given default, beside the recorded profit.")
    doubt = gap.doubt if has_doubt else None
    assumption, rule = assumption_in_words(study, name), rule_in_words(study, name)
    return sentences(
        profit_in_words(study, name),
        interval,
        _looks_in_words(study, name),
        doubt,
        reversal_in_words(study, name),
        assumption,
        bounds,
        _prices_in_words(study, name),
        rule,
        whole_test_in_words(study, name),
    )


def _settling_in_words(study: Study, name: str) -> Message | None:
    """State how much more evidence would settle the challenger's gain, and say so."""
    if not (needed := settling(study, name)):
        return None
    return say("For {model}: {needed}", model=name, needed=settling_in_words(study, name, needed))


def _table(study: Study, challengers: list[str]) -> Table:
    """A table of these challengers' gains: on the sample, as a share of today's profit, and for a year."""
    rows: list[list[Cell]] = []
    for name in challengers:
        gap, measure, (share, yearly) = deciding_gap(study, name), measure_for(study, name), gain_in_scale(study, name)
        won: Cell = None
        if gap is profit_gap(study, name) and not is_tested_live(study, name):
            is_won = profit_gap_draws(study, name).replicates > 0
            measure("replicates_won", float(is_won.mean()), Unit.PERCENT)
            won = say("{part} of {all}", part=count(is_won.sum()), all=count(len(is_won)))
        defaults = measure("effective_defaults", effective_defaults(study, deciding_change(study, name)), Unit.COUNT)
        rows.append([name, money(todays_profit(study, name)), gap, share, yearly, won, defaults])
    headings = [
        say("Challenger"),
        say("Champion's profit"),
        say("Difference"),
        say("Relative"),
        say("A year"),
        say("Resamples won"),
        say("Effective defaults"),
    ]
    used = [place for place in range(len(headings)) if any(row[place] is not None for row in rows)]
    is_partial = study.reviewed.known is not study.reviewed and not has_declines(study) and study.portfolio.arm is None
    return Table(
        title=study.reviewed.caption(
            say("Each challenger against {champion}, under the deployed rules", champion=study.spec.champion)
        ),
        columns=[headings[place] for place in used],
        rows=[[row[place] for place in used] for row in rows],
        note=sentences(
            say("Effective defaults count the defaults that tell the two apart as if all had lost the same."),
            say("A year's gain is what one year's new loans would bring over their lives.")
            if yearly_factor(study)
            else None,
            say("These figures cover only the loans with an outcome.") if is_partial else None,
        ),
    )
