"""Making and moving PDs: from a score, by a factor on the odds, and through the credit cycle."""

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from validator.stats.arrays import Floats, weighted_mean
from validator.stats.calibration import SMALLEST_PD
from validator.stats.ranking import Ranking, gini

_MAX_SLOPE = 30.0
"""The steepest curve from score to PD that is searched, in log-odds for one standard deviation of the score."""
_DEEPEST_CYCLE = 8.0
"""The furthest state of the cycle that is searched, in standard deviations."""
_ROUNDING_ERROR = 1e-9
"""A Gini no greater than this counts as zero."""


def log_odds(pd: Floats) -> Floats:
    """The log-odds of PDs, kept finite at 0 and 1."""
    return np.asarray(logit(np.clip(pd, SMALLEST_PD, 1 - SMALLEST_PD)))


def scale_odds(pd: Floats, factor: float) -> Floats:
    """The PDs after their odds are multiplied by a factor."""
    return pd * factor / (1 - pd + pd * factor)


def isotonic_curve(score: Floats, good: Floats, bad: Floats) -> tuple[Floats, Floats]:
    """The knots, as scores and PDs, of the isotonic regression of default on a score.

    `good` and `bad` are the weights of each class at each score, in rising order of score.
    """
    from scipy.optimize import isotonic_regression

    seen = good + bad > 0
    weight = (good + bad)[seen]
    fit = isotonic_regression(bad[seen] / weight, weights=weight)
    ends = np.union1d(fit.blocks[:-1], fit.blocks[1:] - 1)
    return score[seen][ends], fit.x[ends]


def intercept_for_mean(risk: Floats, weight: Floats, mean_pd: float) -> float:
    """The number that, added to these log-odds, gives PDs with this mean."""
    from scipy.optimize import brentq

    reach = np.abs(risk).max() + 40
    return float(brentq(lambda level: weighted_mean(expit(level + risk), weight) - mean_pd, -reach, reach))


def pd_from_score(risk: Floats, outcome: Floats, weight: Floats, fit_rows: slice, central_tendency: float) -> Floats:
    """Tasche's quasi moment matching: the logistic curve with the stated mean and the score's observed Gini.

    A score with no positive Gini gets a flat curve: it is never flipped.
    """
    from scipy.optimize import brentq

    ranking, known = Ranking.of(risk[fit_rows]), ~np.isnan(outcome[fit_rows])
    observed = gini(*ranking.classes(np.nan_to_num(outcome[fit_rows]), weight[fit_rows] * known))
    if not observed > _ROUNDING_ERROR:
        return np.full(len(risk), central_tendency)
    mass = ranking.totals(weight[fit_rows])
    centre = weighted_mean(ranking.values, mass)
    spread = np.sqrt(weighted_mean((ranking.values - centre) ** 2, mass))
    standard = (ranking.values - centre) / spread

    def excess_gini(slope: float) -> float:
        pd = expit(intercept_for_mean(slope * standard, mass, central_tendency) + slope * standard)
        return gini(mass * (1 - pd), mass * pd) - observed

    slope = float(brentq(excess_gini, 0, _MAX_SLOPE)) if excess_gini(_MAX_SLOPE) > 0 else _MAX_SLOPE
    intercept = intercept_for_mean(slope * standard, mass, central_tendency)
    return np.asarray(expit(intercept + slope * (risk - centre) / spread))


def in_cycle(pd: Floats, state: float | Floats, correlation: float) -> Floats:
    """Vasicek's PD in one state of the credit cycle: a standard normal `state` that is negative in bad years."""
    return np.asarray(ndtr((ndtri(pd) - np.sqrt(correlation) * state) / np.sqrt(1 - correlation)))


def implied_state(pd: Floats, weight: Floats, default_rate: float, correlation: float) -> float:
    """The state of the cycle in which these PDs would give this default rate; NaN if none would."""
    from scipy.optimize import brentq

    def excess(state: float) -> float:
        return weighted_mean(in_cycle(pd, state, correlation), weight) - default_rate

    if not excess(-_DEEPEST_CYCLE) > 0 > excess(_DEEPEST_CYCLE):
        return np.nan
    return float(brentq(excess, -_DEEPEST_CYCLE, _DEEPEST_CYCLE, xtol=1e-6))
