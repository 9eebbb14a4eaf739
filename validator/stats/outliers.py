"""Values that lie far from the rest of a column."""

import numpy as np

from validator.stats.distribution import Distribution

_REACH = 3.0
_FEWEST_VALUES = 10


def extreme_share(found: Distribution) -> float:
    """Infinite values, and those beyond the 1st or 99th percentile by three times the span between the two."""
    far = np.isinf(found.values)
    low, high = found.quantile(0.01), found.quantile(0.99)
    if np.isfinite([low, high]).all() and high > low:
        far |= (found.values < low - _REACH * (high - low)) | (found.values > high + _REACH * (high - low))
    return float(found.shares[far].sum())


def code_like(found: Distribution, least_share: float) -> int | None:
    """The position of a smallest or largest value that many rows share and that lies far from all others."""
    values = found.values
    if len(values) <= _FEWEST_VALUES or not np.isfinite(values).all():
        return None
    for end, neighbour, other_end in ((-1, -2, 1), (0, 1, -2)):
        apart = abs(values[end] - values[neighbour]) > _REACH * abs(values[neighbour] - values[other_end])
        if apart and found.shares[end] >= least_share:
            return end
    return None
