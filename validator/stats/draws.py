"""A bootstrapped figure: its estimate, its replicates, and the intervals that they give."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from validator.stats.arrays import Flags, Floats, divide
from validator.stats.estimate import Estimate, normal_estimate, normal_quantile

_THINNEST_TAIL = 0.005
"""The smallest tail probability whose bound is read straight from the replicates' percentiles."""
_ANCHOR_TAIL = 0.025
"""The tail probability of the 95% interval, which is stretched to give the bounds for thinner tails."""
_MOST_UNDEFINED_SHARE = 0.05
"""The greatest share of replicates that may be undefined if there is to be an interval."""


@dataclass(frozen=True, eq=False)
class Draws:
    """A figure on the sample itself and on each bootstrap resample. Arithmetic pairs the replicates by position."""

    estimate: float
    """The figure on the sample itself."""
    replicates: Floats
    """The figure on each bootstrap resample."""

    def map(self, function: Callable[..., Floats], *others: "Draws") -> "Draws":
        """The draws of an elementwise function of this figure, such as a multiple of it, and of any others."""
        estimates, replicates = zip(*((draws.estimate, draws.replicates) for draws in (self, *others)), strict=True)
        return Draws(float(function(*estimates)), function(*replicates))

    def __add__(self, other: "Draws") -> "Draws":
        return self.map(np.add, other)

    def __sub__(self, other: "Draws") -> "Draws":
        return self.map(np.subtract, other)

    def __truediv__(self, other: "Draws") -> "Draws":
        return self.map(divide, other)

    def gain_over(self, other: "Draws") -> "Draws":
        """The paired difference, but exactly 0 where two sums differ by rounding alone, so that neither seems ahead."""
        return self.map(lambda new, old: np.where(np.isclose(new, old, rtol=1e-11, atol=0), 0, new - old), other)

    def with_interval(self) -> Estimate:
        """The estimate with its percentile interval, which is undefined if many replicates are."""
        defined = self.replicates[np.isfinite(self.replicates)]

        def bounds(tail: float) -> tuple[float, float]:
            if len(defined) < (1 - _MOST_UNDEFINED_SHARE) * len(self.replicates):
                return math.nan, math.nan
            if tail >= _THINNEST_TAIL:
                low, high = np.quantile(defined, [tail, 1 - tail])
            else:
                # A far tail would rest on a replicate or two, so the 95% interval is stretched like a normal one.
                inner, middle = np.quantile(defined, [_ANCHOR_TAIL, 1 - _ANCHOR_TAIL]), np.median(defined)
                low, high = middle + (inner - middle) * normal_quantile(tail) / normal_quantile(_ANCHOR_TAIL)
            return float(low), float(high)

        return Estimate(self.estimate, bounds)

    def with_centred_interval(self) -> Estimate:
        """The estimate with a normal interval of the replicates' spread, for when they are biased, as ECE's are."""
        return normal_estimate(self.estimate, float(self.replicates.std(ddof=1)))


def clear_of_zero_jointly(curve: Sequence[Draws], confidence: float) -> Flags:
    """Which points of a curve clear zero by a confidence band that holds for all its points at once."""
    values, replicates = np.array([point.estimate for point in curve]), np.array([point.replicates for point in curve])
    replicates = replicates[:, np.isfinite(replicates).all(axis=0)]
    if replicates.shape[1] < 2:
        return np.zeros(len(curve), bool)
    error = replicates.std(axis=1)
    largest_by_chance = np.nan_to_num(divide(np.abs(replicates.T - values), error)).max(axis=1)
    return np.asarray(np.abs(values) > np.quantile(largest_by_chance, confidence) * error)
