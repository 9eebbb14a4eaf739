"""How cleanly a score parts the defaults from the good loans, where that is too clean to be true."""

import math
from functools import partial

import numpy as np
from scipy.special import betainc, ndtr, ndtri

from validator.stats.arrays import Floats, ratio
from validator.stats.design import SamplingDesign
from validator.stats.estimate import Estimate, normal_estimate
from validator.stats.ranking import gini

_CLIFF = 5
"""A run ends in a cliff, and not a slope, if the loans below it are good so many times as often as it may be."""
_ALWAYS_A_CLIFF = 0.5
"""The share of good loans below a run from which it ends in a cliff, however low a policy sets the certain rate."""
_HIGHEST_SMOOTH_RATE = 0.9
"""The highest default rate that a smooth score of the same Gini may have in the run, for the run to stand out."""
_SMOOTH_CHANCE = 1e-4
"""A run stands out only if such a smooth score would give it less often than this."""


def high_gini(value: float, outcome: Floats, design: SamplingDesign) -> Estimate:
    """A Gini with an interval that holds near 1 and on few defaults, where DeLong's shrinks to nothing.

    On the normal scale, an AUC of up to about 0.96 has a variance of at most 1 / defaults + 1 / good loans.
    """
    classes = (design.weight * outcome, design.weight * (1 - outcome))
    fewer, more = sorted(ratio(weight.sum() ** 2, design.variance(weight)) for weight in classes)
    # A perfect split shows no more than that hardly any pair is out of order.
    finest = 1 / (more * math.sqrt(fewer) + 1)
    probit = normal_estimate(ndtri(np.clip((1 + value) / 2, finest, 1 - finest)), math.sqrt(1 / fewer + 1 / more))

    def bounds(tail: float) -> tuple[float, float]:
        low, high = (float(2 * ndtr(end) - 1) for end in probit.between(tail))
        return min(low, value), max(high, value)

    return Estimate(value, bounds)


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
    defaulted, repaid = np.array([defaults[end], loans[end] - defaults[end]]) * units / loans[-1]
    # The binomial chance, at a given default rate, of a run with so few good loans in it.
    chance_at = partial(betainc, defaulted, repaid + 1)
    is_cliff = 1 - rate_below > min(_CLIFF * (1 - certain_rate), _ALWAYS_A_CLIFF)
    if not (is_cliff and chance_at(rate_below) < chance):
        return 0.0
    share = float(defaults[end] / defaults[-1])
    smooth_rate = _smooth_default_rate(good, bad, share)
    return share if smooth_rate < _HIGHEST_SMOOTH_RATE and chance_at(smooth_rate) < _SMOOTH_CHANCE else 0.0


def _smooth_default_rate(good: Floats, bad: Floats, share: float) -> float:
    """The default rate of the riskiest loans that hold this share of the defaults, if both classes were normal."""
    if share >= 1:
        return 1.0
    distance = math.sqrt(2) * ndtri((1 + gini(good, bad)) / 2)
    defaults = share * bad.sum()
    return float(defaults / (defaults + good.sum() * ndtr(ndtri(share) - distance)))
