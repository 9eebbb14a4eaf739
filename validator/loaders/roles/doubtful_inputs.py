"""Trying a supplied model on a table, and refusing columns that leave open how it was trained on them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from validator.column_names import column_key
from validator.errors import InputError
from validator.loaders.cells.reader import ColumnReader
from validator.loaders.roles.model_inputs import (
    PANDAS_GAPS,
    TRUTH_VALUES,
    gap_words,
    holds_numbers,
    input_dtype,
    is_categorical,
    is_read_as_numbers,
    read_input,
)
from validator.loaders.table import RawColumn, is_text, quoted
from validator.models import Feature, Predictor
from validator.models.columns import NumberCells
from validator.stats.arrays import Floats, Ints

if TYPE_CHECKING:
    import pandas as pd

_ROWS_TO_CONFIRM = 100_000
"""About how many rows, spread over the table, a model's reading of its columns is tested on."""
_ROWS_TO_TRY = 300
"""About how many rows a model scores to show whether it takes a column of codes as text or as numbers."""
_MOST_CODES = 100
"""A column with more different values than this in those rows is taken to hold amounts, and not codes."""
_SUPPLY_TYPES = "supply Parquet or the pandas table with the types of training."


def fit_to_table(predictor: Predictor, reader: ColumnReader, columns: Sequence[str]) -> Predictor:
    """The model, ready for these columns. Raises if they leave open how it was trained on them."""
    rows = np.arange(0, reader.table.rows, 1 + reader.table.rows // _ROWS_TO_CONFIRM)
    if predictor.has_rewritten_names:
        _refuse_namesakes(reader, columns)
    predictor.confirm(lambda at: read_input(reader, columns[at], Feature(columns[at], "category"), rows))
    typed = predictor.with_dtypes(lambda at: input_dtype(reader, columns[at], predictor.features[at]))
    _refuse_doubtful_forms(typed, reader, columns)
    return typed


def _refuse_doubtful_forms(predictor: Predictor, reader: ColumnReader, columns: Sequence[str]) -> None:
    """Raise if a file with no types leaves open what a model that does not say what it takes was trained on.

    The wrong form often raises nothing: it just matches no label. So the model is tried on the other forms too.
    """
    import pandas as pd

    features, table = predictor.features, reader.table
    untyped = [
        at
        for at, feature in enumerate(features)
        if feature.kind == "any" and at not in predictor.unused_features and not table.column(columns[at]).as_given
    ]
    if not untyped:
        return
    unusual = {at: _unusual_numbers(reader, columns[at])[:_ROWS_TO_TRY] for at in untyped}
    rows = np.unique(np.concatenate([np.arange(0, table.rows, 1 + table.rows // _ROWS_TO_TRY), *unusual.values()]))
    frame = pd.DataFrame({one.name: read_input(reader, columns[at], one, rows) for at, one in enumerate(features)})
    for at in untyped:
        stored = table.column(columns[at])
        if not is_read_as_numbers(reader, stored, features[at]):
            _refuse_doubtful_gaps(predictor, frame, features[at], stored)
        elif stored.type == pa.bool_() and isinstance(features[at].dtype, NumberCells):
            _refuse_doubtful_truth_values(predictor, frame, at, stored)
        if not stored.is_typed and _could_be_numbers(reader, stored.name):
            _refuse_doubtful_numbers(predictor, frame, at, reader, stored, rows, unusual[at])


def _refuse_doubtful_numbers(
    predictor: Predictor, frame: pd.DataFrame, at: int, reader: ColumnReader, stored: RawColumn, rows: Ints, odd: Ints
) -> None:
    """Raise if a column such as 01 and 02 may have been text in training and is read as numbers, or the reverse."""
    feature, name, is_listed = predictor.features[at], stored.name, is_categorical(reader, stored.name)
    if not len(odd) and frame[feature.name].nunique() > _MOST_CODES:
        return
    if (responds := _responds(predictor, frame, feature.name)) and (is_listed or not len(odd)):
        return
    other = _with_categorical(reader, name, is_listed=not is_listed)
    retyped = _with_dtype(predictor, at, input_dtype(other, name, feature))
    reread = frame.assign(**{feature.name: read_input(other, name, retyped.features[at], rows)})
    if not _responds(retyped, reread, feature.name) or _are_alike(_pds(predictor, frame), _pds(retyped, reread)):
        return
    if responds:
        example = quoted(stored.untrimmed_text()[int(odd[0])].as_py())
        raise InputError(
            f"The model scores '{name}' differently as numbers and as text, such as {example}, and this file does "
            f"not show which it was trained on. For text, list it in data.categorical. Or else {_SUPPLY_TYPES}"
        )
    form, advice = ("numbers", "Take it out of") if is_listed else ("text", "List it in")
    raise InputError(
        f"The model responds to '{name}' only as {form}, and this file does not show which it holds. "
        f"{advice} data.categorical, or {_SUPPLY_TYPES}"
    )


def _refuse_doubtful_truth_values(predictor: Predictor, frame: pd.DataFrame, at: int, stored: RawColumn) -> None:
    """Raise if it matters that `read_excel`, unlike `read_csv`, makes numbers of truth values with gaps."""
    pds = _pds(_with_dtype(predictor, at, np.float64), frame)
    if pds is not None and not _are_alike(pds, _pds(predictor, frame)):
        raise InputError(
            f"The model scores '{stored.name}' differently as True and False and as 1.0 and 0.0, and with its gaps "
            f"nothing shows which it was trained on. To settle it, {_SUPPLY_TYPES}"
        )


def _refuse_doubtful_gaps(predictor: Predictor, frame: pd.DataFrame, feature: Feature, stored: RawColumn) -> None:
    """Raise if text that is read as a gap, such as NA or an empty cell, may have been a label in training."""

    def pds_with(label: str | None) -> Floats | None:
        column = frame[feature.name].mask(np.arange(len(frame)) % 2 == 0, np.nan if label is None else label)
        return _pds(predictor, frame.assign(**{feature.name: column}))

    written = stored.untrimmed_text().fill_null("").unique().to_pylist()
    for word in sorted(word for word in gap_words(stored).intersection(written) if feature.place_of(word) < 0):
        # An empty cell is nearly always a gap, so it is in doubt only if the model tells it from an unknown label.
        harmless = [None] if word else [None, "\ue000"]
        if (pds := pds_with(word)) is not None and not any(_are_alike(pds, pds_with(one)) for one in harmless):
            raise InputError(
                f"The model scores {word!r} in '{stored.name}' differently as text and as a gap, and this file does "
                f"not show which it was trained on. To settle it, {_SUPPLY_TYPES}"
            )


def _unusual_numbers(reader: ColumnReader, name: str) -> Ints:
    """The rows of a column of numbers that pandas reads as text unless told otherwise, such as 12% or "no file"."""
    import pandas as pd

    stored = reader.table.column(name)
    if stored.is_typed or not is_text(stored.type) or not _could_be_numbers(reader, name):
        return np.arange(0)
    text = reader.text(name)
    values = text.values.to_pandas()
    is_plain = pd.to_numeric(values, errors="coerce").notna() | values.isin(PANDAS_GAPS) | text.among(TRUTH_VALUES)
    return np.flatnonzero(text.rows_with(~is_plain.to_numpy(bool)))


def _could_be_numbers(reader: ColumnReader, name: str) -> bool:
    """Whether a column is read as numbers, or would be if data.categorical did not list it."""
    with suppress(InputError):
        return holds_numbers(_with_categorical(reader, name, is_listed=False), name)
    return False


def _with_dtype(predictor: Predictor, at: int, dtype: Any) -> Predictor:
    """The model with another dtype for the feature in this place."""
    return predictor.with_dtypes(lambda place: dtype if place == at else predictor.features[place].dtype)


def _with_categorical(reader: ColumnReader, name: str, *, is_listed: bool) -> ColumnReader:
    """The reader with a column put into data.categorical, or taken out."""
    listed, key = reader.hints.categorical, {column_key(name)}
    return replace(reader, hints=replace(reader.hints, categorical=listed | key if is_listed else listed - key))


def _responds(predictor: Predictor, frame: pd.DataFrame, name: str) -> bool:
    """Whether the model scores these rows, and scores them otherwise when one column is shuffled."""
    shuffled = frame.assign(**{name: frame[name].sample(frac=1, random_state=0).set_axis(frame.index)})
    before, after = _pds(predictor, frame), _pds(predictor, shuffled)
    return before is not None and after is not None and not _are_alike(before, after)


def _pds(predictor: Predictor, frame: pd.DataFrame) -> Floats | None:
    """The model's PDs; None if it refuses these rows."""
    with suppress(Exception):  # The model is somebody else's code. Scoring the loans reports what it says.
        return predictor.predict(frame)
    return None


def _are_alike(one: Floats | None, other: Floats | None) -> bool:
    """Whether the model gave PDs both times, and the same ones."""
    return one is not None and other is not None and np.allclose(one, other, atol=0, equal_nan=True)


def _refuse_namesakes(reader: ColumnReader, columns: Sequence[str]) -> None:
    """Raise if LightGBM would have given one of these columns the same name as another of the table."""
    spaced = {column.name.replace(" ", "_"): column.name for column in reader.table.columns if " " in column.name}
    if name := next((name for name in columns if name in spaced), None):
        raise InputError(
            f"LightGBM writes both '{name}' and '{spaced[name]}' as '{name}', so nothing shows which it reads. "
            'List its columns in the order of training: inputs = ["age", "income"].'
        )
