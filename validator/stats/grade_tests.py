"""Back-tests of PDs against defaults. Counts may be effective sizes, which are not whole numbers."""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import betainc, betaincinv, chdtrc, gammaincinv, ndtr, ndtri

from validator.stats.arrays import Floats, divide, ratio, sum_by, weighted_mean, weighted_sum
from validator.stats.design import SamplingDesign
from validator.stats.estimate import Estimate, normal_estimate
from validator.stats.logit import solve_logit, standard_errors
from validator.stats.recalibration import in_cycle, log_odds

_NODES = np.linspace(-8, 8, 401)
"""The points of a standard normal variable at which the correlated binomial test is integrated."""
_NODE_WEIGHTS = np.exp(-(_NODES**2) / 2)
"""The normal density, up to a factor, at each point where the correlated binomial test is integrated."""
_PD_BANDS_PER_DEVIATION = 20
"""How finely PDs are pooled, on the scale of their normal quantiles, before the cycle moves them."""
_MAX_STEP = 2.0
"""The longest Newton step of a calibration's logit, whose start is far from the maximum if the PDs are poor."""


def jeffreys_p(rows: float, defaults: float, pd: float) -> float:
    """One-sided Jeffreys p-value that the PD understates defaults."""
    return float(betainc(defaults + 0.5, rows - defaults + 0.5, pd))


def jeffreys_rate(rows: float, defaults: float) -> Estimate:
    """The default rate, with the interval that the Jeffreys test inverts."""

    def bounds(tail: float) -> tuple[float, float]:
        low, high = betaincinv(defaults + 0.5, rows - defaults + 0.5, [tail, 1 - tail])
        return float(low) if defaults > 0 else 0.0, float(high) if defaults < rows else 1.0

    return Estimate(ratio(defaults, rows), bounds)


def binomial_rate(rows: float, defaults: float) -> Estimate:
    """The default rate, with the interval that the binomial test inverts (Clopper and Pearson): exact on any count."""

    def bounds(tail: float) -> tuple[float, float]:
        low = betaincinv(defaults, rows - defaults + 1, tail) if defaults > 0 else 0.0
        high = betaincinv(defaults + 1, rows - defaults, 1 - tail) if defaults < rows else 1.0
        return float(low), float(high)

    return Estimate(ratio(defaults, rows), bounds)


def defaulted_amount(amount: Floats, outcome: Floats, design: SamplingDesign) -> Estimate:
    """The weighted sum of the amounts that defaulted, with Fay and Feuer's gamma interval, which allows for skew."""
    lent = design.weight * amount
    total, variance = weighted_sum(outcome, lent), design.variance(lent * outcome)
    largest = float(lent.max(initial=0))

    def quantile(mean: float, spread: float, share: float) -> float:
        return float(gammaincinv(mean**2 / spread, share)) * spread / mean if spread else 0.0

    def bounds(tail: float) -> tuple[float, float]:
        return quantile(total, variance, tail), quantile(total + largest, variance + largest**2, 1 - tail)

    return Estimate(total, bounds)


def cycle_p(rows: float, defaults: float, pd: Floats, weight: Floats, correlation: float) -> float:
    """The chance of at least this many defaults under Vasicek's factor, among loans whose long-run PDs differ."""
    if not defaults > 0:
        return 1.0
    band = np.rint((ndtri(pd).clip(_NODES[0], _NODES[-1]) - _NODES[0]) * _PD_BANDS_PER_DEVIATION).astype(np.intp)
    mass, expected = sum_by(band, weight, 0), sum_by(band, weight * pd, 0)
    mass, mean_pd = mass[mass > 0], (expected[mass > 0] / mass[mass > 0]).clip(0, 1)
    rates = (in_cycle(mean_pd, _NODES[:, np.newaxis], correlation) * mass).sum(axis=1) / mass.sum()
    # As for one PD, it is integrated over the rate that so many defaults need, and `states` are those that give it.
    states = np.interp(betaincinv(defaults, rows - defaults + 1, ndtr(_NODES)), rates[::-1], _NODES[::-1])
    return weighted_mean(ndtr(states), _NODE_WEIGHTS)


def binomial_p(rows: float, defaults: float, pd: float, correlation: float = 0.0) -> float:
    """One-sided binomial p-value: the chance of at least this many defaults, under Vasicek's asset `correlation`."""
    return _chance_of_at_least(rows, defaults, correlation)(pd) if defaults > 0 else 1.0


