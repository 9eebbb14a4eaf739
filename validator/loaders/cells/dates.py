"""Dates as people write them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from validator.loaders.cells.labels import CodedText
from validator.loaders.cells.time_zones import on_own_clock
from validator.stats.arrays import Flags, Floats

_EPOCH = date(1970, 1, 1)
"""The day from which dates are counted."""
_DAY_ZERO = {"excel": date(1899, 12, 30), "sas": date(1960, 1, 1)}
"""The day from which Excel and SAS each count their day numbers."""
_TIME = r"(?i)[t ,]\s*\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s*([ap]m)?\s*(z|utc|gmt|[-+]\d\d(:?\d\d)?)?$|:\d\d:\d\d:\d\d$"
"""A pattern for a time of day at the end of a date, with any time zone."""
_QUARTER = r"^(\d{4})[- ]?[qQ]([1-4])$"
"""A pattern for a quarter, like 2018-Q1."""
_YEAR_AND_ONE_TO_FOUR = r"(?:19|20)\d\d(?:[-/. ]|[/. ]?0)([1-4])|0?([1-4])[-/. ](?:19|20)\d\d"
"""A pattern for what could be a quarter or a month, like 2023.1 or 202301. 2023-01 is a month by ISO's standard."""
MAY_BE_QUARTERS = "and no year has a number above 4, so these could be quarters or months."
"""The middle of a complaint about values like 202301."""
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
"""A pattern for a month's English name, which captures its first three letters."""
_DATE_LIKE = (
    r"(?i)^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}|(19|20)\d\d-(0[1-9]|1[0-2])"
    rf"|(\d\d?[-/ ]?)?{_MONTH}[-/ ]?(\d\d?, )?(\d\d){{1,2}})$"
)
"""A pattern for text that has the shape of a date."""
_UNAMBIGUOUS_FORMATS = ("%Y-%m-%d", "%Y-%m", "%m-%Y", "%d-%b-%Y", "%b-%d-%Y", "%b-%Y", "%Y-%b-%d", "%Y-%b")
"""The date formats in which no part can be mistaken for another."""
_DAY_FIRST = ("%d-%m-%Y", "%d-%m-%y", "%d-%b-%y")
_MONTH_FIRST = ("%m-%d-%Y", "%m-%d-%y", "%d-%b-%y")
_YEAR_FIRST = ("%y-%m-%d", "%y-%b-%d")
_SHORT_MONTH = "%b-%y"
"""The format in which Excel shows a month. Oct-23 could also be a day of October."""
_ABSURD_SPAN = 25 * 365
"""A span of days that dates reach when their days of the month are mistaken for years."""
SWAPPED_BY_EXCEL = (
    "So a spreadsheet seems to have swapped day and month, on opening a file from a country that writes them the other "
    "way round. Use the original file, or import its dates as text."
)
"""The end of a complaint about dates whose day and month have changed places."""


class AmbiguousDatesError(Exception):
    """The values read as dates in each of several `formats`. `differing` marks those on which they disagree."""

    def __init__(self, differing: Flags, formats: Sequence[str]) -> None:
        self.differing, self.formats = differing, formats


def stored_days(column: pa.ChunkedArray) -> Floats:
    """Days since 1970 of dates or time stamps, each by its own wall clock."""
    return np.asarray(on_own_clock(column).cast(pa.date32()).cast(pa.int32()), np.float64)


def without_times(text: CodedText) -> CodedText:
    """The text without any time of day that follows a date."""
    return text.mapped(pc.utf8_rtrim(pc.replace_substring_regex(text.values, _TIME, ""), " ,"))


def with_last_zero(text: CodedText) -> CodedText:
    """The text with 2023.1 as 2023.10, if it stands beside the likes of 2023.09: as a number, it lost its zero."""
    if not pc.any(pc.match_substring_regex(text.values, r"^\d{4}\.0[1-9]$")).as_py():
        return text
    return text.mapped(pc.replace_substring_regex(text.values, r"^(\d{4}\.\d)$", r"\10"))


def look_like_dates(values: pa.Array) -> bool:
    """Whether every value has the shape of a date."""
    return bool(pc.all(pc.match_substring_regex(pc.replace_substring_regex(values, _TIME, ""), _DATE_LIKE)).as_py())


def are_quarters(values: pa.Array) -> bool:
    """Whether every value is a quarter, like 2018-Q1."""
    return bool(pc.all(pc.match_substring_regex(values, _QUARTER)).as_py())


def quarters_or_months(values: Sequence[str]) -> str | None:
    """The keys to choose between, if several years are numbered from 1 to 4 only."""
    found = [match for value in values if (match := re.fullmatch(_YEAR_AND_ONE_TO_FOUR, value))]
    if len(found) < len(values):
        return None
    years = {match[0][:4] if match[1] else match[0][-4:] for match in found}
    if len(years) < 2 or len({match[1] or match[2] for match in found}) < 2:
        return None
    layout = re.sub(r"\d+", "%q", re.sub(r"\d{4}", "%Y", values[0]))
    return f'data.date_format = "{layout}" for quarters, or "{layout.replace("%q", "%m")}" for months.'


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
    day_part = _without_time(date_format)
    # Stored as a number, 01022024 has lost its first zero.
    width = len(day_part) + 2 * day_part.count("%Y") - day_part.count("%q")
    padded = (value.zfill(width) if value.isdigit() else value for value in values)
    return np.array([_first_day(value, day_part) for value in padded], np.float64)


