"""Made-up loans that are typical of some level of risk, so that an example is no real borrower."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from validator.checks.explainability.context import ExplanationContext, RowSample
from validator.models.columns import factorize_labels, splice_columns
from validator.stats.arrays import Ints
from validator.study import Study

if TYPE_CHECKING:
    import pandas as pd

_CROWDS = 3
"""How many times the fewest people that may be shown a typical loan is drawn from."""
_CANDIDATES = 100
"""How many loans are made up, of which the one nearest to the wanted risk is kept."""
_MIDDLING = (0.25, 0.75)
"""The quantiles of the like loans' values between which a made-up loan's lie."""


@dataclass(frozen=True)
class Example:
    """One loan to explain, real or made up."""

    inputs: pd.DataFrame
    output: float
    donors: Ints
    """For each feature, a row of the portfolio that has the loan's value."""

    @classmethod
    def real(cls, loan: RowSample) -> Example:
        return cls(loan.inputs, float(loan.output[0]), loan.loans.row_numbers.repeat(loan.inputs.shape[1]))


def typical_loan(study: Study, model: ExplanationContext, share: float) -> Example:
    """A loan that is riskier than this share of those under review, with middling values of the loans that are."""
    rows, people = model.reviewed, study.portfolio.people
    order = np.argsort(model.risk_sign * rows.output, kind="stable")
    weight = rows.loans.weight[order]
    middle = int(np.searchsorted(np.cumsum(weight)[:-1] / weight.sum(), share))
    if people.fewest == 1:
        return Example.real(rows.take(order[[middle]]))
    by_nearness = order[np.argsort(np.abs(np.arange(len(order)) - middle), kind="stable")]
    one_each = np.sort(np.unique(people.person[rows.loans.row_numbers[by_nearness]], return_index=True)[1])
    like = rows.take(by_nearness[one_each[: _CROWDS * people.fewest]])
    rng = np.random.default_rng(study.spec.seed)
    sources = np.array([_middling_rows(like.inputs.iloc[:, feature], rng) for feature in range(len(model.features))])
    made_up = splice_columns(like.inputs, sources.__getitem__)
    outputs = model.predictor.predict(made_up)
    # With few features, chance can put a real loan together again.
    is_real = np.array([people.are_few(rows.loans.row_numbers[rows.output == output]) for output in outputs])
    best = np.lexsort((np.abs(outputs - np.median(like.output)), is_real, np.isnan(outputs)))[0]
    inputs = made_up.iloc[[best]].reset_index(drop=True)
    return Example(inputs, float(outputs[best]), like.loans.row_numbers[sources[:, best]])


def _middling_rows(column: pd.Series[float], rng: np.random.Generator) -> Ints:
    """For each candidate, a row with a middling number, or with one of the commoner labels. A gap sorts last."""
    if column.dtype.kind == "f":
        order = np.argsort(column.to_numpy(), kind="stable")
        return order[(rng.uniform(*_MIDDLING, _CANDIDATES) * len(order)).astype(np.intp)]
    codes = factorize_labels(column)[0] + 1
    commonest_first = np.argsort(-np.bincount(codes)[codes], kind="stable")
    return commonest_first[(rng.uniform(0, _MIDDLING[1], _CANDIDATES) * len(codes)).astype(np.intp)]
