"""Making and moving PDs: from a score, by a factor on the odds, and through the credit cycle."""

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from validator.stats.arrays import Floats, weighted_mean
from validator.stats.ranking import Ranking, gini

SMALLEST_PD = 1e-15
"""The floor that keeps the logarithm of a PD finite."""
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


def normal_scores(risk: Floats, fitted: Ranking, mass: Floats) -> Floats:
    """The normal quantile of each score's mid-rank among the `fitted` scores, whose weights are `mass`."""
    below = np.r_[0, np.cumsum(mass)]
    place = np.searchsorted(fitted.values, risk)
    is_tied = fitted.values[np.minimum(place, len(mass) - 1)] == risk
    # A score beyond all the fitted ones lies halfway from the outermost of them to the end of the scale.
    rank = np.clip((below[place] + below[place + is_tied]) / 2, mass[0] / 4, below[-1] - mass[-1] / 4)
    return np.asarray(ndtri((rank / below[-1]).clip(SMALLEST_PD, 1 - SMALLEST_PD)))


def matched_curve(order: Ranking, outcome: Floats, weight: Floats, central_tendency: float) -> tuple[float, float]:
    """Tasche's quasi moment matching: the intercept and slope of log-odds with this mean PD and the observed Gini.

    The mean is over all the loans, and the Gini over those with an outcome. A score with no positive Gini gets a
    slope of 0: it is never flipped.
    """
    from scipy.optimize import brentq

    good, bad = order.classes(np.nan_to_num(outcome), weight * ~np.isnan(outcome))
    if not (observed := gini(good, bad)) > _ROUNDING_ERROR:
        return float(logit(central_tendency)), 0.0
    mass, known = order.totals(weight), good + bad
    centre = weighted_mean(order.values, mass)
    spread = float(np.sqrt(weighted_mean((order.values - centre) ** 2, mass)))
    standard = (order.values - centre) / spread

    def excess_gini(slope: float) -> float:
        pd = expit(intercept_for_mean(slope * standard, mass, central_tendency) + slope * standard)
        return gini(known * (1 - pd), known * pd) - observed

    slope = float(brentq(excess_gini, 0, _MAX_SLOPE)) if excess_gini(_MAX_SLOPE) > 0 else _MAX_SLOPE
    return intercept_for_mean(slope * standard, mass, central_tendency) - slope * centre / spread, slope / spread


def pd_from_score(risk: Floats, outcome: Floats, weight: Floats, fit_rows: slice, central_tendency: float) -> Floats:
    """PDs on Tasche's curve, which is logistic in the normal quantile of the score's rank, whatever its scale."""
    order = Ranking.of(risk[fit_rows])
    mass = order.totals(weight[fit_rows])
    quantiles = Ranking(order.level, normal_scores(order.values, order, mass))
    intercept, slope = matched_curve(quantiles, outcome[fit_rows], weight[fit_rows], central_tendency)
    if slope == 0:
        return np.full(len(risk), central_tendency)
    scores = Ranking.of(risk)  # Sorted scores are looked up many times faster.
    return np.asarray(expit(intercept + slope * normal_scores(scores.values, order, mass))[scores.level])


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
