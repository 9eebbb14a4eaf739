"""Reading a table's columns in the form that a supplied model was trained on."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from validator.column_names import column_key
from validator.errors import InputError
from validator.loaders.cells.labels import MISSING_MARKERS
from validator.loaders.cells.numerals import are_numbers
from validator.loaders.cells.reader import ColumnReader
from validator.loaders.table import RawColumn, is_number, is_text, value_type
from validator.models import Feature, Predictor
from validator.models.columns import name_lookup
from validator.portfolio import NumericColumn
from validator.stats.arrays import Ints

if TYPE_CHECKING:
    import pandas as pd

_ROWS_TO_CONFIRM = 100_000
"""About how many rows, spread over the table, a model's reading of its columns is tested on."""
_ROWS_TO_TRY = 300
"""About how many rows a model scores to show whether it takes a column of codes as text or as numbers."""
_MOST_CODES = 100
"""A column with more different values than this in those rows is taken to hold amounts, and not codes."""


def input_columns(reader: ColumnReader, features: Sequence[Feature]) -> list[str]:
    """The table's name for each feature, or the feature's own where the table lacks it."""
    present = [column.name for column in reader.table.columns]
    place_of = name_lookup(present)
    return [present[at] if (at := place_of(feature.name)) >= 0 else feature.name for feature in features]


