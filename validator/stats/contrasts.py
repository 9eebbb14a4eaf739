"""Estimates with linearised intervals, which cost one pass however many groups there are, and their contrasts."""

import math

import numpy as np

from validator.stats.arrays import Floats, Ints, divide, ratio, sum_by
from validator.stats.design import SamplingDesign
from validator.stats.estimate import Estimate, normal_estimate
from validator.stats.ranking import Ranking, auc_influence

UNDEFINED = Estimate(math.nan)


def delong_auc(ranking: Ranking, outcome: Floats, design: SamplingDesign) -> tuple[float, float]:
    """The AUC and its standard error."""
    auc, influence = auc_influence(ranking, outcome, design)
    return auc, math.sqrt(design.variance(influence))


def delong_gini(ranking: Ranking, outcome: Floats, design: SamplingDesign) -> Estimate:
    auc, error = delong_auc(ranking, outcome, design)
    return normal_estimate(2 * auc - 1, 2 * error).clipped(-1, 1)


def gini_gain(new: Ranking, old: Ranking, outcome: Floats, design: SamplingDesign) -> Estimate:
    """The first Gini less the second, on the same rows."""
    (auc_new, pull_new), (auc_old, pull_old) = (auc_influence(one, outcome, design) for one in (new, old))
    return normal_estimate(2 * (auc_new - auc_old), 2 * math.sqrt(design.variance(pull_new - pull_old)))


def group_totals(values: Floats, weight: Floats, design: SamplingDesign, group: Ints, groups: int) -> list[Estimate]:
    """Each group's weighted total, for a group of the same size."""
    totals = sum_by(group, weight * values, groups)
    means = divide(totals, sum_by(group, weight, groups))
    return list(
        map(normal_estimate, totals, np.sqrt(design.variances(weight * (values - means[group]), group, groups)))
    )


def relative_excess(rate: float, expected: float) -> float:
    """Defaults where none was expected are a large excess, not an undefined one."""
    return (rate - expected) / max(expected, 1e-6)


def independent_difference(first: Estimate, second: Estimate) -> Estimate:
    """Of two independent estimates, with Newcombe's interval from their own."""
    value = first.value - second.value

    def bounds(tail: float) -> tuple[float, float]:
        (low_1, high_1), (low_2, high_2) = first.between(tail), second.between(tail)
        down = math.hypot(first.value - low_1, high_2 - second.value)
        return value - down, value + math.hypot(high_1 - first.value, second.value - low_2)

    return Estimate(value, bounds)


def ratio_of_rates(first: Estimate, second: Estimate) -> Estimate:
    """Of two independent rates: `independent_difference` on the scale of logarithms."""
    if not (second.value > 0 and first.value >= 0):
        return UNDEFINED
    if first.value == 0:
        return Estimate(0.0, lambda tail: (0.0, ratio(first.between(tail)[1], second.between(tail)[0])))
    logs = (one.clipped(low=1e-100).transformed(math.log) for one in (first, second))
    return independent_difference(*logs).transformed(math.exp)
