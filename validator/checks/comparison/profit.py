"""The difference in profit between each challenger and the champion."""

from collections.abc import Iterator

from validator.checks.comparison.gaps import (
    gini_in_words,
    money_and_gini_disagree,
    profit_gap,
    profit_gap_draws,
    profit_in_words,
    sign_off_text,
    unknown_caveat,
)
from validator.checks.presenting import profit_caveat, sentences, value_of
from validator.decisions.approvals import deployed_profit
from validator.declaration import CHALLENGER, ECONOMICS, OUTCOMES, RULE, check
from validator.performance.periods import immaturity_doubt
from validator.results import Block, Cell, Message, Table, Unit, conclusion, count, lead, money, say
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
    champion, totals = study.spec.champion, deployed_profit(study)
    ranked = sorted(study.spec.challengers, key=lambda name: -value_of(profit_gap(study, name)))
    leading = ranked[:_CHALLENGERS_IN_SUMMARY]
    # Immature outcomes have a caveat of their own.
    yield lead(sentences(*(profit_in_words(study, name, with_doubt=not immaturity_doubt(study)) for name in leading)))
    yield from profit_caveat(study)
    yield from unknown_caveat(study)

    rows: list[list[Cell]] = []
    for name in study.spec.challengers:
        gap = profit_gap_draws(study, name)
        won = gap.replicates > 0
        study.measure("replicates_won", float(won.mean()), Unit.PERCENT, model=name, sample=study.headline)
        relative = study.figure(ratio(gap.estimate, abs(totals[champion].estimate)), Unit.PERCENT, signed=True)
        wins = say("{part} of {all}", part=count(won.sum()), all=count(len(won)))
        profits = money(totals[name].estimate), money(totals[champion].estimate)
        rows.append([name, *profits, profit_gap(study, name), relative, wins])
        yield sign_off_text(name, _money_then_gini(study, name))
    yield from (conclusion(_money_then_gini(study, name)) for name in leading)
    yield Table(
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
        ],
        rows=rows,
    )


def _money_then_gini(study: Study, name: str) -> Message:
    """A paragraph on the challenger's difference in profit, then in Gini."""
    return sentences(
        profit_in_words(study, name),
        gini_in_words(study, name),
        say("Money and Gini disagree on {model}.", model=name) if money_and_gini_disagree(study, name) else None,
    )
