"""Dates as people write them."""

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
"""The day from which dates are counted."""
_DAY_ZERO = {"excel": date(1899, 12, 30), "sas": date(1960, 1, 1)}
"""The day from which Excel and SAS each count their day numbers."""
_TIME = r"(?i)[t ,]\s*\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s*([ap]m)?\s*(z|utc|gmt|[-+]\d\d(:?\d\d)?)?$|:\d\d:\d\d:\d\d$"
"""A pattern for a time of day at the end of a date, with any time zone."""
_QUARTER = r"^(\d{4})[- ]?[qQ]([1-4])$"
"""A pattern for a quarter, like 2018-Q1."""
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
"""A pattern for a month's English name, which captures its first three letters."""
_DATE_LIKE = (
    r"(?i)^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}|(19|20)\d\d-(0[1-9]|1[0-2])"
    rf"|(\d\d?[-/ ]?)?{_MONTH}[-/ ]?(\d\d?, )?(\d\d){{1,2}})$"
)
"""A pattern for text that has the shape of a date."""
_UNAMBIGUOUS_FORMATS = ("%Y-%m-%d", "%Y-%m", "%m-%Y", "%d-%b-%Y", "%d-%b-%y", "%b-%d-%Y", "%b-%Y", "%Y-%b-%d", "%Y-%b")
"""The date formats in which the day cannot be mistaken for the month."""
_DAY_FIRST, _MONTH_FIRST, _YEAR_FIRST = ("%d-%m-%Y", "%d-%m-%y"), ("%m-%d-%Y", "%m-%d-%y"), ("%y-%m-%d",)
SWAPPED_BY_EXCEL = (
    "So a spreadsheet seems to have swapped day and month, on opening a file from a country that writes them the other "
    "way round. Use the original file, or import its dates as text."
)
"""The end of a complaint about dates whose day and month have changed places."""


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
    """The text without any time of day that follows a date."""
    return text.mapped(pc.utf8_rtrim(pc.replace_substring_regex(text.values, _TIME, ""), " ,"))


def look_like_dates(values: pa.Array) -> bool:
    """Whether every value has the shape of a date."""
    return bool(pc.all(pc.match_substring_regex(pc.replace_substring_regex(values, _TIME, ""), _DATE_LIKE)).as_py())


def are_quarters(values: pa.Array) -> bool:
    """Whether every value is a quarter, like 2018-Q1."""
    return bool(pc.all(pc.match_substring_regex(values, _QUARTER)).as_py())


def left_unconverted(values: Sequence[str]) -> Flags:
    """The dates that a spreadsheet left as text, where it seems to have swapped day and month in all the others.

    Expecting the month first, it turns 02/01/2023 into 2023-02-01, but can make nothing of 13/01/2023.
    """
    converted = [found.groups() for value in values if (found := re.fullmatch(r"\d{4}-(\d\d)-(\d\d)", value))]
    written = [re.fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.](?:\d\d){1,2}", value) for value in values]
    swapped = (
        sum(month != day for month, day in converted) > 1
        and all(int(day) <= 12 for _, day in converted)
        and all(max(map(int, found.groups())) > 12 for found in written if found)
    )
    return np.array([swapped and bool(found) for found in written], bool)


def are_swapped_month_starts(days: Floats) -> bool:
    """Whether the dates of several years all lie from 1 to 12 January, as the firsts of months do once swapped."""
    dates = days[~np.isnan(days)].astype(np.int64).astype("datetime64[D]")
    years = dates.astype("datetime64[Y]")
    day_of_year = (dates - years).astype(np.int64)
    # The first working day of each year also lies there, but on few different days.
    return bool((day_of_year < 12).all() and len(np.unique(years)) > 1 and len(np.unique(day_of_year)) > 6)


def wrap_round_a_century(values: Sequence[str], days: Floats) -> Flags:
    """The dates whose two-digit year was read as 2060 to 2068, where others were read as 1969 to 1979.

    That is what dates of birth look like, once the oldest have been put in the wrong century.
    """
    years = np.nan_to_num(days).astype(np.int64).astype("datetime64[D]").astype("datetime64[Y]").astype(np.int64) + 1970
    guessed = ~np.isnan(days) & np.array(
        [str(year) not in value for year, value in zip(years, values, strict=True)], bool
    )
    late, early = (guessed & (years >= first) & (years <= last) for first, last in [(2060, 2068), (1969, 1979)])
    return np.asarray(late & early.any())


def days_by_format(values: Sequence[str], date_format: str) -> Floats:
    """Days since 1970 by a given format, NaN where it does not fit. "excel" and "sas" mean their day numbers."""
    if zero := _DAY_ZERO.get(date_format.lower()):
        counts = [re.fullmatch(r"(-?\d{1,6})([.,]\d*)?", value) for value in values]
        return np.array([int(count[1]) + (zero - _EPOCH).days if count else np.nan for count in counts], np.float64)
    day_part = re.sub(r"[T :]*%[HI].*", "", date_format)
    # Stored as a number, 01022024 has lost its first zero.
    width = len(day_part) + 2 * day_part.count("%Y")
    padded = (value.zfill(width) if value.isdigit() else value for value in values)
    return np.array([_parse_day(value, [day_part]) for value in padded], np.float64)


def written_days(values: Sequence[str]) -> Floats:
    """Parse dates as days since 1970, NaN for any other text. The whole column tells day and month apart."""
    dashed = [_with_dashes(value) for value in values]
    clear = np.array([_parse_day(value, _UNAMBIGUOUS_FORMATS) for value in dashed], np.float64)
    unclear = np.flatnonzero(np.isnan(clear)).tolist()
    orders = [_DAY_FIRST, _MONTH_FIRST, *([_YEAR_FIRST] if any("-" in values[index] for index in unclear) else [])]
    readings = np.tile(clear, (len(orders), 1))
    for reading, formats in zip(readings, orders, strict=True):
        reading[unclear] = [_parse_day(dashed[index], formats) for index in unclear]
    failures = np.isnan(readings).sum(axis=1)
    best = readings[failures == failures.min()]
    if not failures.min() and (differing := (best != best[0]).any(axis=0)).any():
        raise AmbiguousDatesError(differing)
    days: Floats = best[0]
    return days


def _with_dashes(value: str) -> str:
    """A date's text in one form: its parts joined by dashes, and a month's name cut to three letters."""
    if quarter := re.match(_QUARTER, value):
        return f"{quarter[1]}-{int(quarter[2]) * 3 - 2}"
    value = re.sub(r"^((?:19|20)\d\d)(\d\d)(\d\d)?$", r"\1-\2-\3", value)
    return "-".join(re.findall(r"\d+|[^\d\s,./-]+", re.sub(_MONTH, r"\1", value.lower())))


def _parse_day(value: str, formats: Sequence[str]) -> float:
    """Days since 1970 by the first format that fits, or NaN."""
    for date_format in formats:
        with suppress(ValueError, re.error):
            return (datetime.strptime(value, date_format).date() - _EPOCH).days
    return np.nan
