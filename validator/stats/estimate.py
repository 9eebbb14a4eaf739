"""A value with its uncertainty, at whatever confidence a reader or a rating asks for."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from validator.stats.arrays import Flags, Floats, divide

Bounds = Callable[[float], tuple[float, float]]
"""From the probability in each tail to a lower and an upper bound."""

_THINNEST_PERCENTILE = 0.005
_ANCHOR_TAIL = 0.025
_MOST_UNDEFINED_REPLICATES = 0.05


@dataclass(frozen=True)
class Estimate:
    value: float
    bounds: Bounds | None = None
    """None for an exact fact."""

    def between(self, tail: float) -> tuple[float, float]:
        return self.bounds(tail) if self.bounds else (self.value, self.value)

    def transformed(self, monotone: Callable[[float], float]) -> "Estimate":
        def bounds(tail: float) -> tuple[float, float]:
            first, second = map(monotone, self.between(tail))
            return (second, first) if first > second else (first, second)

        return Estimate(monotone(self.value), bounds if self.bounds else None)

    def scaled(self, factor: float) -> "Estimate":
        return self.transformed(lambda value: value * factor)

    def clipped(self, low: float = -math.inf, high: float = math.inf) -> "Estimate":
        return self.transformed(lambda value: float(np.clip(value, low, high)))


def normal_quantile(tail: float) -> float:
    return float(-ndtri(tail))


def normal_estimate(value: float, error: float) -> Estimate:
    value = float(value)
    return Estimate(value, lambda tail: (value - normal_quantile(tail) * error, value + normal_quantile(tail) * error))


def percentile_estimate(draws: Floats) -> Estimate:
    """The percentile bootstrap. `draws[0]` is the estimate and the rest are its replicates."""
    value, replicates = float(draws[0]), draws[1:][np.isfinite(draws[1:])]

    def bounds(tail: float) -> tuple[float, float]:
        if len(replicates) < (1 - _MOST_UNDEFINED_REPLICATES) * (len(draws) - 1):
            return math.nan, math.nan
        if tail >= _THINNEST_PERCENTILE:
            low, high = np.quantile(replicates, [tail, 1 - tail])
        else:
            # A far tail would rest on a replicate or two, so the 95% interval is stretched as a normal one would be.
            inner, middle = np.quantile(replicates, [_ANCHOR_TAIL, 1 - _ANCHOR_TAIL]), np.median(replicates)
            low, high = middle + (inner - middle) * normal_quantile(tail) / normal_quantile(_ANCHOR_TAIL)
        return float(low), float(high)

    return Estimate(value, bounds)


def centred_estimate(draws: Floats) -> Estimate:
    """A normal interval with the replicates' spread, for a statistic whose replicates are biased, such as ECE."""
    return normal_estimate(draws[0], float(np.std(draws[1:], ddof=1)))


def clear_of_zero_jointly(draws: Floats, confidence: float) -> Flags:
    """Where a curve, with a row of draws for each point, clears zero by a band that holds for all points at once."""
    values, replicates = draws[:, 0], draws[:, 1:][:, np.isfinite(draws[:, 1:]).all(axis=0)]
    if replicates.shape[1] < 2:
        return np.zeros(len(draws), bool)
    error = replicates.std(axis=1)
    largest_by_chance = np.nan_to_num(divide(np.abs(replicates.T - values), error)).max(axis=1)
    return np.asarray(np.abs(values) > np.quantile(largest_by_chance, confidence) * error)
