"""The periods of pandas, such as 2024-03, which Arrow stores as numbers that count them."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from validator.loaders.table import RawColumn

_PERIOD = "pandas.period"


def period_frequency(field: pa.Field) -> str | None:
    """The frequency of a column of periods, such as "M"; None for any other column."""
    # Arrow knows the type only once pandas has registered it. Until then it is in the metadata.
    if getattr(field.type, "extension_name", None) == _PERIOD:
        return str(field.type.freq)
    about = field.metadata or {}
    if about.get(b"ARROW:extension:name") == _PERIOD.encode():
        return str(json.loads(about[b"ARROW:extension:metadata"])["freq"])
    return None


def with_periods_as_dates(column: RawColumn, field: pa.Field) -> RawColumn:
    """A column of periods as the first day of each, and any other as it is."""
    if frequency := period_frequency(field):
        return replace(column, type=pa.date32(), read=partial(_first_days, column.read, frequency))
    return column


def _first_days(read: Callable[[], pa.ChunkedArray], frequency: str) -> pa.ChunkedArray:
    import pandas as pd

    ordinals = np.asarray(read().cast(pa.int64()).fill_null(np.iinfo(np.int64).min))  # That is pandas's NaT.
    periods = pd.arrays.PeriodArray(ordinals, dtype=pd.PeriodDtype(frequency))
    return pa.chunked_array([pa.array(pd.Series(periods).dt.start_time).cast(pa.date32())])
