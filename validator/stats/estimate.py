"""A value with its uncertainty, at whatever confidence a reader or a rating asks for."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

Bounds = Callable[[float], tuple[float, float]]
"""A function from the probability in each tail to the lower and upper ends of a confidence interval."""


@dataclass(frozen=True)
class Estimate:
    """A value with a way to get its confidence interval."""

    value: float
    bounds: Bounds | None = None
    """The function from a tail probability to the interval's ends; None for an exact fact."""

    def between(self, tail: float) -> tuple[float, float]:
        """The interval that leaves the probability `tail` beyond each end."""
        return self.bounds(tail) if self.bounds else (self.value, self.value)

    def transformed(self, monotone: Callable[[float], float]) -> "Estimate":
        """The estimate of a monotone function of this value."""

        def bounds(tail: float) -> tuple[float, float]:
            first, second = map(monotone, self.between(tail))
            return (second, first) if first > second else (first, second)

        return Estimate(monotone(self.value), bounds if self.bounds else None)

    def scaled(self, factor: float) -> "Estimate":
        """The value and its interval, multiplied by a factor."""
        return self.transformed(lambda value: value * factor)

    def clipped(self, low: float = -math.inf, high: float = math.inf) -> "Estimate":
        """The value and its interval, held between `low` and `high`."""
        return self.transformed(lambda value: float(np.clip(value, low, high)))


def normal_quantile(tail: float) -> float:
    """The standard normal value that is exceeded with the probability `tail`: 1.96 for 0.025."""
    return float(-ndtri(tail))


def normal_estimate(value: float, error: float) -> Estimate:
    """A value with the normal interval of its standard error."""
    value = float(value)
    return Estimate(value, lambda tail: (value - normal_quantile(tail) * error, value + normal_quantile(tail) * error))


def with_further_error(estimate: Estimate, moves: Sequence[float]) -> Estimate:
    """The estimate with another, independent error joined to its interval, given that error's own 95% ends."""

    def bounds(tail: float) -> tuple[float, float]:
        (low, high), value, scale = (
            estimate.between(tail),
            estimate.value,
            normal_quantile(tail) / normal_quantile(0.025),
        )
        return value - math.hypot(value - low, min(0, *moves) * scale), value + math.hypot(
            high - value, max(0, *moves) * scale
        )

    return Estimate(estimate.value, bounds) if any(moves) else estimate
