"""A numeric column's distribution: its quantiles and its bins."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from validator.stats.arrays import Floats, Ints

_MOST_EDGES_TO_COMPARE = 48
"""The most bin edges for which comparing a value with each is used in place of a binary search."""
_CHUNK_ROWS = 1 << 16
"""How many values are binned at a time, so that they stay in the processor's cache."""


@dataclass(frozen=True)
class Distribution:
    """The empirical distribution of a numeric column."""

    values: Floats
    """The distinct values, rising."""
    below: Floats
    """The share strictly below each value, and then 1."""

    @classmethod
    def of(cls, values: Floats, weight: Floats | None = None) -> "Distribution":
        """The distribution of these values, without the missing ones."""
        if weight is None:
            ranked = np.sort(values)
            ranked = ranked[: np.searchsorted(ranked, np.nan)]
        else:
            # Gaps would force argsort off its fast path.
            rows = np.flatnonzero(~np.isnan(values))
            rows = rows[np.argsort(values[rows])]
            ranked, weight = values[rows], weight[rows]
        if not len(ranked):
            return cls(ranked, np.ones(1))
        is_new = np.ones(len(ranked) + 1, bool)
        np.not_equal(ranked[1:], ranked[:-1], out=is_new[1:-1])
        starts = np.flatnonzero(is_new)
        below = starts if weight is None else np.r_[0, np.cumsum(weight)][starts]
        return cls(ranked[starts[:-1]], below / below[-1])

    @cached_property
    def shares(self) -> Floats:
        """The share of the weight at each value."""
        return np.diff(self.below)

    def quantile(self, share: float) -> float:
        position = np.searchsorted(self.below[1:-1], share)
        return float(self.values[position]) if len(self.values) else math.nan

    def cuts(self, parts: int) -> Ints:
        """Where in `values` each of the equal parts but the first begins. Ties are never split."""
        starts = np.unique(np.searchsorted(self.below, np.arange(1, parts) / parts - 1e-12))
        return starts[starts < len(self.values)]

    def point_masses(self, parts: int) -> Ints:
        """The positions of the values that are common enough to fill one of the equal parts by themselves."""
        return np.flatnonzero(self.shares >= 1 / parts - 1e-12)


def bin_index(values: Floats, edges: Floats) -> Ints:
    """Each value's bin, as [low, high) with infinite outer edges. The caller sets gaps apart."""
    if len(edges) > _MOST_EDGES_TO_COMPARE:
        return np.searchsorted(edges, values, side="right")
    # For few edges, comparing is several times faster than a binary search, if the values stay in the cache.
    bin_of = np.empty(len(values), np.intp)
    for start in range(0, len(values), _CHUNK_ROWS):
        reached = values[start : start + _CHUNK_ROWS] >= edges[:, np.newaxis]
        bin_of[start : start + _CHUNK_ROWS] = reached.view(np.uint8).sum(axis=0, dtype=np.uint8)
    return bin_of


def roundest_between(above: float, up_to: float) -> float:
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
