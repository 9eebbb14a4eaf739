"""Dates as people write them, and the periods they fall in."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from validator.loaders.cells.labels import CodedText
from validator.stats.arrays import Flags, Floats

_EPOCH = date(1970, 1, 1)
_DAY_ZERO = {"excel": date(1899, 12, 30), "sas": date(1960, 1, 1)}
_TIME = r"(?i)[t ,]\s*\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s*([ap]m)?\s*(z|utc|gmt|[-+]\d\d(:?\d\d)?)?$|:\d\d:\d\d:\d\d$"
_QUARTER = r"^(\d{4})[- ]?[qQ]([1-4])$"
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE_LIKE = (
    r"(?i)^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}|(19|20)\d\d-(0[1-9]|1[0-2])"
    rf"|(\d\d?[-/ ]?)?{_MONTH}[-/ ]?(\d\d?, )?(\d\d){{1,2}})$"
)
_CLEAR_FORMATS = ("%Y-%m-%d", "%Y-%m", "%m-%Y", "%d-%b-%Y", "%d-%b-%y", "%b-%d-%Y", "%b-%Y", "%Y-%b-%d", "%Y-%b")
_DAY_FIRST, _MONTH_FIRST, _YEAR_FIRST = ("%d-%m-%Y", "%d-%m-%y"), ("%m-%d-%Y", "%m-%d-%y"), ("%y-%m-%d",)


class AmbiguousDatesError(Exception):
    """The values read as dates in more than one way. `differing` marks those on which the readings disagree."""

    def __init__(self, differing: Flags) -> None:
        self.differing = differing


def stored_days(column: pa.ChunkedArray) -> Floats:
    """Days since 1970 of dates or time stamps, each by its own wall clock."""
    if pa.types.is_timestamp(column.type) and column.type.tz:
        column = pc.local_timestamp(column)
    return np.asarray(column.cast(pa.date32()).cast(pa.int32()), np.float64)


def without_times(text: CodedText) -> CodedText:
    return text.mapped(pc.utf8_rtrim(pc.replace_substring_regex(text.values, _TIME, ""), " ,"))


def look_like_dates(values: pa.Array) -> bool:
    return bool(pc.all(pc.match_substring_regex(pc.replace_substring_regex(values, _TIME, ""), _DATE_LIKE)).as_py())


def are_quarters(values: pa.Array) -> bool:
    return bool(pc.all(pc.match_substring_regex(values, _QUARTER)).as_py())


def days_by_format(values: Sequence[str], date_format: str) -> Floats:
    """NaN where a value does not fit. The formats "excel" and "sas" mean those programs' day numbers."""
    if zero := _DAY_ZERO.get(date_format.lower()):
        counts = [re.fullmatch(r"(-?\d{1,6})([.,]\d*)?", value) for value in values]
        return np.array([int(count[1]) + (zero - _EPOCH).days if count else np.nan for count in counts], np.float64)
    day_part = re.sub(r"[T :]*%[HI].*", "", date_format)
    # Stored as a number, 01022024 has lost its first zero.
    width = len(day_part) + 2 * day_part.count("%Y")
    return np.array([_day(one.zfill(width) if one.isdigit() else one, [day_part]) for one in values], np.float64)


def written_days(values: Sequence[str]) -> Floats:
    """NaN where a value is no date. Day and month are told apart only by the column as a whole."""
    dashed = [_dashed(value) for value in values]
    clear = np.array([_day(value, _CLEAR_FORMATS) for value in dashed], np.float64)
    open_values = np.flatnonzero(np.isnan(clear)).tolist()
    orders = [_DAY_FIRST, _MONTH_FIRST, *([_YEAR_FIRST] if any("-" in values[at] for at in open_values) else [])]
    readings = np.tile(clear, (len(orders), 1))
    for reading, formats in zip(readings, orders, strict=True):
        reading[open_values] = [_day(dashed[at], formats) for at in open_values]
    failures = np.isnan(readings).sum(axis=1)
    best = readings[failures == failures.min()]
    if not failures.min() and (differing := (best != best[0]).any(axis=0)).any():
        raise AmbiguousDatesError(differing)
    days: Floats = best[0]
    return days


def _dashed(value: str) -> str:
    """One spelling for all separators, month names and run-together digits."""
    if quarter := re.match(_QUARTER, value):
        return f"{quarter[1]}-{int(quarter[2]) * 3 - 2}"
    value = re.sub(r"^((?:19|20)\d\d)(\d\d)(\d\d)?$", r"\1-\2-\3", value)
    return "-".join(re.findall(r"\d+|[^\d\s,./-]+", re.sub(_MONTH, r"\1", value.lower())))


def _day(value: str, formats: Sequence[str]) -> float:
    for date_format in formats:
        with suppress(ValueError, re.error):
            return (datetime.strptime(value, date_format).date() - _EPOCH).days
    return np.nan
