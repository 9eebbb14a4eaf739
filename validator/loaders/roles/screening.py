"""Which rows take part: the spec's conditions, its exclusions, and cohorts that are too young."""

import datetime

import numpy as np
import pyarrow as pa

from validator.errors import InputError, Problems
from validator.loaders.cells.reader import ColumnReader
from validator.loaders.derived import evaluate
from validator.loaders.limits import check_limit
from validator.portfolio import Calendar
from validator.spec import Data
from validator.stats.arrays import Floats


def conditions(
    reader: ColumnReader, key: str, named: dict[str, str], failed: set[str], problems: Problems
) -> dict[str, Floats]:
    """For each row 1 where the condition is true, 0 where it is false, and NaN where a gap leaves it open."""
    check_limit("conditions", len(named), key, "Join some of them with `and` or `or`.")
    found = {}
    for name, sql in named.items():
        with problems.gathering():
            if made := evaluate(reader, name, sql, f"{key}.{name}", failed):
                if not pa.types.is_boolean(made[0].type):
                    raise InputError(f"{key}.{name} should be true or false for each row, like amount > 0.")
                found[name] = np.asarray(made[0].read().cast(pa.float64()))
    return found


def first_immature_period(data: Data, calendar: Calendar) -> int | None:
    """The first cohort whose last loan had not been observed for the whole horizon; None if there is none."""
    if data.horizon is None or data.observed_until is None:
        return None
    latest = np.full(len(calendar.labels), calendar.moment.min(), np.int64)
    np.maximum.at(latest, calendar.codes, calendar.moment)
    if isinstance(data.observed_until, datetime.date):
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
    month = days.astype("datetime64[M]")
    same_day = (month + months).astype("datetime64[D]") + (days - month.astype("datetime64[D]"))
    return np.asarray(np.minimum(same_day, (month + months + 1).astype("datetime64[D]") - 1))