def _chance_of_at_least(rows: float, defaults: float, correlation: float) -> Callable[[float], float]:
    """The chance of at least this many defaults, as a function of the PD."""
    shape = defaults, rows - defaults + 1
    if correlation == 0:
        return lambda pd: float(betainc(*shape, pd))
    # So many default when the year's PD exceeds a beta variable. Integrating over that variable, not over the
    # factor, keeps the integrand smooth however many rows there are.
    needed = ndtri(betaincinv(*shape, ndtr(_NODES)).clip(1e-300, 1 - 1e-16)) * math.sqrt(1 - correlation)
    return lambda pd: weighted_mean(ndtr((ndtri(pd) - needed) / math.sqrt(correlation)), _NODE_WEIGHTS)


def prudent_pds(rows: Floats, defaults: Floats, confidence: float, correlation: float = 0.0) -> Floats:
    """Pluto and Tasche's upper bound for each grade, safest first: it is pooled with all worse grades."""
    from scipy.optimize import brentq

    def bound(pooled_rows: float, pooled_defaults: float) -> float:
        if pooled_defaults >= pooled_rows:
            return 1.0
        chance = _chance_of_at_least(pooled_rows, pooled_defaults + 1, correlation)
        return float(brentq(lambda pd: chance(pd) - confidence, 0, 1))

    return np.array(list(map(bound, np.cumsum(rows[::-1])[::-1], np.cumsum(defaults[::-1])[::-1])))


def hosmer_lemeshow(rows: Floats, defaults: Floats, pd: Floats, *, in_sample: bool) -> tuple[float, int, float]:
    """The Hosmer–Lemeshow statistic over groups of loans, its degrees of freedom and its p-value."""
    misses = (defaults - rows * pd) ** 2
    with np.errstate(divide="ignore"):
        statistic = float((misses[misses > 0] / (rows * pd * (1 - pd))[misses > 0]).sum())
    freedom = max(len(rows) - 2 * in_sample, 0)
    return statistic, freedom, float(chdtrc(freedom, statistic)) if freedom else math.nan


def spiegelhalter_z(pd: Floats, outcome: Floats, design: SamplingDesign) -> float:
    """Spiegelhalter's z: how far the Brier score lies above what correct PDs would give, in standard errors."""
    terms = (outcome - pd) * (1 - 2 * pd)
    if design.simple:
        variance = weighted_sum((1 - 2 * pd) ** 2, pd * (1 - pd))
    else:
        variance = design.variance(design.weight * (terms - weighted_mean(terms, design.weight)))
    return ratio(weighted_sum(terms, design.weight), math.sqrt(variance))


def several_years_z(default_rate: Floats, pd: Floats) -> float:
    """The z of the normal test over several years, which is large when default rates keep exceeding the PDs."""
    gaps = default_rate - pd
    return float(divide(gaps.sum(), math.sqrt(len(gaps)) * gaps.std(ddof=1)))


def intercept_and_slope(pd: Floats, outcome: Floats, design: SamplingDesign) -> tuple[Estimate, Estimate]:
    """Cox's calibration: the shift in log-odds with the slope held at 1, and the slope with the shift free."""
    odds, ones = log_odds(pd), np.ones(len(pd))
    intercept = _last_coefficient(odds, np.array([ones]), outcome, design)
    centred = odds - weighted_mean(odds, design.weight)
    if np.ptp(odds) == 0 or math.isnan(intercept.value):
        return intercept, Estimate(math.nan)
    extra = _last_coefficient(odds + intercept.value, np.array([ones, centred]), outcome, design)
    return intercept, extra.transformed(lambda value: 1 + value)


def _last_coefficient(offset: Floats, terms: Floats, outcome: Floats, design: SamplingDesign) -> Estimate:
    """The last coefficient of a logit on top of `offset`; NaN where the likelihood has no maximum."""
    coefficients, pd, covariance = solve_logit(terms, outcome, design.weight, np.zeros(len(terms)), offset, _MAX_STEP)
    if covariance is None:
        return Estimate(math.nan)
    return normal_estimate(coefficients[-1], standard_errors(covariance, terms, outcome - pd, design)[-1])
