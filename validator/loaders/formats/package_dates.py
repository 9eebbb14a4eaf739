"""Dates in SAS, Stata and SPSS, which are numbers that only a display format marks as dates."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from validator.loaders.table import is_number


class _Count(NamedTuple):
    """What the numbers under some display formats count."""

    formats: str
    """A pattern for the formats."""
    start: str
    """The moment that 0 stands for."""
    unit: str
    """NumPy's code for the unit of time."""
    units: int = 1
    """How many of that unit one step is."""


_WIDTH = r"[\d.]*"
_SAS_STAMPS = r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(B|E|IS)8601(D[NTXZ]|LX)|NLDATM\w*|EURDFDT"
_SAS_DAYS = (
    r"DATE|DAY|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|MONTH|MONNAME|DOWNAME|QTRR?|YEAR|JUL(DAY|IAN)"
    r"|WEEK(DAT[EX]|DAY|[UVW])|WORDDAT[EX]|(B|E|IS)8601DA|NLDATE\w*|EURDF(DD|DE|MY|WDX|WKX)|MINGUO|NENGO"
)
_COUNTS = {
    "SAS": [_Count(f"(?i)({_SAS_STAMPS}){_WIDTH}", "1960", "s"), _Count(f"(?i)({_SAS_DAYS}){_WIDTH}", "1960", "D")],
    "SPSS": [_Count(f"([AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR){_WIDTH}", "1582-10-14", "s")],
    "Stata": [
        _Count("%-?t[cC].*", "1960", "ms"),
        _Count("%-?t?d.*", "1960", "D"),
        _Count("%-?tm.*", "1960", "M"),
        _Count("%-?tq.*", "1960", "M", 3),
        _Count("%-?th.*", "1960", "M", 6),
    ],
}
_LEAP_DAYS_THAT_SAS_LACKS = np.array(["4000-02-29", "8000-02-29"], "datetime64[D]")
"""Unless these are skipped, 9999-12-31, the usual code for "never", comes out two days early."""


def as_dates(values: pa.Array, package: str, display_format: str) -> pa.Array | None:
    """The numbers as dates, or None if the display format is not one of a date."""
    count = next((count for count in _COUNTS[package] if re.fullmatch(count.formats, display_format)), None)
    if count is None or not is_number(values.type):
        return None
    numbers = np.asarray(values, np.float64)
    steps = (np.floor(numbers) * count.units).astype(f"timedelta64[{count.unit}]")
    days = (np.datetime64(count.start) + steps).astype("datetime64[D]")
    for leap_day in _LEAP_DAYS_THAT_SAS_LACKS if package == "SAS" else ():
        days[days >= leap_day] += 1
    return pa.array(days, from_pandas=True)