def fit_to_table(predictor: Predictor, reader: ColumnReader, columns: Sequence[str]) -> Predictor:
    """The model, ready for these columns. Raises if they leave open how it was trained on them."""
    rows = np.arange(0, reader.table.rows, 1 + reader.table.rows // _ROWS_TO_CONFIRM)
    if predictor.has_rewritten_names:
        _refuse_namesakes(reader, columns)
    predictor.confirm(lambda at: read_input(reader, columns[at], Feature(columns[at], "category"), rows))
    typed = predictor.with_dtypes(lambda at: _dtype(reader, columns[at], predictor.features[at]))
    _refuse_misread_codes(typed, reader, columns)
    return typed


def _refuse_misread_codes(predictor: Predictor, reader: ColumnReader, columns: Sequence[str]) -> None:
    """Raise if a model that does not say what it takes responds to a column of codes only in their other form.

    A file with no types cannot show whether 01 and 02 were text or numbers in training, and the wrong form often
    raises nothing: it just matches no label.
    """
    import pandas as pd

    features = predictor.features
    untyped = [
        at
        for at, feature in enumerate(features)
        if feature.kind == "any"
        and at not in predictor.unused_features
        and not reader.table.column(columns[at]).is_typed
        and _holds_numbers(reader, columns[at])
    ]
    if not untyped:
        return
    rows = np.arange(0, reader.table.rows, 1 + reader.table.rows // _ROWS_TO_TRY)
    frame = pd.DataFrame({one.name: read_input(reader, columns[at], one, rows) for at, one in enumerate(features)})
    for at in untyped:
        name, feature = columns[at], features[at]
        if frame[feature.name].nunique() > _MOST_CODES or _responds(predictor, frame, feature.name):
            continue
        hints = replace(reader.hints, categorical=reader.hints.categorical ^ {column_key(name)})
        other = replace(reader, hints=hints)
        dtypes = {at: _dtype(other, name, feature) or np.float64}
        reread = frame.assign(**{feature.name: read_input(other, name, feature, rows)})
        if _responds(predictor.with_dtypes(dtypes.get), reread, feature.name):
            form, advice = ("text", "List it in") if _is_categorical(other, name) else ("numbers", "Take it out of")
            raise InputError(
                f"The model responds to '{name}' only as {form}, and this file does not show which it holds. "
                f"{advice} data.categorical, or supply Parquet or the pandas table with the types of training."
            )


def _responds(predictor: Predictor, frame: pd.DataFrame, name: str) -> bool:
    """Whether the model scores these rows, and scores them otherwise when one column is shuffled."""
    shuffled = frame.assign(**{name: frame[name].sample(frac=1, random_state=0).array})
    try:
        return not np.allclose(predictor.predict(frame), predictor.predict(shuffled), atol=0, equal_nan=True)
    except Exception:  # The model is somebody else's code. Scoring the loans reports what it says.
        return False


def _refuse_namesakes(reader: ColumnReader, columns: Sequence[str]) -> None:
    """Raise if LightGBM would have given one of these columns the same name as another of the table."""
    spaced = {column.name.replace(" ", "_"): column.name for column in reader.table.columns if " " in column.name}
    if name := next((name for name in columns if name in spaced), None):
        raise InputError(
            f"LightGBM writes both '{name}' and '{spaced[name]}' as '{name}', so nothing shows which it reads. "
            'List its columns in the order of training: inputs = ["age", "income"].'
        )


def read_input(reader: ColumnReader, name: str, feature: Feature, rows: Ints) -> pd.Series[Any]:
    """These rows of a column, in the form that a model's feature takes."""
    import pandas as pd

    stored = reader.table.column(name)
    as_numbers = _is_read_as_numbers(reader, stored, feature)
    if stored.as_given and feature.kind != "number":
        given: pd.Series[Any] = stored.as_given(rows)
        # Only pandas tells None from NaN, and other code may rely on anything about its columns.
        if (feature.kind == "any" and not as_numbers) or (given.dtype == object and feature.knows_none):
            return given
    if as_numbers:
        numbers = reader.numbers(name)
        values = numbers.values[rows]
        for stand_in, word in numbers.special_names.items():
            values[numbers.values[rows] == stand_in] = feature.stand_in(word)
        return _with_trained_gaps(pd.Series(values), stored, feature)
    # Untrimmed, for a model may tell "rent" from "rent ".
    text = stored.read().take(rows).cast(value_type(stored.type)).cast(pa.large_string())
    labels: pd.Series[Any] = text.dictionary_encode().to_pandas()
    markers = ("", *(MISSING_MARKERS if feature.labels else ()))
    gaps = [text for text in labels.cat.categories if text.strip().lower() in markers and feature.place_of(text) < 0]
    return _with_trained_gaps(labels.cat.remove_categories(gaps), stored, feature)


def _is_read_as_numbers(reader: ColumnReader, stored: RawColumn, feature: Feature) -> bool:
    """Whether a feature gets its column as numbers, and not as labels."""
    if feature.kind == "number":
        return True
    if feature.kind == "any" and not stored.is_typed and _is_categorical(reader, stored.name):
        return False
    if is_number(stored.type):
        return not (feature.has_codes and pa.types.is_integer(stored.type))
    if feature.kind == "category":
        has_fractions = any(re.fullmatch(r"-?\d+\.\d+", str(label)) for label in feature.labels)
        return has_fractions and stored.decimal == "," and _holds_numbers(reader, stored.name)
    return not stored.is_typed and _holds_numbers(reader, stored.name)


def _is_categorical(reader: ColumnReader, name: str) -> bool:
    """Whether the spec has the column read as categories."""
    return column_key(name) in reader.hints.categorical


def _holds_numbers(reader: ColumnReader, name: str) -> bool:
    """Whether a column of text is numbers, even if the spec has it read as categories."""
    if _is_categorical(reader, name):
        return bool(are_numbers(reader.text(name).values).all())
    return isinstance(reader.typed(name), NumericColumn)


def _with_trained_gaps(column: pd.Series[Any], stored: RawColumn, feature: Feature) -> pd.Series[Any]:
    """The column with its empty cells as the empty label, if the model has one. Raises if they could be two things."""
    forms = [*feature.gaps, *([""] if not stored.is_typed and "" in feature.labels else [])]
    if not forms or not column.hasnans:
        return column
    if len(forms) > 1:
        raise InputError(
            f"The model was fitted with both {forms[0]!r} and {forms[1]!r} in '{stored.name}' and scores them "
            "differently, but this table has one kind of gap. Hand over the pandas table that holds both from "
            "Python, or refit the model with one kind, or remove the model and give its PDs in models.NAME.pd."
        )
    return column if feature.gaps else column.astype(object).where(column.notna(), "")


def _dtype(reader: ColumnReader, name: str, feature: Feature) -> Any:
    """The type that a column has in pandas, as far as the feature may depend on it; or else None."""
    stored = reader.table.column(name)
    if feature.kind == "category":
        return None
    if feature.kind == "number":
        return np.float32 if stored.type == pa.float32() else None
    if stored.as_given:
        return stored.as_given(np.arange(0)).dtype
    if not _is_read_as_numbers(reader, stored, feature):
        return object
    if stored.is_typed:
        return None if pa.types.is_decimal(stored.type) else value_type(stored.type).to_pandas_dtype()
    # A text file has no types, so its columns get those that pandas.read_csv gives.
    values = reader.numbers(name).values
    if not (np.isfinite(values).all() and (values == values.round()).all()):
        return None
    return bool if is_text(stored.type) and reader.text(name).among(["true", "false"]).all() else np.int64
