"""How cleanly a score parts the defaults from the good loans, where that is too clean to be true."""

import math

import numpy as np
from scipy.special import ndtr, ndtri

from validator.stats.arrays import Floats, ratio
from validator.stats.design import SamplingDesign
from validator.stats.estimate import Estimate, normal_estimate

_HIGHEST_RATE_BELOW = 2 / 3
"""The highest default rate of the next riskiest loans at which a run of defaults ends in a cliff, and not a slope."""


def high_gini(gini: float, outcome: Floats, design: SamplingDesign) -> Estimate:
    """A Gini with an interval that holds near 1 and on few defaults, where DeLong's shrinks to nothing.

    On the normal scale, an AUC of up to about 0.96 has a variance of at most 1 / defaults + 1 / good loans.
    """
    classes = (design.weight * outcome, design.weight * (1 - outcome))
    fewer, more = sorted(ratio(weight.sum() ** 2, design.variance(weight)) for weight in classes)
    # A perfect split shows no more than that hardly any pair is out of order.
    finest = 1 / (more * math.sqrt(fewer) + 1)
    probit = normal_estimate(ndtri(np.clip((1 + gini) / 2, finest, 1 - finest)), math.sqrt(1 / fewer + 1 / more))

    def bounds(tail: float) -> tuple[float, float]:
        low, high = (float(2 * ndtr(end) - 1) for end in probit.between(tail))
        return min(low, gini), max(high, gini)

    return Estimate(gini, bounds)


def defaults_above_cliff(good: Floats, bad: Floats, certain_rate: float, chance: float, units: int) -> float:
    """The share of the defaults in a run at the risky end of a score, if the loans below it default far less.

    Args:
        good: The weight of the good loans at each distinct score, safest first.
        bad: That of the defaults.
        certain_rate: The default rate that the run keeps to its end.
        chance: A run counts only if the loans below it would give one so long less often than this.
        units: How many independent draws the loans amount to.
    """
    defaults, loans = np.cumsum(bad[::-1]), np.cumsum((good + bad)[::-1])
    end = int(np.argmax(defaults - certain_rate * loans))
    if defaults[end] < certain_rate * loans[end] or end == len(loans) - 1:
        return 0.0
    below = min(int(np.searchsorted(loans, 2 * loans[end])), len(loans) - 1)
    rate_below = (defaults[below] - defaults[end] + 0.5) / (loans[below] - loans[end] + 1)
    log_chance = loans[end] * units / loans[-1] * math.log(rate_below)
    is_cliff = rate_below < _HIGHEST_RATE_BELOW and log_chance < math.log(chance)
    return float(defaults[end] / defaults[-1]) if is_cliff else 0.0
