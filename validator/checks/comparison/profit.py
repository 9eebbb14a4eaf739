from collections.abc import Iterator

from validator.checks.comparison.gaps import (
    gini_in_words,
    money_and_gini_disagree,
    profit_gap,
    profit_gap_draws,
    profit_in_words,
    unknown_caveat,
)
from validator.checks.presenting import profit_caveat, sentences, value_of
from validator.decisions.approvals import deployed_profit
from validator.declaration import CHALLENGER, ECONOMICS, OUTCOMES, RULE, check
from validator.performance.periods import immaturity
from validator.results import (
    Block,
    Cell,
    Message,
    Table,
    Text,
    Unit,
    conclusion,
    count,
    lead,
    money,
    say,
)
from validator.stats.arrays import ratio
from validator.study import Study

_MOST_IN_SUMMARY = 3


@check(
    "comparison.profit",
    say("Difference in profit"),
    needs=[CHALLENGER, ECONOMICS, RULE, OUTCOMES],
    limits=["profit_difference"],
)
def profit(study: Study) -> Iterator[Block]:
    champion, totals = study.spec.champion, deployed_profit(study)
    leading = sorted(study.spec.challengers, key=lambda name: -value_of(profit_gap(study, name)))[:_MOST_IN_SUMMARY]
    # Immature outcomes have a caveat of their own.
    yield lead(sentences(*(profit_in_words(study, name, with_doubt=not immaturity(study)) for name in leading)))
    yield from profit_caveat(study)
    yield from unknown_caveat(study)

    rows: list[list[Cell]] = []
    for name in study.spec.challengers:
        draws = profit_gap_draws(study, name)
        won = study.measure(
            "replicates_won", float((draws[1:] > 0).mean()), Unit.PERCENT, model=name, sample=study.headline
        )
        relative = study.figure(ratio(draws[0], abs(totals[champion][0])), Unit.PERCENT, signed=True)
        yield won
        wins = say("{part} of {all}", part=count((draws[1:] > 0).sum()), all=count(len(draws) - 1))
        rows.append([name, money(totals[name][0]), money(totals[champion][0]), profit_gap(study, name), relative, wins])
        yield Text(message=_money_then_gini(study, name), placement="sign_off", about=name)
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
    return sentences(
        profit_in_words(study, name),
        gini_in_words(study, name),
        say("Money and Gini disagree on {model}.", model=name) if money_and_gini_disagree(study, name) else None,
    )
