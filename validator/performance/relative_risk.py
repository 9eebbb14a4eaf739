"""A model's risk relative to the other applicants of the same period, for PDs that move with the economy."""

import math

import numpy as np
from scipy.special import logit

from validator.loans import Loans
from validator.stats.arrays import Floats, divide, sum_by, weighted_mean
from validator.study import Study, shared

_MOVING_SHARE = 0.03
"""The share of the variance of the log-odds that must lie between periods, beyond chance, for their level to move."""
_FEWEST_PER_PERIOD = 30
"""The fewest loans that periods must hold on average for their levels to be told."""
_SMALLEST_PD = 1e-6
"""How near to 0 or 1 a PD is taken to come, to keep its log-odds finite."""


@shared
def relative_risk(study: Study, model: str) -> Floats | None:
    """Each loan's log-odds less its period's mean, or its sample's without dates; None if the level hardly moves.

    PDs that follow the cycle earn Gini by telling good years from bad, which a shorter span cannot repeat.
    """
    portfolio = study.portfolio
    if not _ranks_by_pd(study, model):
        return None
    sizes = [rows.stop - rows.start for rows in portfolio.samples.values()]
    period = portfolio.calendar.codes if portfolio.calendar else np.repeat(np.arange(len(sizes)), sizes)
    log_odds, weight = _log_odds(study.pd(model)), study.everyone.weight
    totals = sum_by(period, weight, 1)
    if portfolio.rows < _FEWEST_PER_PERIOD * len(totals) or not (variance := log_odds.var()) > 0:
        return None
    means = np.nan_to_num(divide(sum_by(period, weight * log_odds, 1), totals))
    between = float(np.cov(means, aweights=totals, ddof=0)) / variance - len(totals) / portfolio.rows
    return np.asarray(log_odds - means[period]) if between > _MOVING_SHARE else None


def comparable_risk(study: Study, model: str) -> Floats:
    """What ranks the loans alike in any period: the relative risk, or else the model's own."""
    relative = relative_risk(study, model)
    return study.portfolio.scores[model].risk if relative is None else relative


def risk_spread(study: Study, model: str, loans: Loans) -> float:
    """The standard deviation of the loans' log-odds within periods, or of their scores. A cycle leaves it as it is."""
    risk = comparable_risk(study, model)[loans.rows]
    if _ranks_by_pd(study, model) and relative_risk(study, model) is None:
        risk = _log_odds(risk)
    return math.sqrt(weighted_mean((risk - weighted_mean(risk, loans.weight)) ** 2, loans.weight))


def _ranks_by_pd(study: Study, model: str) -> bool:
    """Whether the model's risk is its PD, and not a score."""
    return model in study.models_with_pd and not study.spec.models[model].has_score


def _log_odds(pd: Floats) -> Floats:
    """The PDs' log-odds, kept finite."""
    return np.asarray(logit(pd.clip(_SMALLEST_PD, 1 - _SMALLEST_PD)))
