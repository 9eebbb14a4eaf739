"""Over what span a loan is priced: by the simple formula, or month by month and past the target's horizon."""

import math

import numpy as np

from validator.decisions.default_fit import common_pds
from validator.decisions.prices import Prices
from validator.loans import Loans
from validator.stats.cash_flows import HalfOutstanding, MonthlyCashFlows, Repayment, Timing, curve_by_month
from validator.study import Study, shared

_DOUBT_WITHOUT_CURVE, _DOUBT_WITH_CURVE = 1.5, 1.2
"""The factor, either way, by which the risk past the horizon may be out. Both are conventions."""


def horizon_months(study: Study) -> int | None:
    """The months within which a default counts in the target; None if it counts over the loan's whole life."""
    horizon, calendar = study.spec.data.horizon, study.portfolio.calendar
    return horizon and horizon * ((calendar and calendar.numbered_months) or 1)


@shared
def outlives_horizon(study: Study) -> bool:
    """Whether some loans under review run past the horizon, so that their later risk must be projected."""
    horizon, term = horizon_months(study), study.portfolio.term_months
    return bool(study.spec.is_priced and horizon and term is not None and term[study.reviewed.rows].max() > horizon)


def follows_cash_flows(study: Study) -> bool:
    """Whether loans are priced month by month, and not by the simple formula."""
    return outlives_horizon(study) or bool(study.spec.economics and study.spec.economics.needs_cash_flows)


def later_risk_doubt(study: Study) -> float:
    """The factor, either way, by which the risk past the horizon may be out."""
    return _DOUBT_WITH_CURVE if study.spec.economics and study.spec.economics.default_curve else _DOUBT_WITHOUT_CURVE


@shared
def timing(study: Study) -> Timing:
    """When the loans default and are repaid early: along the stated curve, or else at a constant hazard."""
    economics, term = study.spec.economics, study.portfolio.term_months
    assert economics
    assert term is not None
    months = max(math.ceil(term.max()), horizon_months(study) or 1)
    prepayment = 1 - (1 - economics.prepayment_rate) ** (1 / 12)
    constant = Timing(np.ones(months), horizon_months(study) or months, prepayment, economics.discount_rate)
    if not economics.default_curve:
        return constant
    loans = study.reviewed.known if len(study.reviewed.known) else study.reviewed
    pds = common_pds(study)[study.reviewed.known_positions if len(study.reviewed.known) else slice(None)]
    return constant.following(curve_by_month(economics.default_curve, months), pds, loans.weight)


def repayment_of(study: Study, loans: Loans, prices: Prices) -> Repayment:
    """How these loans are repaid at these prices."""
    assert study.spec.economics
    assert study.portfolio.term_months is not None
    term = study.portfolio.term_months[loans.rows]
    if not follows_cash_flows(study):
        return HalfOutstanding(term / 12)
    rate = None if study.spec.economics.product == "revolving" else prices.interest_rate
    return MonthlyCashFlows(term, rate, timing(study))
