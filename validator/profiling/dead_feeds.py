"""Features that hold one value for everyone in the latest period, though they varied before."""

import math
from dataclasses import dataclass

import numpy as np

from validator.performance.latest import latest_period, period_range
from validator.portfolio import CategoricalColumn, Column, Portfolio
from validator.stats.arrays import Flags, Floats, Ints, sum_by
from validator.study import Study, shared

_BY_CHANCE = 1e-6
"""The most likely that a run of one value may be by chance, for it to be put down to the feed."""
_PERIODS_BEFORE = 12
"""How many periods before the run show how the feature usually varies."""
_NEARLY_ALL = 0.9
"""The share of the loans that must usually hold other values, for a period that has barely begun to be evidence."""
_FEWEST_ON_SHARED_DAYS = 20
"""The fewest loans that must share their day with another, to show that a feature goes by the date alone."""


@dataclass(frozen=True)
class DeadFeed:
    """A run of one value, or of gaps, that lasts to the end of the data."""

    since: int
    """The calendar's code for the first period that lies wholly in the run."""
    is_missing: bool


@shared
def last_rows(study: Study) -> Ints:
    """The rows of the last period; none unless there are earlier ones."""
    calendar = study.portfolio.calendar
    if not (calendar and latest_period(study)):
        return np.empty(0, np.intp)
    return np.flatnonzero(calendar.codes == len(calendar.labels) - 1)


def dead_feed(study: Study, column: Column, last: Ints) -> DeadFeed | None:
    """The column's dead run, if it has one. Most columns are cleared on the `last` rows alone."""
    values = column.codes if isinstance(column, CategoricalColumn) else column.values
    if not len(last) or _differ(values[last], value := values[last[:1]]).any():
        return None
    if isinstance(column, CategoricalColumn) and value[0] == column.rare:
        return None
    calendar, latest, other = study.portfolio.calendar, latest_period(study), _differ(values, value)
    assert calendar
    assert latest
    if not other.any():
        return None
    since = int(calendar.codes[other].max()) + 1
    before = np.flatnonzero((calendar.codes < since) & (calendar.codes >= since - _PERIODS_BEFORE))
    usual = _usual_share(values[before], other[before], calendar.codes[before])
    # A few days' loans may all come from one channel or one batch.
    if not usual or (usual < _NEARLY_ALL and since > period_range(latest)[0]):
        return None
    earlier, later = _borrowers(study.portfolio, before), _borrowers(study.portfolio, calendar.codes >= since)
    # The chance that all the other values fell among the earlier loans.
    log_chance = usual * earlier * math.log(earlier / (earlier + later))
    if log_chance > math.log(_BY_CHANCE) or _goes_by_date(values[before], calendar.moment[before]):
        return None
    is_missing = value[0] == column.missing if isinstance(column, CategoricalColumn) else np.isnan(value[0])
    return DeadFeed(since, bool(is_missing))


def _differ(values: Floats | Ints, others: Floats | Ints) -> Flags:
    """Which values differ from the others, where one gap is like another."""
    differ: Flags = values != others
    return differ & ~(np.isnan(values) & gaps) if (gaps := np.isnan(others)).any() else differ


def _differ_in_group(values: Floats | Ints, group: Ints) -> Flags:
    """Which values differ from a chosen one of their own group."""
    chosen = np.zeros(group.max() + 1, values.dtype)
    chosen[group] = values
    return _differ(values, chosen[group])


def _usual_share(values: Floats | Ints, other: Flags, period: Ints) -> float:
    """The share of other values in a quiet period: the lower quartile, with 0 for a period in which nothing varies."""
    period = period - period.min()
    varies = sum_by(period, _differ_in_group(values, period), 0) > 0
    return float(np.quantile(varies * sum_by(period, other, 0) / sum_by(period, None, 0), 0.25))


def _goes_by_date(values: Floats | Ints, moment: Ints) -> bool:
    """Whether loans of the same day always share their value, as they do a market rate."""
    day = moment - moment.min()
    sharing = len(day) - np.count_nonzero(np.bincount(day))
    return bool(sharing >= _FEWEST_ON_SHARED_DAYS and not _differ_in_group(values, day).any())


def _borrowers(portfolio: Portfolio, rows: Flags | Ints) -> int:
    """How many borrowers these rows are of: one borrower's snapshots are no new evidence."""
    borrower = np.arange(portfolio.rows) if portfolio.borrower is None else portfolio.borrower
    return int(np.count_nonzero(np.bincount(borrower[rows])))
