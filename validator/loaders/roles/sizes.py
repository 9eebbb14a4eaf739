"""An amount and a term for the applicants who were declined, and so have none."""

from dataclasses import replace

import numpy as np

from validator.portfolio import Portfolio
from validator.spec import Spec
from validator.stats.arrays import Flags, Floats
from validator.stats.imputation import filled_from_nearest


def with_sizes_filled(portfolio: Portfolio, spec: Spec) -> Portfolio:
    """The portfolio with each gap in amount or term filled: as the spec says, or else from the loans of like score."""
    imputed: dict[str, Flags] = {}
    risk = next((score.risk for score in portfolio.scores.values()), np.broadcast_to(0.0, portfolio.rows))
    weight = np.broadcast_to(1.0, portfolio.rows) if portfolio.weight is None else portfolio.weight

    def filled(role: str) -> Floats | None:
        values: Floats | None = getattr(portfolio, role)
        if values is None or not np.isnan(values).any():
            return values
        if (stated := getattr(spec.economics and spec.economics.declined, role, None)) is not None:
            values = np.where(np.isnan(values), portfolio.price_columns.get(stated, stated), values)
        imputed[role] = np.isnan(values)
        return filled_from_nearest(values, risk, weight, portfolio.samples.values())

    amount, term_months = filled("amount"), filled("term_months")
    if spec.economics and spec.economics.life_months:
        term_months = np.full(portfolio.rows, spec.economics.life_months)
    return replace(portfolio, amount=amount, term_months=term_months, imputed=imputed)
