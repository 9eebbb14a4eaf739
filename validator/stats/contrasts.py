"""Estimates with linearised intervals, which cost one pass however many groups there are, and their contrasts."""

import math

import numpy as np
from scipy.special import betainc

from validator.stats.arrays import Floats, Ints, divide, ratio, sum_by
from validator.stats.design import SamplingDesign
from validator.stats.estimate import Estimate, normal_estimate
from validator.stats.ranking import Ranking, auc_difference, auc_influence

UNDEFINED = Estimate(math.nan)
"""The estimate of a figure that cannot be computed: NaN, with no interval."""


def delong_auc(ranking: Ranking, outcome: Floats, design: SamplingDesign) -> tuple[float, float]:
    """The AUC and DeLong's standard error of it."""
    auc, influence = auc_influence(ranking, outcome, design)
    return auc, math.sqrt(design.variance(influence))


def delong_gini(ranking: Ranking, outcome: Floats, design: SamplingDesign) -> Estimate:
    """The Gini with DeLong's interval."""
    auc, error = delong_auc(ranking, outcome, design)
    return normal_estimate(2 * auc - 1, 2 * error).clipped(-1, 1)


def gini_gain(new: Ranking, old: Ranking, outcome: Floats, design: SamplingDesign) -> Estimate:
    """The Gini of `new` less that of `old`, on the same rows, with DeLong's interval."""
    gap, error = auc_difference(new, old, outcome, design)
    return normal_estimate(2 * gap, 2 * error)


def group_totals(values: Floats, weight: Floats, design: SamplingDesign, group: Ints, groups: int) -> list[Estimate]:
    """Each group's weighted total, with a normal interval that takes the group's size as fixed."""
    totals = sum_by(group, weight * values, groups)
    means = divide(totals, sum_by(group, weight, groups))
    errors = np.sqrt(design.variances(weight * (values - means[group]), group, groups))
    return list(map(normal_estimate, totals, errors))


def relative_excess(rate: float, expected: float) -> float:
    """How far a rate exceeds the expected one, as a share of that. Where 0 was expected it is large, not undefined."""
    return (rate - expected) / max(expected, 1e-6)


def independent_difference(first: Estimate, second: Estimate) -> Estimate:
    """The difference of two independent estimates, with Newcombe's interval from their own."""
    value = first.value - second.value

    def bounds(tail: float) -> tuple[float, float]:
        (low_1, high_1), (low_2, high_2) = first.between(tail), second.between(tail)
        down = math.hypot(first.value - low_1, high_2 - second.value)
        return value - down, value + math.hypot(high_1 - first.value, second.value - low_2)

    return Estimate(value, bounds)


def excess_p(rates: Floats, sizes: Floats) -> float:
    """The exact p-value that the first of two groups has the higher rate, from its share of the events in both."""
    first, second = rates * sizes
    return float(betainc(first, second + 1, sizes[0] / sizes.sum())) if first > 0 else 1.0


def ratio_of_rates(first: Estimate, second: Estimate) -> Estimate:
    """The ratio of two independent rates, with Newcombe's interval on the scale of logarithms."""
    if not (second.value > 0 and first.value >= 0):
        return UNDEFINED
    if first.value == 0:
        return Estimate(0.0, lambda tail: (0.0, ratio(first.between(tail)[1], second.between(tail)[0])))
    logs = (rate.clipped(low=1e-100).transformed(math.log) for rate in (first, second))
    return independent_difference(*logs).transformed(math.exp)
