"""Values that lie far from the rest of a column."""

import numpy as np

from validator.stats.distribution import Distribution

_SPANS_AWAY = 3.0
"""A value is an outlier if it lies beyond the bulk of a column by this many times the bulk's own range."""
_FEWEST_VALUES = 10
"""A column needs more distinct values than this to be searched for a sentinel, such as 9999 for "missing"."""
_NINES = np.array([sign * (10.0**digits - 1) for digits in range(3, 13) for sign in (1, -1)])
"""The numbers that are most often written for "missing": 999, -999, 9999 and so on."""


def extreme_share(column: Distribution) -> float:
    """The share of values that are infinite, or beyond the 1st or 99th percentile by three times the span between."""
    far = np.isinf(column.values)
    low, high = column.quantile(0.01), column.quantile(0.99)
    if np.isfinite([low, high]).all() and high > low:
        far |= (column.values < low - _SPANS_AWAY * (high - low)) | (column.values > high + _SPANS_AWAY * (high - low))
    return float(column.shares[far].sum())


def sentinel_position(column: Distribution, least_share: float) -> int | None:
    """The position of a value that many rows share: an end that lies far from all others, or a heap on 9999."""
    values = column.values
    if len(values) <= _FEWEST_VALUES or not np.isfinite(values).all():
        return None
    for end, neighbour, other_end in ((-1, -2, 1), (0, 1, -2)):
        apart = abs(values[end] - values[neighbour]) > _SPANS_AWAY * abs(values[neighbour] - values[other_end])
        if apart and column.shares[end] >= least_share:
            return end
    return _heap_of_nines(column, least_share)


def _heap_of_nines(column: Distribution, least_share: float) -> int | None:
    """The position of a heap on a number like 9999 far out in a tail. Skewed amounts leave no gap before a code."""
    values, shares = column.values, column.shares
    positions = np.searchsorted(values, _NINES).clip(max=len(values) - 1)
    for position in positions[(values[positions] == _NINES) & (shares[positions] >= least_share)]:
        below, above = shares[:position].sum(), shares[position + 1 :].sum()
        is_outermost = (above if values[position] > 0 else below) < shares[position] / 10
        halfway = int(np.searchsorted(values, values[position] / 2))
        # Prices and scores end in nines too, but have many loans just short of them.
        near = shares[halfway:position].sum() if values[position] > 0 else shares[position + 1 : halfway].sum()
        if is_outermost and near < min(shares[position], 0.01 * (below + above)):
            return int(position)
    return None
