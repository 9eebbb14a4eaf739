"""An amount and a term for the applicants who were declined, and so have none."""

from dataclasses import replace

import numpy as np

from validator.errors import InputError
from validator.portfolio import Portfolio
from validator.spec import Spec
from validator.stats.arrays import Flags, Floats, divide
from validator.stats.imputation import FEWEST_IN_BAND, filled_from_nearest

_TOO_SHORT_A_CURVE = 8
"""How many times longer than a curve of 1, 2, 3 and so on the loans must run, for its keys to be taken for years."""


def with_sizes_filled(portfolio: Portfolio, spec: Spec) -> Portfolio:
    """The portfolio with each gap in amount or term filled: as the spec says, or else from the loans of like score."""
    imputed: dict[str, Flags] = {}
    risks = [score.risk for score in portfolio.scores.values()] or [np.broadcast_to(0.0, portfolio.rows)]
    weight = np.broadcast_to(1.0, portfolio.rows) if portfolio.weight is None else portfolio.weight

    def as_granted(requested: Floats, granted: Floats) -> Floats:
        """The requests, times the share of theirs that like applicants were granted, where enough of them tell."""
        has_both = ~np.isnan(granted) & (requested > 0)
        if np.count_nonzero(has_both) < FEWEST_IN_BAND:
            return requested
        # Each is weighed by its size, as in a ratio of sums.
        shares = np.where(has_both, divide(granted, requested), np.nan)
        by_size = weight * np.where(has_both, requested, 0)
        return requested * filled_from_nearest(shares, risks, by_size, portfolio.samples.values())

    def filled(role: str) -> Floats | None:
        values: Floats | None = getattr(portfolio, role)
        if values is None or not np.isnan(values).any():
            return values
        if (stated := getattr(spec.economics and spec.economics.declined, role, None)) is not None:
            stand_in = as_granted(portfolio.price_columns[stated], values) if isinstance(stated, str) else stated
            values = np.where(np.isnan(values), stand_in, values)
        imputed[role] = np.isnan(values)
        return filled_from_nearest(values, risks, weight, portfolio.samples.values())

    amount, term_months = filled("amount"), filled("term_months")
    if spec.economics and spec.economics.life_months:
        term_months = np.full(portfolio.rows, spec.economics.life_months)
    _refuse_curve_in_years(spec, term_months)
    return replace(portfolio, amount=amount, term_months=term_months, imputed=imputed)


def _refuse_curve_in_years(spec: Spec, term_months: Floats | None) -> None:
    """Raise if the default curve's keys are 1, 2, 3 and so on, and end long before the loans do."""
    if not (curve := spec.economics and spec.economics.default_curve) or term_months is None:
        return
    if curve[-1][0] == len(curve) and (longest := term_months.max(initial=0)) >= _TOO_SHORT_A_CURVE * len(curve):
        raise InputError(
            f"economics.default_curve ends at month {len(curve)}, but loans run for up to {longest:g} months. Its keys "
            "are months on book: for the first year write 12, and carry it on as far as older loans show."
        )
