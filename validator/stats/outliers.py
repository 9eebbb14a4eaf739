"""Values that lie far from the rest of a column."""

import numpy as np

from validator.stats.distribution import Distribution

_SPANS_AWAY = 3.0
"""A value is an outlier if it lies beyond the bulk of a column by this many times the bulk's own range."""
_FEWEST_VALUES = 10
"""A column needs more distinct values than this to be searched for a sentinel, such as 9999 for "missing"."""


def extreme_share(column: Distribution) -> float:
    """The share of values that are infinite, or beyond the 1st or 99th percentile by three times the span between."""
    far = np.isinf(column.values)
    low, high = column.quantile(0.01), column.quantile(0.99)
    if np.isfinite([low, high]).all() and high > low:
        far |= (column.values < low - _SPANS_AWAY * (high - low)) | (column.values > high + _SPANS_AWAY * (high - low))
    return float(column.shares[far].sum())


def sentinel_position(column: Distribution, least_share: float) -> int | None:
    """The position of a smallest or largest value that many rows share and that lies far from all others."""
    values = column.values
    if len(values) <= _FEWEST_VALUES or not np.isfinite(values).all():
        return None
    for end, neighbour, other_end in ((-1, -2, 1), (0, 1, -2)):
        apart = abs(values[end] - values[neighbour]) > _SPANS_AWAY * abs(values[neighbour] - values[other_end])
        if apart and column.shares[end] >= least_share:
            return end
    return None
