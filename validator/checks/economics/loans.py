from collections.abc import Iterator

import numpy as np

from validator.checks.presenting import sentences
from validator.decisions.book import LoanPayoffs, loan_book
from validator.declaration import ECONOMICS, check
from validator.results import (
    Axis,
    Block,
    Cell,
    Chart,
    Message,
    Series,
    Table,
    Text,
    Unit,
    caveat,
    conclusion,
    exact,
    lead,
    say,
)
from validator.stats.arrays import Floats, weighted_mean
from validator.stats.distribution import Distribution
from validator.study import Study

_FEW_VALUES = 3
_QUANTILES = {"p5": 0.05, "median": 0.5, "p95": 0.95}


@check("economics.loans", say("What a loan earns and loses"), needs=[ECONOMICS])
def loans(study: Study) -> Iterator[Block]:
    economics, money, portfolio = study.spec.economics, loan_book(study), study.portfolio
    assert economics
    rows, weight = money.loans.rows, money.loans.weight

    def spread(title: Message, values: Floats, unit: Unit, weight: Floats = weight) -> list[Cell]:
        found = Distribution.of(values, weight)
        return [
            title,
            *(
                study.figure(one, unit)
                for one in (weighted_mean(values, weight), *map(found.quantile, _QUANTILES.values()))
            ),
        ]

    table = []
    if portfolio.amount is not None:
        table.append(spread(say("Amount"), portfolio.amount[rows], Unit.MONEY))
    if portfolio.term_months is not None:
        table.append(spread(say("Term in months"), portfolio.term_months[rows], Unit.COUNT))
    if money.stakes and portfolio.pricing:
        table += [
            spread(say("Yearly margin"), portfolio.pricing.margin[rows], Unit.PERCENT),
            spread(say("Loss given default"), portfolio.pricing.lgd[rows], Unit.PERCENT),
            spread(say("Gain if repaid"), money.stakes.gain, Unit.MONEY),
            spread(say("Loss if defaulted"), money.stakes.loss, Unit.MONEY),
            spread(say("Break-even PD"), money.stakes.break_even_pd, Unit.PERCENT),
        ]
        yield from _break_even(study, money.stakes)
    else:
        yield lead(say("Each loan's profit is taken as recorded in {column}.", column=economics.realised_profit or ""))
    if economics.realised_profit:
        table.append(
            spread(say("Realised profit"), money.profit[money.loans.has_outcome], Unit.MONEY, money.loans.known.weight)
        )
    if economics.illustrative:
        warning = say("The economics are illustrative, not a lender's own: read the money figures as an example.")
        yield caveat(warning)
        yield conclusion(warning, "caveat")
        yield Text(message=warning, role="caveat", placement="sign_off")
    yield Table(
        title=study.reviewed.caption(say("Economics of a loan")),
        columns=[say("For each loan"), say("Mean"), say("5th percentile"), say("Median"), say("95th percentile")],
        rows=table,
        note=_assumptions(study),
    )
    if money.stakes and len(np.unique(money.stakes.break_even_pd.round(6))) > _FEW_VALUES:
        yield _chart(Distribution.of(money.stakes.break_even_pd, weight))


def _break_even(study: Study, stakes: LoanPayoffs) -> Iterator[Block]:
    found = Distribution.of(stakes.break_even_pd, study.reviewed.weight)
    quantiles = {
        name: study.measure("break_even_pd", found.quantile(share), Unit.PERCENT, sample=study.headline, item=name)
        for name, share in _QUANTILES.items()
    }
    yield from quantiles.values()
    if not found.quantile(0.95):
        wording = say("Nearly every loan earns nothing even if it is repaid, so no PD is low enough for it.")
    elif found.quantile(0.95) > 1.1 * found.quantile(0.05):
        wording = say(
            "The median loan breaks even at a PD of {median}, but nine in ten lie anywhere from {p5} to {p95}. "
            "No single cut-off on PD suits them all."
        )
    else:
        wording = say(
            "At least nine loans in ten break even at a PD of about {median}, so a single cut-off can suit them."
        )
    yield lead(wording.given(**quantiles))


def _assumptions(study: Study) -> Message | None:
    economics = study.spec.economics
    if not (economics and economics.has_formula):
        return None
    stated = {name: getattr(economics, name) for name in ("interest_rate", "funding_rate", "operating_cost", "lgd")}
    formula = say(
        "Interest {interest_rate}, funding {funding_rate} and operating cost "
        "{operating_cost} a year; loss given default {lgd}. "
        "A repaid loan earns the margin on half its amount over its term; a defaulted one "
        "earns nothing and loses its amount times the loss given default.",
        **{
            name: say("as in {column}", column=value)
            if isinstance(value, str)
            else say("{digits}%", digits=exact(value * 100))
            for name, value in stated.items()
        },
    )
    column = economics.realised_profit
    return sentences(formula, say("Realised profit is taken from {column} instead.", column=column) if column else None)


def _chart(found: Distribution) -> Chart:
    shares = np.arange(1, 200) / 200
    return Chart(
        title=say("Spread of break-even PDs"),
        x=Axis(label=say("Break-even PD"), unit=Unit.PERCENT),
        y=Axis(label=say("Share of loans at or under it"), unit=Unit.PERCENT, span=(0, 1)),
        series=[Series(style="line", x=[found.quantile(share) for share in shares], y=shares)],
    )
