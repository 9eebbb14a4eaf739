"""The terms behind every money figure, in words: the formula, each model's prices, and what stands in for gaps."""

from collections.abc import Iterator

import numpy as np

from validator.checks.presenting import measure_for, sentences
from validator.decisions.approvals import deployed_approvals
from validator.decisions.book import stated_payoffs
from validator.decisions.few import declines_few, without_few_unknowns
from validator.decisions.lifetime import follows_cash_flows
from validator.decisions.prices import economics_of, has_own_prices, imputed_terms
from validator.results import Block, Cell, Message, Table, Text, Unit, Value, caveat, count, exact, say
from validator.spec.economics import PRICE_KEYS, Grid
from validator.stats.arrays import weighted_mean
from validator.study import Study

_KEY_WORDS = {
    "interest_rate": say("interest {value}"),
    "funding_rate": say("funding {value}"),
    "operating_cost": say("operating cost {value}"),
    "lgd": say("loss given default {value}"),
    "upfront_fee": say("upfront fee {value}"),
    "annual_fee": say("yearly fee {value}"),
    "utilisation": say("utilisation {value}"),
    "ccf": say("conversion factor {value}"),
    "amount": say("amount {value}"),
    "max_amount": say("highest amount {value}"),
    "term_months": say("term in months {value}"),
    "prepayment_rate": say("yearly prepayment {value}"),
    "discount_rate": say("discount rate {value}"),
    "realised_profit": say("realised profit {value}"),
}
"""How each key of the economics is stated in a sentence."""
_NO_SHARES = ("annual_fee", "amount", "max_amount", "term_months")
"""The keys whose values are not printed as percentages."""


def _stated(table: object, keys: tuple[str, ...]) -> list[Value]:
    """Each of these keys that a table of economics sets, in words."""
    given = {key: getattr(table, key, None) for key in keys}
    return [_KEY_WORDS[key].given(value=_value_in_words(key, value)) for key, value in given.items() if value]


def _value_in_words(key: str, given: float | str | Grid) -> Value:
    def figure(value: float) -> Value:
        return exact(value) if key in _NO_SHARES else say("{digits}%", digits=exact(value * 100))

    if isinstance(given, str):
        return say("as in {column}", column=given)
    if isinstance(given, list):
        return say("from {first} to {last} by a grid on PD", first=figure(given[0][1]), last=figure(given[-1][1]))
    return figure(given)


def assumptions_in_words(study: Study) -> Message:
    """The profit formula and its inputs, in words."""
    economics = economics_of(study, study.spec.champion)
    if economics.product == "revolving":
        formula = say(
            "In each month that it pays, a line earns the margin on its drawn part. A default loses the loss given "
            "default on the drawn part, and on the share of the rest that is drawn by then."
        )
    elif follows_cash_flows(study):
        formula = say(
            "In each month that it pays, a loan earns the margin on its balance, which level instalments pay off. "
            "A default loses the loss given default on the balance at that time."
        )
    else:
        formula = say(
            "A repaid loan earns the margin on half its amount over its term; a defaulted one "
            "earns nothing and loses its amount times the loss given default."
        )
    column, stated = economics.realised_profit, _stated(economics, (*PRICE_KEYS, "prepayment_rate", "discount_rate"))
    return sentences(
        say("The terms, with rates by the year: {terms}.", terms=stated),
        formula,
        say("The default curve is taken as observed, and so after prepayment.")
        if economics.default_curve and economics.prepayment_rate
        else None,
        say("Realised profit is taken from {column} instead.", column=column) if column else None,
    )


def terms_blocks(study: Study) -> Iterator[Block]:
    """What stands in for the terms that the declined lack, and a table of each model's terms where they differ."""
    economics = economics_of(study, study.spec.champion)
    if stated := _stated(economics.declined, (*PRICE_KEYS, "term_months")):
        wording = say("Where a row with no outcome has none of its own, these stand in: {terms}.", terms=stated)
        scaled = say("An amount or term that the approved have too is scaled to the share that they were granted.")
        is_requested = str in map(type, (economics.declined.amount, economics.declined.term_months))
        yield Text(message=sentences(wording, scaled if is_requested else None))
    if not study.spec.is_priced:
        return
    if imputed := imputed_terms(study):
        wording = say(
            "Some rows have no value for {keys}, and take the mean of the loans with the nearest scores. Rows: {rows}. "
            "For the declined, the requested values can be stated under economics.declined.",
            keys=list(imputed),
            rows=count(np.any(list(imputed.values()), axis=0).sum()),
        )
        yield caveat(wording)
        if study.portfolio.arm is None:
            yield Text(message=wording, role="caveat", placement="sign_off")
    if any(has_own_prices(study, name) for name in study.spec.challengers):
        yield Table(
            title=study.reviewed.caption(say("The terms on which each model lends")),
            columns=[say("Model"), say("Its own terms"), say("Mean amount"), say("Interest, by amount")],
            rows=[_terms_row(study, model) for model in study.models],
            note=say(
                "The means are over the loans that the model approves. The table before this one is at the "
                "champion's terms."
            ),
        )


def _terms_row(study: Study, model: str) -> list[Cell]:
    """A model's own keys, and the mean amount and interest rate of what it lends."""
    prices, measure = stated_payoffs(study, model).prices, measure_for(study, model)
    approved = deployed_approvals(study, model) if study.spec.rule_of(model) else np.ones(len(study.reviewed))
    weight = study.reviewed.weight * without_few_unknowns(study, approved) * (not declines_few(study))
    own = _stated(study.spec.models[model].economics, (*PRICE_KEYS, "realised_profit"))
    return [
        model,
        say("{names}", names=own) if own else say("the common ones"),
        measure("mean_amount", weighted_mean(prices.amount, weight), Unit.MONEY),
        measure("mean_interest_rate", weighted_mean(prices.interest_rate, weight * prices.amount), Unit.PERCENT),
    ]
