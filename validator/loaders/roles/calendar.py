"""The period that each loan falls in, and the cohorts that are too young to have an outcome."""

from datetime import date
from typing import Literal

import numpy as np

from validator.errors import InputError
from validator.portfolio import Calendar
from validator.spec import Data
from validator.stats.arrays import Ints

Frequency = Literal["month", "quarter", "year"]
"""The length of the periods that dates are grouped into."""


def calendar_of_days(days: Ints, frequency: Frequency | None, *, quarterly: bool) -> Calendar:
    """Dates grouped into periods. With no frequency given, the longer the span of dates, the longer the periods."""
    months = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    span = months.max() - months.min() + 1
    unit: Frequency = frequency or ("month" if span <= 36 and not quarterly else "quarter" if span <= 144 else "year")
    used, codes = np.unique(months // {"month": 1, "quarter": 3, "year": 12}[unit], return_inverse=True)
    return Calendar(codes, tuple(_period_label(number, unit) for number in used.tolist()), unit, days)


def calendar_of_periods(periods: Ints) -> Calendar:
    """The calendar of periods that the data numbers itself."""
    used, codes = np.unique(periods, return_inverse=True)
    return Calendar(codes, tuple(map(str, used.tolist())), "period", periods)


def _period_label(period: int, unit: Frequency) -> str:
    """The name of a period counted from 1970, like 2024-03, 2024-Q1 or 2024."""
    if unit == "month":
        return f"{1970 + period // 12}-{period % 12 + 1:02}"
    return f"{1970 + period // 4}-Q{period % 4 + 1}" if unit == "quarter" else str(1970 + period)


def first_immature_period(data: Data, calendar: Calendar) -> int | None:
    """The first cohort whose last loan had not been observed for the whole horizon; None if there is none."""
    if data.horizon is None or data.observed_until is None:
        return None
    latest = np.full(len(calendar.labels), calendar.moment.min(), np.int64)
    np.maximum.at(latest, calendar.codes, calendar.moment)
    if isinstance(data.observed_until, date):
        young = _months_later(latest.astype("datetime64[D]"), data.horizon) > np.datetime64(data.observed_until)
    else:
        young = latest + data.horizon > data.observed_until
    if young.all():
        raise InputError(
            f"No cohort has been observed for data.horizon = {data.horizon} by data.observed_until = "
            f"{data.observed_until}: the first is {calendar.labels[0]}. Check both keys."
        )
    return int(young.argmax()) if young.any() else None


def _months_later(days: np.ndarray, months: int) -> np.ndarray:
    """The same day so many months later, or that month's last day if it is shorter."""
    month = days.astype("datetime64[M]")
    same_day = (month + months).astype("datetime64[D]") + (days - month.astype("datetime64[D]"))
    return np.asarray(np.minimum(same_day, (month + months + 1).astype("datetime64[D]") - 1))
