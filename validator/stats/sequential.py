"""Intervals that stay valid however often a running test is looked at.

They are Robbins's normal mixture, in the form of Waudby-Smith and others (2024), "Time-uniform central limit theory and
asymptotic confidence sequences".
"""

import math

from scipy.special import ndtr

from validator.stats.estimate import Estimate

_NARROWEST_AT = 5000
"""The size at which the 95% interval is narrowest. It is fixed, as tuning it to a look would void the guarantee."""
_BEST_TUNING = 8.2
"""The size times the mixture's variance at which the 95% interval is narrowest."""


def always_valid_quantile(tail: float, size: float) -> float:
    """The standard errors beyond which an estimate ever strays, at any look, with the probability `tail` each way."""
    tuning = _BEST_TUNING * max(size, 1) / _NARROWEST_AT
    return math.sqrt((1 + 1 / tuning) * math.log((1 + tuning) / (2 * tail) ** 2))


def always_valid(estimate: Estimate, size: float) -> Estimate:
    """The estimate with an interval that holds at every look at once, given the one for a single look at this size."""

    def bounds(tail: float) -> tuple[float, float]:
        return estimate.between(max(float(ndtr(-always_valid_quantile(tail, size))), 1e-300))

    return Estimate(estimate.value, bounds)
