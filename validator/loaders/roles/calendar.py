"""The period that each loan falls in, and the cohorts that are too young to have an outcome."""

import re
from datetime import date
from typing import Literal

import numpy as np

from validator.errors import InputError
from validator.loaders.cells.dates import MAY_BE_QUARTERS, quarters_or_months
from validator.portfolio import Calendar
from validator.spec import Data
from validator.stats.arrays import Ints

Frequency = Literal["month", "quarter", "year"]
"""The length of the periods that dates are grouped into."""
_MONTHS: dict[str, int] = {"month": 1, "quarter": 3, "year": 12}
_YEARS = range(1901, 2200)
_SHORTEST_HORIZON_IN_MONTHS = 6
"""The least horizon, in numbered periods of no stated length, that is taken to count months."""
_YEAR_AND_MONTH = re.compile(r"(19|2[01])\d\d(0[1-9]|1[0-2])")
_OTHER_DATE_AS_NUMBER = re.compile(rf"(19|20)\d\d[1-4]|{_YEAR_AND_MONTH.pattern}[0-3]\d")
"""A pattern for a quarter like 20243, or a day like 20240331, to which no horizon can simply be added."""


def calendar_of_days(days: Ints, frequency: Frequency | None, *, quarterly: bool) -> Calendar:
    """Dates grouped into periods. With no frequency given, the longer the span of dates, the longer the periods."""
    months = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    span = months.max() - months.min() + 1
    unit: Frequency = frequency or ("month" if span <= 36 and not quarterly else "quarter" if span <= 144 else "year")
    used, codes = np.unique(months // _MONTHS[unit], return_inverse=True)
    return Calendar(codes, tuple(_period_label(number, unit) for number in used.tolist()), unit, days)


def calendar_of_periods(periods: Ints, frequency: Frequency | None) -> Calendar:
    """The calendar of periods that the data numbers itself. Numbers like 202403 are months, and keep their labels."""
    used, codes = np.unique(periods, return_inverse=True)
    labels = tuple(map(str, used.tolist()))
    if not all(map(_YEAR_AND_MONTH.fullmatch, labels)):
        are_years = used[0] in _YEARS and used[-1] in _YEARS
        return Calendar(codes, labels, "period", periods, _MONTHS.get("year" if are_years else frequency or ""))
    if advice := quarters_or_months(labels):
        raise InputError(
            f"data.period holds numbers like {labels[0]}, {MAY_BE_QUARTERS} "
            f"Name the column in data.date instead, and set {advice}"
        )
    return Calendar(codes, labels, "month", _as_months(periods).astype("datetime64[D]").astype(np.int64))


def _as_months(numbers: Ints) -> np.ndarray:
    """Numbers like 202403 as months."""
    return (12 * (numbers // 100 - 1970) + numbers % 100 - 1).astype("datetime64[M]")


def last_observed(data: Data, calendar: Calendar) -> date | int | None:
    """`data.observed_until` as the calendar counts: a month like 202403 gives its last day."""
    until = data.observed_until
    if calendar.unit == "period" or not isinstance(until, int):
        return until
    if not _YEAR_AND_MONTH.fullmatch(str(until)):
        raise InputError(f"data.period holds months, so write data.observed_until = {until} as one, like 202512.")
    return date.fromisoformat(str((_as_months(np.array(until)) + 1).astype("datetime64[D]") - 1))


def _period_label(period: int, unit: Frequency) -> str:
    """The name of a period counted from 1970, like 2024-03, 2024-Q1 or 2024."""
    if unit == "month":
        return f"{1970 + period // 12}-{period % 12 + 1:02}"
    return f"{1970 + period // 4}-Q{period % 4 + 1}" if unit == "quarter" else str(1970 + period)


def first_immature_period(data: Data, calendar: Calendar) -> int | None:
    """The first cohort whose last loan had not been observed for the whole horizon; None if there is none."""
    if data.horizon is None or (until := last_observed(data, calendar)) is None:
        return None
    if calendar.unit == "period" and all(map(_OTHER_DATE_AS_NUMBER.fullmatch, calendar.labels)):
        raise InputError(
            f"data.period holds numbers like {calendar.labels[0]}, which look like dates and do not count periods, so "
            "data.horizon cannot be added to them. Use data.date, or number the periods 1, 2, 3 and so on."
        )
    latest = np.full(len(calendar.labels), calendar.moment.min(), np.int64)
    np.maximum.at(latest, calendar.codes, calendar.moment)
    if isinstance(until, date):
        young = _months_later(latest.astype("datetime64[D]"), data.horizon) > np.datetime64(until)
    else:
        young = latest + data.horizon > until
    if young.all():
        raise InputError(
            f"No cohort has been observed for data.horizon = {data.horizon} by data.observed_until = "
            f"{data.observed_until}: the first is {calendar.labels[0]}. Check both keys."
        )
    return int(young.argmax()) if young.any() else None


def require_horizon_in_months(data: Data, calendar: Calendar) -> None:
    """Raise if the horizon may count months as well as longer periods, as money must know which."""
    if (
        calendar.numbered_months == _MONTHS["year"]
        and data.horizon
        and not data.horizon % 6
        and not data.observed_until
    ):
        raise InputError(
            f"data.horizon = {data.horizon} counts the periods of data.period, which are years. For 12 months write 1. "
            "If it does mean years, state data.observed_until too."
        )
    if (
        calendar.unit == "period"
        and not calendar.numbered_months
        and 0 < (data.horizon or 0) < _SHORTEST_HORIZON_IN_MONTHS
    ):
        raise InputError(
            f"data.horizon = {data.horizon} counts the periods of data.period, and [economics] needs it in months. "
            'Say how long a period is, with frequency = "month", "quarter" or "year" under [stability].'
        )


def _months_later(days: np.ndarray, months: int) -> np.ndarray:
    """The same day so many months later, or that month's last day if it is shorter."""
    month = days.astype("datetime64[M]")
    same_day = (month + months).astype("datetime64[D]") + (days - month.astype("datetime64[D]"))
    return np.asarray(np.minimum(same_day, (month + months + 1).astype("datetime64[D]") - 1))
