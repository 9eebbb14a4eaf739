"""Rates by group, with Wilson intervals on the effective size."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from validator.stats.arrays import Flags, Floats, Ints, divide, sum_by
from validator.stats.design import SamplingDesign
from validator.stats.estimate import Estimate, normal_estimate, normal_quantile


@dataclass(frozen=True)
class GroupRates:
    """For each group: how often an event, usually default, occurs."""

    rows: Floats
    """The number of rows in each group, unweighted."""
    events: Floats
    """The number of events, unweighted like `rows`."""
    weight: Floats
    """The sum of the sampling weights in each group."""
    event_weight: Floats
    """The sum of the sampling weights of each group's events."""
    effective: Floats
    """Each group's effective size: that of a simple random sample that would be as precise."""

    @cached_property
    def rate(self) -> Floats:
        return divide(self.event_weight, self.weight)

    @property
    def variance(self) -> Floats:
        """The sampling variance of each group's rate."""
        return divide(self.rate * (1 - self.rate), self.effective)

    def estimate(self, group: int = 0) -> Estimate:
        """A group's rate with its Wilson interval."""
        return wilson(float(self.rate[group]), float(self.effective[group]))

    def difference(self, first: int, second: int) -> Estimate:
        """The first group's rate less the second's, with the pooled error of the two-proportion test."""
        return normal_estimate(self.rate[first] - self.rate[second], self._pooled_error(first, second))

    def p_value(self, first: int, second: int) -> float:
        """Two-sided p-value that two groups have the same rate."""
        gap, error = abs(self.rate[first] - self.rate[second]), self._pooled_error(first, second)
        return 1.0 if gap == 0 else float(2 * ndtr(-divide(gap, error)))

    def _pooled_error(self, first: int, second: int) -> float:
        """The standard error of the gap between two groups' rates, if their true rates are equal."""
        sizes, rates = self.effective[[first, second]], self.rate[[first, second]]
        pooled = divide((sizes * rates).sum(), sizes.sum())
        return float(np.sqrt(pooled * (1 - pooled) * divide(1, sizes).sum()))


def group_rates(
    event: Floats | Flags, design: SamplingDesign, group: Ints | None = None, groups: int = 1
) -> GroupRates:
    """The rate of an event in each group, or in all rows if no groups are given."""
    group = np.zeros(len(event), np.intp) if group is None else group.astype(np.intp, copy=False)
    rows, events = sum_by(group, None, groups), sum_by(group, event, groups)
    if design.simple:
        return GroupRates(rows, events, rows, events, rows)
    weight, event_weight = sum_by(group, design.weight, groups), sum_by(group, design.weight * event, groups)
    rate = divide(event_weight, weight)
    spread = design.variances(design.weight * (event - rate[group]), group, groups)
    effective = divide(rate * (1 - rate) * weight**2, spread)
    # With one class or one borrower there is no spread to go by; the weights' own inequality stands in.
    degenerate = ~(spread > 1e-12) | (events == 0) | (events == rows)
    if (degenerate & (rows > 0)).any():
        effective = np.where(degenerate, divide(weight**2, design.variances(design.weight, group, groups)), effective)
    return GroupRates(rows, events, weight, event_weight, np.nan_to_num(effective))


def part_rate(event: Floats, design: SamplingDesign, share: Floats) -> Estimate:
    """The rate among rows that each belong to a set by some share, as under pro-rata ties."""
    inside = share > 0
    borrower = None if design.borrower is None else design.borrower[inside]
    return group_rates(
        event[inside], SamplingDesign.of(int(inside.sum()), (design.weight * share)[inside], borrower)
    ).estimate()


def wilson(rate: float, size: float) -> Estimate:
    """A rate with Wilson's score interval for a sample of this size."""

    def bounds(tail: float) -> tuple[float, float]:
        if not size > 0:
            return math.nan, math.nan
        shrinkage = normal_quantile(tail) ** 2 / size
        middle, reach = rate + shrinkage / 2, math.sqrt(max(0.0, shrinkage * rate * (1 - rate)) + shrinkage**2 / 4)
        return max(0.0, (middle - reach) / (1 + shrinkage)), min(1.0, (middle + reach) / (1 + shrinkage))

    return Estimate(rate, bounds)
