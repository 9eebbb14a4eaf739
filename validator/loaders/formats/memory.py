"""Tables that are already in memory: pandas, Polars, Arrow, and what some files are read into."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from validator.column_names import column_key
from validator.errors import InputError
from validator.loaders.cells.numerals import decimal_mark
from validator.loaders.formats.pandas_types import as_pandas_reads, pandas_notes
from validator.loaders.formats.periods import with_periods_as_dates
from validator.loaders.limits import check_size
from validator.loaders.table import RawTable, TableRequest, in_memory_column, locator, value_type

_CONVERSION_ERRORS = (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError, OverflowError)
"""What Arrow raises when values do not fit one of its types."""
_Named = list[tuple[str, Any]]
"""Columns, each after its name."""


def open_in_memory(data: Any, request: TableRequest, name: str = "") -> RawTable:
    """A pandas, Polars or Arrow table as a raw table."""
    title, fields, row_labels = name or "the table", [], None
    levels: _Named = []
    if "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame):
        check_size(title, *data.shape)
        rows, (columns, levels) = len(data), _from_pandas(data, request)
        if data.index.nlevels == 1 and data.index.inferred_type in ("string", "mixed-integer"):
            row_labels = in_memory_column("", pa.array(data.index.astype(str), pa.large_string()), locator(title))
    elif hasattr(data, "__arrow_c_stream__") and (hasattr(data, "schema") or hasattr(data, "columns")):
        arrow = pa.table(data)
        check_size(title, *arrow.shape)
        fields, notes = list(arrow.schema), pandas_notes(arrow.schema)
        rows, columns = len(arrow), list(zip(arrow.column_names, arrow.columns, strict=True))
    else:
        raise InputError(f"data should be a pandas, Polars or Arrow table, not {type(data).__name__}.")
    stored = [in_memory_column(head, _in_common_layout(values), locator(title)) for head, values in columns]
    stored = [replace(column, is_typed=True) for column in stored]
    for index, field in enumerate(fields):
        kind = stored[index].type if field.type == pa.string_view() else field.type
        given = as_pandas_reads(stored[index].read, kind, notes.get(field.name))
        stored[index] = with_periods_as_dates(replace(stored[index], as_given=given), field)
    if hasattr(data, "iloc"):
        for index in range(data.shape[1]):
            stored[index] = replace(stored[index], as_given=partial(_own_rows, data.iloc[:, index]), is_pandas=True)
    named_levels = [in_memory_column(head, _in_common_layout(values), locator(title)) for head, values in levels]
    return RawTable(name, rows, stored, row_labels=row_labels, index=named_levels)


def _own_rows(series: Any, rows: Any) -> Any:
    """Some rows of a pandas column, as it holds them."""
    return series.take(rows).reset_index(drop=True)


def from_objects(cells: Sequence[Any], decimal: str | None) -> pa.Array:
    """An Arrow array of Python values, with None for a gap. Mixed types become text, as in a CSV file."""
    types = {type(cell) for cell in cells} - {type(None)}
    # Arrow would turn a number among dates into a date, and move every stamp to the first one's time zone.
    if types <= {int, float} or (len(types) == 1 and not any(getattr(cell, "tzinfo", None) for cell in cells)):
        try:
            return pa.array(cells)
        except _CONVERSION_ERRORS:
            pass
    mark = decimal or decimal_mark(pa.array([cell for cell in cells if isinstance(cell, str)], pa.large_string()))
    return pa.array([None if cell is None else _cell_text(cell, mark or ".") for cell in cells], pa.large_string())


def _cell_text(cell: object, mark: str) -> str:
    """A Python value as a CSV file would hold it, with this decimal mark."""
    return str(cell).removesuffix(".0").replace(".", mark) if isinstance(cell, float) else str(cell)


def _from_pandas(frame: Any, request: TableRequest) -> tuple[_Named, _Named]:
    """A frame's columns, by position, and the named levels of its index. One that the spec asks for is a column."""
    series = [(_column_title(title), frame.iloc[:, index]) for index, title in enumerate(frame.columns)]
    lacking = request.expected - {column_key(title) for title, _ in series}
    levels = [
        (str(title), frame.index.get_level_values(index).to_series())
        for index, title in enumerate(frame.index.names)
        if title is not None
    ]
    series += [level for level in levels if column_key(level[0]) in lacking]
    unasked = [level for level in levels if column_key(level[0]) not in lacking]
    return _in_arrow(series, request), _in_arrow(unasked, request)


def _in_arrow(series: _Named, request: TableRequest) -> _Named:
    """Pandas columns as Arrow arrays."""
    columns = []
    for title, values in series:
        try:
            columns.append((title, _from_series(values, request.settings.decimal)))
        except UnicodeError:
            raise InputError(f"'{title}' holds broken text. Read its file again in the right encoding.") from None
    return columns


def _column_title(name: object) -> str:
    """A pandas column's name as text, with the levels of a `MultiIndex` joined by spaces."""
    return " ".join(map(str, name)) if isinstance(name, tuple) else str(name)


def _from_series(series: Any, decimal: str | None) -> Any:
    """A pandas column of any type as an Arrow array."""
    import pandas as pd

    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.start_time
    elif isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    elif isinstance(series.dtype, pd.CategoricalDtype):
        codes = series.cat.codes.to_numpy()
        return _from_series(series.cat.categories.to_series(), decimal).take(pa.array(codes, mask=codes < 0))
    if isinstance(series.dtype, pd.IntervalDtype):
        series = series.astype(str).where(series.notna())
    if series.dtype != object or pd.api.types.infer_dtype(series) == "string":
        try:
            return pa.array(series, from_pandas=True)
        except _CONVERSION_ERRORS:
            pass
    return from_objects(series.astype(object).where(series.notna(), None).tolist(), decimal)


def _in_common_layout(values: Any) -> Any:
    """The values in a type that every Arrow function accepts."""
    if pa.types.is_string_view(value_type(values.type)):
        encoded = pa.types.is_dictionary(values.type)
        return values.cast(pa.dictionary(pa.int32(), pa.large_string()) if encoded else pa.large_string())
    return values.cast(pa.float32()) if values.type == pa.float16() else values
