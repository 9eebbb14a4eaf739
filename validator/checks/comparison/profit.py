"""The difference in profit between each challenger and the champion."""

from collections.abc import Iterator

import numpy as np

from validator.checks.comparison.estimate import assumption_in_words, estimate_table
from validator.checks.comparison.gaps import (
    deciding_gap,
    gap_estimate,
    money_and_gini_disagree,
    profit_gap,
    profit_gap_draws,
)
from validator.checks.comparison.reversal import reversal_in_words, reversed_gap
from validator.checks.comparison.settling import is_no_better, settling
from validator.checks.comparison.wording import profit_in_words, rule_in_words, sign_off_text, voiding_doubt
from validator.checks.presenting import clears_zero, measure_for, profit_caveat, sentences, value_of
from validator.decisions.approvals import deployed_profit, swapped
from validator.decisions.evidence import effective_defaults, shown_profit_range
from validator.decisions.few import (
    swaps_few,
    unknowns_are_few,
)
from validator.declaration import CHALLENGER, ECONOMICS, OUTCOMES, RULE, check
from validator.performance.periods import immaturity_doubt
from validator.results import Block, Cell, Message, Table, Text, Unit, conclusion, count, lead, money, say
from validator.stats.arrays import ratio
from validator.study import Study

_CHALLENGERS_IN_SUMMARY = 3
"""How many challengers, the most profitable first, the opening paragraph and the conclusions speak of."""


@check(
    "comparison.profit",
    say("Difference in profit"),
    needs=[CHALLENGER, ECONOMICS, RULE, OUTCOMES],
    limits=["profit_difference"],
)
def profit(study: Study) -> Iterator[Block]:
    """Test whether each challenger earns more than the champion under the deployed rules."""
    challengers = study.spec.challengers
    ranked = sorted(challengers, key=lambda name: np.nan_to_num(-value_of(deciding_gap(study, name)), nan=np.inf))
    leading = ranked[:_CHALLENGERS_IN_SUMMARY]
    yield lead(sentences(*(_result_in_words(study, name) for name in leading)))
    yield from profit_caveat(study)
    for name in ranked:
        verdict, rule = profit_in_words(study, name), rule_in_words(study, name)
        reversal = reversal_in_words(study, name)
        yield sign_off_text(name, sentences(verdict, reversal, assumption_in_words(study, name), rule))
        advice = _settling_in_words(study, name)
        if name in leading:
            disagree = say("Money and Gini disagree on {model}.", model=name)
            remark = reversal or (disagree if money_and_gini_disagree(study, name) else None)
            yield conclusion(sentences(verdict, remark))
            yield from [conclusion(rule)] if rule else []
            yield from [Text(message=advice)] if advice else []
    yield from (profit_gap(study, name) for name in challengers)
    yield from filter(None, (reversed_gap(study, name) for name in challengers))
    if measured := [name for name in challengers if profit_gap(study, name).value is not None]:
        yield _table(study, measured)
    if unmeasured := [name for name in challengers if name not in measured and not swaps_few(study, name)]:
        yield estimate_table(study, unmeasured)


def _result_in_words(study: Study, name: str) -> Message:
    """Sentences on the difference in profit, with its interval or its bounds, and any doubt about it."""
    gap, estimate = deciding_gap(study, name), gap_estimate(study, name)
    interval = say("The difference is {gap:full}.", gap=gap) if gap.low != gap.high else None
    # Noise and what voids the gap are spoken of already, and immature outcomes have a caveat of their own.
    said = immaturity_doubt(study), voiding_doubt(study, name)
    has_doubt = clears_zero(gap) and gap.doubt not in said and not is_no_better(study, name)
    bounds = None
    if (estimate or gap.value is None) and not swaps_few(study, name):
        worst, best = (money(end, signed=True) for end in shown_profit_range(study, swapped(study, name)))
        bounds = say(
            "The loans with an outcome alone place it anywhere from {worst} to {best}.", worst=worst, best=best
        )
        if unknowns_are_few(study, swapped(study, name)):
            bounds = None
        elif worst.value is None:
            bounds = say("An estimate needs the amount, term, interest rate and LGD of each declined applicant.")
    doubt = gap.doubt if has_doubt else None
    assumption, rule = assumption_in_words(study, name), rule_in_words(study, name)
    return sentences(
        profit_in_words(study, name), interval, doubt, reversal_in_words(study, name), assumption, bounds, rule
    )


def _settling_in_words(study: Study, name: str) -> Message | None:
    """State how much more evidence would settle the challenger's gain, and say so."""
    if not (needed := settling(study, name)):
        return None
    return sentences(
        say(
            "For {model}, about {loans} more loans with an outcome would tell a gain of {gain}.",
            model=name,
            loans=needed.loans,
            gain=needed.gain,
        ),
        say("In months of lending, that is about {months}.", months=needed.months) if needed.months else None,
    )


def _table(study: Study, challengers: list[str]) -> Table:
    """A table of these challengers' profits against the champion's."""
    champion, totals = study.spec.champion, deployed_profit(study)
    rows: list[list[Cell]] = []
    for name in challengers:
        gap, measure = profit_gap_draws(study, name), measure_for(study, name)
        won = gap.replicates > 0
        measure("replicates_won", float(won.mean()), Unit.PERCENT)
        rows.append(
            [
                name,
                money(totals[name].estimate),
                money(totals[champion].estimate),
                profit_gap(study, name),
                study.figure(ratio(gap.estimate, abs(totals[champion].estimate)), Unit.PERCENT, signed=True),
                say("{part} of {all}", part=count(won.sum()), all=count(len(won))),
                measure("effective_defaults", effective_defaults(study, swapped(study, name)), Unit.COUNT),
            ]
        )
    return Table(
        title=study.reviewed.caption(
            say("Each challenger against {champion}, under the deployed rules", champion=champion)
        ),
        columns=[
            say("Challenger"),
            say("Its profit"),
            say("Champion's profit"),
            say("Difference"),
            say("Relative"),
            say("Resamples won"),
            say("Effective defaults"),
        ],
        rows=rows,
        note=None
        if study.reviewed.known is study.reviewed
        else say("These figures cover only the loans with an outcome."),
    )
