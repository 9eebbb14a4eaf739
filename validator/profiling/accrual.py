"""Counts that dwindle over the youngest cohorts, as one does that builds up after the decision."""

from dataclasses import dataclass

import numpy as np

from validator.binning.bins import is_ordinary
from validator.portfolio import Calendar, Column, NumericColumn
from validator.stats.arrays import divide, sum_by
from validator.stats.estimate import Estimate, normal_estimate

_PROBE_ROWS = 1000
"""About how many rows are looked at to tell a count from an amount."""
_LARGEST_MEAN = 20
"""The largest mean of a count of events. Whole numbers above it are amounts, days or scores."""
_FEWEST_PERIODS = 3
"""The fewest periods in which a count must be level, and the fewest in which it must then be partway down."""
_LEVEL = 0.15
"""How far, as a share of its level, a count may stray and still be at that level or at zero."""
_STEADY = -0.9
"""The correlation with time at which a fall is steady."""


@dataclass(frozen=True)
class Dwindling:
    """A steady fall in a count's mean that lasts to the end of the data."""

    period: str
    """The last period in which the count was at its level."""
    fall: Estimate
    """The share of that level which is gone in the last two periods."""


def dwindling(column: Column, calendar: Calendar | None) -> Dwindling | None:
    """The fall of a count that was level, and then sank cohort by cohort. None for any other column."""
    if not (calendar and len(calendar.labels) > 2 * _FEWEST_PERIODS and isinstance(column, NumericColumn)):
        return None
    if not _is_count(column):
        return None
    ordinary = is_ordinary(column) & np.isfinite(column.values)
    values, period = column.values[ordinary], calendar.codes[ordinary]
    rows, totals = (sum_by(period, part, len(calendar.labels)) for part in (None, values))
    means = divide(totals, rows)
    level = np.median(means[: max(len(means) // 3, _FEWEST_PERIODS)])
    if not (rows.all() and level > 0):
        return None
    shares = means / level
    start = int(np.flatnonzero(shares > 1 - _LEVEL)[-1])
    before, after = shares[: start + 1], shares[start:]
    if len(before) < _FEWEST_PERIODS or np.count_nonzero(after[1:] > _LEVEL) < _FEWEST_PERIODS:
        return None
    early, late = (part.mean() for part in np.array_split(before, 2))
    if abs(early - late) > _LEVEL or np.corrcoef(np.arange(len(after)), after)[0, 1] > _STEADY:
        return None
    error = values[period <= start].std() / level / np.sqrt(rows[-2:].sum())
    return Dwindling(calendar.labels[start], normal_estimate(1 - totals[-2:].sum() / rows[-2:].sum() / level, error))


def _is_count(column: NumericColumn) -> bool:
    """Whether the column seems to count events: small whole numbers from zero up."""
    probe = column.take(slice(None, None, len(column.values) // _PROBE_ROWS + 1))
    values = probe.values[is_ordinary(probe)]
    return bool(
        len(values) and values.min() == 0 and values.mean() < _LARGEST_MEAN and (values == values.round()).all()
    )
