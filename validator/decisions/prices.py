"""The terms on which each model lends: its prices and limits, from numbers, columns and grids on its PD."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from validator.loans import Loans
from validator.spec import Economics
from validator.spec.economics import PRICE_KEYS, Grid
from validator.stats.arrays import SINGLE_PRECISION, Flags, Floats
from validator.stats.imputation import filled_from_nearest
from validator.study import Study, shared


@dataclass(frozen=True)
class Prices:
    """The terms of some loans. A term that is the same for all takes no memory."""

    amount: Floats
    """What is lent, or the limit that is granted."""
    interest_rate: Floats
    margin: Floats
    """The yearly interest rate, less funding and operating cost."""
    lgd: Floats
    upfront_fee: Floats
    """What is charged once, as a share of the amount."""
    annual_fee: Floats
    drawn: Floats
    """The share of the amount that bears interest at the outset: all of it, or a card's utilisation."""
    at_default: Floats
    """Likewise the share that a default would find drawn."""


def economics_of(study: Study, model: str) -> Economics:
    """The model's economics, for work that has the need for them."""
    economics = study.spec.economics_of(model)
    assert economics
    return economics


def prices_of(study: Study, model: str, loans: Loans) -> Prices:
    """The terms on which the model would make these loans."""
    economics, portfolio = economics_of(study, model), study.portfolio

    def price(key: str, otherwise: Floats | float = 0.0) -> Floats:
        given = getattr(economics, key)
        if isinstance(given, str):
            return _filled_column(study, model, key)[0][loans.rows]
        return np.broadcast_to(otherwise if given is None else _values(study, model, given, loans), len(loans))

    asked = np.nan if portfolio.amount is None else portfolio.amount[loans.rows]
    interest, drawn = price("interest_rate"), price("utilisation", 1.0)
    return Prices(
        amount=np.minimum(price("amount", asked), price("max_amount", np.inf)),
        interest_rate=interest,
        margin=interest - price("funding_rate") - price("operating_cost"),
        lgd=price("lgd"),
        upfront_fee=price("upfront_fee"),
        annual_fee=price("annual_fee"),
        drawn=drawn,
        at_default=drawn if economics.ccf is None else drawn + price("ccf") * np.maximum(1 - drawn, 0),
    )


def _values(study: Study, model: str, given: float | str | Grid, loans: Loans) -> Floats | float:
    """A stated price for these loans: the number, the column with its gaps, or the grid's step at the model's PD."""
    if isinstance(given, str):
        return study.portfolio.price_columns[given][loans.rows]
    if not isinstance(given, list):
        return given
    pds, values = np.array(given).T
    return np.asarray(values[np.searchsorted(pds[:-1] * (1 + SINGLE_PRECISION), study.pd(model)[loans.rows])])


@shared
def _filled_column(study: Study, model: str, key: str) -> tuple[Floats, Flags]:
    """A column of prices with its gaps filled, and which of them were filled from loans of like score."""
    economics, everyone = economics_of(study, model), study.everyone
    values = study.portfolio.price_columns[getattr(economics, key)]
    if (stated := getattr(economics.declined, key, None)) is not None:
        values = np.where(np.isnan(values), _values(study, model, stated, everyone), values)
    return from_like_loans(study, model, values), np.isnan(values)


def from_like_loans(study: Study, model: str, values: Floats) -> Floats:
    """A value for each of the portfolio's rows, with the gaps filled from loans of like scores, this model's first."""
    scores = study.portfolio.scores
    risks = [scores[name].risk for name in dict.fromkeys([model, *scores])]
    return filled_from_nearest(values, risks, study.everyone.weight, study.portfolio.samples.values())


def imputed_terms(study: Study) -> dict[str, Flags]:
    """For each key with any such gap, which loans under review take its value from loans of like score."""
    imputed = dict(study.portfolio.imputed)
    for model, key in product(study.models, PRICE_KEYS):
        if isinstance(getattr(economics_of(study, model), key), str):
            imputed[key] = imputed.get(key, False) | _filled_column(study, model, key)[1]
    return {key: rows[study.reviewed.rows] for key, rows in imputed.items() if rows[study.reviewed.rows].any()}


def recorded_profit(study: Study, model: str) -> Floats | None:
    """What each loan under review is recorded to have earned; 0 where its outcome is unknown."""
    if (column := economics_of(study, model).realised_profit) is None:
        return None
    return np.where(np.isnan(study.reviewed.outcome), 0, study.portfolio.price_columns[column][study.reviewed.rows])


@shared
def price_setter(study: Study, model: str) -> str:
    """The first model that lends on the same terms as this one. A difference for too few people is none."""
    for earlier in study.models[: study.models.index(model)]:
        differing = study.reviewed.where(repriced(study, model, earlier)).known
        if not len(differing) or (differing.are_few and not study.reviewed.known.are_few):
            return price_setter(study, earlier)
    return model


@shared
def repriced(study: Study, model: str, other: str) -> Flags:
    """Which loans under review the two models would make on different terms."""
    economics, differs = study.spec.economics_of(model), np.zeros(len(study.reviewed), bool)
    if not economics or (economics == study.spec.economics_of(other) and not _follows_model(economics)):
        return differs
    columns = [
        [
            *(vars(prices_of(study, name, study.reviewed)).values() if economics.has_formula else ()),
            recorded_profit(study, name),
        ]
        for name in (model, other)
    ]
    for first, second in zip(*columns, strict=True):
        if first is not None and second is not None:
            differs |= ~np.isclose(first, second, rtol=SINGLE_PRECISION, atol=0)
    return differs


def _follows_model(economics: Economics) -> bool:
    """Whether one table gives each model other terms, by a grid on its PD."""
    return any(isinstance(getattr(economics, key), list) for key in PRICE_KEYS)


def has_own_prices(study: Study, challenger: str) -> bool:
    """Whether the challenger lends at other prices or limits than the champion."""
    return price_setter(study, challenger) != study.spec.champion
