"""The clock on which a time stamp is read."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from babel.core import get_global

from validator.stats.arrays import Flags

_HOUR = np.timedelta64(1, "h")
_UTC = ("UTC", "Etc/UTC", "+00:00")
_UTC_STAMP = r"^\d{4}-\d\d-\d\d[T ]\d\d:[03]0:00(\.0{1,6})?(Z|\+00(:?00)?)$"
"""A pattern for a full or half hour in UTC, as any zone's midnight is."""


def on_own_clock(stamps: pa.ChunkedArray) -> pa.ChunkedArray:
    """Time stamps as their zone's wall clock shows them. Raises `ArrowInvalid` for a zone that is not known."""
    if not pa.types.is_timestamp(stamps.type):
        return stamps
    zone = _windows_zones().get(stamps.type.tz, stamps.type.tz)
    if zone in (None, *_UTC):
        zone = _zone_of_midnights(stamps) or zone
    return _in_zone(stamps, zone) if zone else stamps


def are_utc_hours(values: pa.Array) -> bool:
    """Whether every text is a time stamp in UTC that could be some zone's midnight."""
    return bool(pc.all(pc.match_substring_regex(values, _UTC_STAMP)).as_py())


def in_doubtful_month(stamps: pa.ChunkedArray) -> Flags:
    """The UTC stamps on a month's last day, if all share one late hour: further east, that is the next midnight."""
    time = _shared_time(stamps) if pa.types.is_timestamp(stamps.type) and stamps.type.tz in _UTC else None
    if time is None or time < 13 * _HOUR or time % np.timedelta64(30, "m"):
        return np.zeros(len(stamps), bool)
    days = stamps.to_numpy().astype("datetime64[D]")
    return np.asarray(days.astype("datetime64[M]") < (days + 1).astype("datetime64[M]"))


def _shared_time(stamps: pa.ChunkedArray) -> np.timedelta64 | None:
    """The time of day that all stamps have, if they have one."""
    times = _times_of_day(stamps)
    return times[0] if len(times) and (times == times[0]).all() else None


def _zone_of_midnights(stamps: pa.ChunkedArray) -> str | None:
    """The zone whose midnights these UTC stamps are, if they give it away by following its summer time."""
    for some in (stamps[:1000], stamps):  # The first few clear most columns.
        times = np.unique(_times_of_day(some))
        if len(times) > 2:
            return None
    # London's midnights, 23:00 and 00:00, are an hour apart across the end of the day.
    if len(times) != 2 or times[1] - times[0] not in (_HOUR, 23 * _HOUR):
        return None
    distinct = pa.chunked_array([pc.unique(stamps)])
    for zone in sorted(set(_windows_zones().values())):
        try:
            if not _times_of_day(_in_zone(distinct, zone)).any():
                return zone
        except pa.ArrowInvalid:  # A zone that this machine's database lacks.
            continue
    return None


def _times_of_day(stamps: pa.ChunkedArray) -> np.ndarray:
    """The time since midnight of each stamp that is no gap."""
    moments = stamps.drop_null().to_numpy()
    return np.asarray(moments - moments.astype("datetime64[D]"))


def _in_zone(stamps: pa.ChunkedArray, zone: str) -> pa.ChunkedArray:
    return pc.local_timestamp(stamps.cast(pa.timestamp(stamps.type.unit, zone)))


def _windows_zones() -> dict[str, str]:
    """The usual name of each zone that Windows has a name for, such as "W. Europe Standard Time"."""
    return dict(get_global("windows_zone_mapping"))
