"""Array types, and division that leaves the undefined undefined."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

_MOST_ROWS_FOR_CUMSUM = 500
"""The most rows for which `running_sums` leaves the work to NumPy's own `cumsum`."""
SINGLE_PRECISION = 1e-7
"""The relative error by which a value stored in single precision may miss a limit that it should equal."""


def divide(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """Elementwise division, with NaN where the denominator is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.equal(bottom, 0), np.nan, np.true_divide(top, bottom))


def ratio(top: float, bottom: float) -> float:
    """The ratio of two numbers, or NaN if the denominator is 0."""
    return float(top) / float(bottom) if bottom else math.nan


def weighted_mean(values: Floats | Flags, weight: Floats) -> float:
    """The weighted mean, or NaN if there is no weight."""
    return ratio(weighted_sum(values, weight), weight.sum())


def weighted_sum(values: Floats | Flags, weight: Floats) -> float:
    """The weighted sum, which is the same to the last bit on any number of threads."""
    # Not a dot product: BLAS adds in an order that depends on its number of threads.
    return float((values * weight).sum())


def running_sums(values: Floats) -> Floats:
    """Cumulative sums down the rows. NumPy's walk one column at a time, which takes three times as long."""
    if values.ndim == 1 or len(values) <= _MOST_ROWS_FOR_CUMSUM:
        return np.cumsum(values, axis=0, dtype=np.float64)
    sums = np.empty_like(values)
    sums[0], sums[1::2] = values[0], running_sums(values[:-1:2] + values[1::2])
    np.add(sums[1:-1:2], values[2::2], out=sums[2::2])
    return sums


def sum_by(group: Ints, values: Floats | Flags | None, groups: int) -> Floats:
    """The sum of the values in each group, or with None the number of rows in each."""
    return np.bincount(group, values, minlength=groups).astype(np.float64, copy=False)


def sum_columns_by(group: Ints, values: Floats, groups: int) -> Floats:
    """For each row, the sum of its values in each group of columns."""
    sums = np.zeros((groups, len(values)))
    np.add.at(sums, group, values.T)
    return np.ascontiguousarray(sums.T)
