"""What a single loan earns if repaid and loses if it defaults."""

from collections.abc import Iterable, Iterator

import numpy as np

from validator.checks.economics.lifetime import lifetime_blocks
from validator.checks.economics.terms import assumptions_in_words, terms_blocks
from validator.decisions.book import amounts_lent, loan_book
from validator.decisions.few import (
    declines_few,
    without_few_unknowns,
)
from validator.decisions.lifetime import follows_cash_flows
from validator.decisions.prices import economics_of
from validator.declaration import ECONOMICS, MODELS, check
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
    lead,
    say,
)
from validator.stats.arrays import Floats, weighted_mean
from validator.stats.distribution import Distribution
from validator.study import Study

_MOST_BREAK_EVEN_PDS_WITHOUT_CHART = 3
"""The number of distinct break-even PDs above which their spread is charted."""
_QUANTILES = {"p5": 0.05, "median": 0.5, "p95": 0.95}
"""The quantiles at which the loans' amounts, terms, payoffs and break-even PDs are shown."""


@check("economics.loans", say("What a loan earns and loses"), needs=[MODELS, ECONOMICS])
def loans(study: Study) -> Iterator[Block]:
    """Show the spread of amounts, terms, payoffs and break-even PDs."""
    economics, book, portfolio = (
        economics_of(study, study.spec.champion),
        loan_book(study, study.spec.champion),
        study.portfolio,
    )
    reviewed = study.reviewed
    weight = reviewed.weight * without_few_unknowns(study, np.ones(len(reviewed)))

    def spread(title: Message, values: Floats, unit: Unit, weight: Floats = weight) -> list[Cell]:
        figures = weighted_mean(values, weight), *_quantiles(study, values, weight, _QUANTILES.values())
        return [title, *(study.figure(figure, unit) for figure in figures)]

    term = None if portfolio.term_months is None else portfolio.term_months[reviewed.rows]
    sizes = (
        (say("Amount"), amounts_lent(study, study.spec.champion), Unit.MONEY),
        (say("Term in months"), term, Unit.COUNT),
    )
    table = [spread(title, values, unit) for title, values, unit in sizes if values is not None]
    if book.payoffs:
        table += [
            spread(say("Yearly margin"), book.payoffs.prices.margin, Unit.PERCENT),
            spread(say("Loss given default"), book.payoffs.prices.lgd, Unit.PERCENT),
            spread(say("Gain if repaid"), book.payoffs.gain, Unit.MONEY),
            spread(
                say("Loss if defaulted at once") if follows_cash_flows(study) else say("Loss if defaulted"),
                book.payoffs.loss,
                Unit.MONEY,
            ),
            spread(say("Break-even PD"), book.payoffs.break_even_pd, Unit.PERCENT),
        ]
        yield lead(_result_in_words(study, book.payoffs.break_even_pd))
    else:
        yield lead(say("Each loan's profit is taken as recorded in {column}.", column=economics.realised_profit or ""))
    if economics.realised_profit and len(reviewed.known) and not declines_few(study):
        table.append(
            spread(say("Realised profit"), book.profit[reviewed.known_positions], Unit.MONEY, reviewed.known.weight)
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
        note=assumptions_in_words(study) if economics.has_formula else None,
    )
    yield from terms_blocks(study)
    yield from lifetime_blocks(study)
    if book.payoffs and len(np.unique(book.payoffs.break_even_pd.round(6))) > _MOST_BREAK_EVEN_PDS_WITHOUT_CHART:
        yield _chart(study, book.payoffs.break_even_pd)


def _quantiles(study: Study, values: Floats, weight: Floats, shares: Iterable[float]) -> list[float]:
    """Quantiles of the loans' values, none of which is one person's; NaN where too few lie beyond."""
    spread, rows = Distribution.of(values, weight), round(weight.sum() / weight.max())
    return [study.portfolio.people.quantile(spread, share, rows) for share in shares]


def _result_in_words(study: Study, pds: Floats) -> Message:
    """Measure the quantiles of the break-even PD, and say whether a single cut-off can suit the loans."""
    weight = study.reviewed.weight
    break_even, shown = Distribution.of(pds, weight), _quantiles(study, pds, weight, _QUANTILES.values())
    quantiles = {
        name: study.measure("break_even_pd", value, Unit.PERCENT, sample=study.headline, item=name)
        for name, value in zip(_QUANTILES, shown, strict=True)
    }
    if np.isnan(shown[1]):
        return say("The loans are too few to show the PD at which they break even.")
    if not break_even.quantile(0.95):
        wording = say("Nearly every loan earns nothing even if it is repaid, so no PD is low enough for it.")
    elif break_even.quantile(0.95) > 1.1 * break_even.quantile(0.05):
        wording = say(
            "The median loan breaks even at a PD of {median}, but nine in ten lie anywhere from {p5} to {p95}. "
            "No single cut-off on PD suits them all."
        )
        if np.isnan(shown).any():
            wording = say("The median loan breaks even at a PD of {median}, but no single cut-off suits them all.")
    else:
        wording = say(
            "At least nine loans in ten break even at a PD of about {median}, so a single cut-off can suit them."
        )
    return wording.given(**quantiles)


def _chart(study: Study, pds: Floats) -> Chart:
    """A chart of the cumulative distribution of the loans' break-even PDs."""
    shares = np.arange(1, 200) / 200
    return Chart(
        title=say("Spread of break-even PDs"),
        x=Axis(label=say("Break-even PD"), unit=Unit.PERCENT),
        y=Axis(label=say("Share of loans at or under it"), unit=Unit.PERCENT, span=(0, 1)),
        series=[Series(style="line", x=_quantiles(study, pds, study.reviewed.weight, shares), y=shares)],
    )