def fault_of_format(date_format: str) -> str | None:
    """Why a format would put dates in the wrong month, if it would. The words go on from the format."""
    day_part = _without_time(date_format)
    if re.search("[Qq]%m", day_part):
        return "reads quarters as months. Write %q for the quarter."
    if "%V" in day_part and "%G" not in day_part:
        return "has ISO weeks, whose year is not always the calendar's. Write %G for their year."
    if re.search("%[mbBjcx]", day_part):
        return None
    if "%M" in day_part:
        return "has no month: %M is the minute. Write %m for the month."
    return "has a day but no month. Write %m for the month, or %b for its name." if "%d" in day_part else None


def _without_time(date_format: str) -> str:
    """A format without the time of day at its end."""
    return re.sub(r"[T :]*%[HI].*", "", date_format)


def _first_day(value: str, date_format: str) -> float:
    """Days since 1970 of a date, or of the start of a week or a quarter. `strptime` would ignore a bare week."""
    with suppress(ValueError, re.error):
        if "%q" in date_format:
            read = datetime.strptime(value, date_format.replace("%q", "%m")).date()
            return (read.replace(month=3 * read.month - 2) - _EPOCH).days
        if (week := re.search("%[UVW]", date_format)) and not re.search("%[aAuwdj]", date_format):
            start = _parse_day(value + (" 0" if week[0] == "%U" else " 1"), [date_format + " %w"])
            # Week 0 starts with its year, and not in the December before.
            return start if week[0] == "%V" else float(np.maximum(start, _parse_day(value, [date_format])))
    return _parse_day(value, [date_format])


def written_days(values: Sequence[str]) -> Floats:
    """Parse dates as days since 1970, NaN for any other text. The whole column tells day and month apart."""
    dashed = [_with_dashes(value) for value in values]
    if _are_running_months(months := np.array([_parse_day(value, [_SHORT_MONTH]) for value in dashed], np.float64)):
        return months
    clear = np.array([_parse_day(value, _UNAMBIGUOUS_FORMATS) for value in dashed], np.float64)
    unclear = np.flatnonzero(np.isnan(clear)).tolist()
    readings: dict[tuple[str, ...], Floats] = {
        formats: clear.copy() for formats in (_DAY_FIRST, _MONTH_FIRST, _YEAR_FIRST)
    }
    for formats, reading in readings.items():
        reading[unclear] = [_parse_day(dashed[index], formats) for index in unclear]
    are_named = all(re.search("[a-z]", dashed[index]) for index in unclear)
    for formats in _absurd_orders({formats: days[unclear] for formats, days in readings.items()}, are_named=are_named):
        del readings[formats]
    failures = min(np.isnan(reading).sum() for reading in readings.values())
    best = {formats: reading for formats, reading in readings.items() if np.isnan(reading).sum() == failures}
    days, *others = best.values()
    if not failures and others and (differing := (np.array(others) != days).any(axis=0)).any():
        example = dashed[differing.argmax()]
        fitting = [next(one for one in formats if not np.isnan(_parse_day(example, [one]))) for formats in best]
        written = [values[index] for index in np.flatnonzero(differing).tolist()]
        raise AmbiguousDatesError(differing, [_as_written(one, written) for one in dict.fromkeys(fitting)])
    return days


def format_to_suggest(unread: Sequence[str]) -> str:
    """A format to show beside text that was not read as dates: its own, if it is like Oct-23."""
    is_month = bool(unread) and not np.isnan(_parse_day(_with_dashes(unread[0]), [_SHORT_MONTH]))
    return _as_written(_SHORT_MONTH, unread) if is_month else "%d.%m.%Y"


def _as_written(date_format: str, values: Sequence[str]) -> str:
    """A format with dashes, changed to the mark between these dates' parts and to the length of their months' names."""
    mark = next((mark for mark in "/.- " if mark in values[0]), "")
    in_full = any(re.search("[A-Za-z]{5}", value) for value in values)
    return date_format.replace("-", mark).replace("%b", "%B" if in_full else "%b")


def _are_running_months(days: Floats) -> bool:
    """Whether these are months or quarters that run on over a year's end, as Nov-22, Dec-22 and Jan-23 do.

    Days of the month that were mistaken for years would not step up just in January.
    """
    if np.isnan(days).any():
        return False
    months = np.unique(days.astype(np.int64).astype("datetime64[D]").astype("datetime64[M]")).astype(np.int64)
    is_even = len(months) > 2 and set(np.diff(months).tolist()) in ({1}, {3})
    return bool(is_even and months[0] // 12 < months[-1] // 12 and np.ptp(days) <= _ABSURD_SPAN)


def _absurd_orders(readings: dict[tuple[str, ...], Floats], *, are_named: bool) -> list[tuple[str, ...]]:
    """The orders to rule out, as a year of two digits could be the first part of a date or the last.

    Days that are mistaken for years run from 2001 to 2031: a long span, and in part the future. One of these signs
    rules out the year first, which is rare. It takes both to rule out the usual orders. Where the months `are_named`,
    as in 15-Jan-22, the year is last by custom, unless that puts all in 2001, as firsts of months would.
    """
    year_first = readings[_YEAR_FIRST]
    year_last = min(readings[_DAY_FIRST], readings[_MONTH_FIRST], key=lambda days: int(np.isnan(days).sum()))
    if np.isnan(year_first).all() or np.isnan(year_last).mean() > 0.5:
        return []
    first_signs, last_signs = (
        int(np.nanmax(days) > (date.today() - _EPOCH).days) + int(np.nanmax(days) - np.nanmin(days) > _ABSURD_SPAN)
        for days in (year_first, year_last)
    )
    days = year_last[~np.isnan(year_last)].astype(np.int64).astype("datetime64[D]")
    first_signs += are_named and not last_signs and bool((days.astype("datetime64[Y]") != np.datetime64("2001")).any())
    if first_signs > last_signs:
        return [_YEAR_FIRST]
    return [_DAY_FIRST, _MONTH_FIRST] if last_signs - first_signs == 2 and not np.isnan(year_first).any() else []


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
