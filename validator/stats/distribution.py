"""A numeric column's distribution: its quantiles, its bins and its distance from another."""

import math
from dataclasses import dataclass

import numpy as np

from validator.stats.arrays import Floats, Ints

_MOST_EDGES_TO_COMPARE = 48
_STEPS_BETWEEN_MARKS = 16


@dataclass(frozen=True)
class Distribution:
    values: Floats
    """Distinct and rising."""
    below: Floats
    """The share strictly below each value, and then 1."""

    @classmethod
    def of(cls, values: Floats, weight: Floats | None = None) -> "Distribution":
        if not len(values):
            return cls(values, np.ones(1))
        order = None if weight is None else np.argsort(values)
        ranked = np.sort(values) if order is None else values[order]
        starts = np.flatnonzero(np.r_[True, ranked[1:] != ranked[:-1], True])
        below = starts if weight is None else np.r_[0, np.cumsum(weight[order])][starts]
        return cls(ranked[starts[:-1]], below / below[-1])

    @property
    def shares(self) -> Floats:
        return np.diff(self.below)

    def quantile(self, share: float) -> float:
        position = np.searchsorted(self.below[1:-1], share)
        return float(self.values[position]) if len(self.values) else math.nan

    def cuts(self, parts: int) -> Ints:
        """Where in `values` each of the equal parts but the first begins. Ties are never split."""
        starts = np.unique(np.searchsorted(self.below, np.arange(1, parts) / parts - 1e-12))
        return starts[starts < len(self.values)]

    def point_masses(self, parts: int) -> Ints:
        """The values that fill a part by themselves."""
        return np.flatnonzero(self.shares >= 1 / parts - 1e-12)


def two_sample_ks(first: Distribution, second: Distribution) -> float:
    if not (len(first.values) and len(second.values)):
        return math.nan
    # The gap is widest just before or just after a step of either one, so the shorter one's steps are enough.
    short, long = sorted((first, second), key=lambda one: len(one.values))

    def gaps(steps: Ints) -> tuple[Floats, Floats]:
        """How far the longer one is ahead just before each of these steps, and behind just after."""
        values = short.values[steps]
        before = np.searchsorted(long.values, values)
        after = before + (long.values[np.minimum(before, len(long.values) - 1)] == values)
        return long.below[before] - short.below[steps], short.below[steps + 1] - long.below[after]

    # Between two marks the gap can grow by no more than the share between them, which rules out most stretches.
    last = len(short.values) - 1
    marks = np.append(np.arange(0, last, _STEPS_BETWEEN_MARKS), last)
    ahead, behind = gaps(marks)
    widest = max(ahead.max(), behind.max())
    promising = marks[:-1][np.maximum(ahead[1:], behind[:-1]) + np.diff(short.below[marks]) > widest]
    ahead, behind = gaps(np.minimum(np.add.outer(promising, np.arange(1, _STEPS_BETWEEN_MARKS)).ravel(), last))
    return float(max(ahead.max(initial=widest), behind.max(initial=widest)))


def assign(values: Floats, edges: Floats) -> Ints:
    """Each value's bin, as [low, high) with infinite outer edges. The caller sets gaps apart."""
    if len(edges) > _MOST_EDGES_TO_COMPARE:
        return np.searchsorted(edges, values, side="right")
    # For few edges, comparing is several times faster than a binary search.
    bin_of = np.zeros(len(values), np.int8)
    for edge in edges:
        bin_of += (values >= edge).view(np.int8)
    return bin_of.astype(np.intp)


def roundest(above: float, up_to: float) -> float:
    """The number with the fewest digits in (above, up_to]."""
    if above < 0 <= up_to:
        return 0.0
    if -math.inf < above < up_to < math.inf:
        coarsest = -math.floor(math.log10(max(abs(above), abs(up_to))))
        for decimals in range(coarsest, coarsest + 16):
            for candidate in (round(above / 2 + up_to / 2, decimals), round(up_to, decimals)):
                if above < candidate <= up_to:
                    return candidate
    return up_to
