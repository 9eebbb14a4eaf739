"""Reading a table's columns in the form that a supplied model was trained on."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from validator.column_names import column_key
from validator.errors import InputError
from validator.loaders.cells.labels import MISSING_MARKERS
from validator.loaders.cells.numerals import are_numbers
from validator.loaders.cells.reader import ColumnReader
from validator.loaders.table import RawColumn, is_number, is_text, quoted, value_type
from validator.models import Feature, Predictor
from validator.models.columns import NumberCells, name_lookup
from validator.portfolio import NumericColumn
from validator.stats.arrays import Floats, Ints

if TYPE_CHECKING:
    import pandas as pd

_ROWS_TO_CONFIRM = 100_000
"""About how many rows, spread over the table, a model's reading of its columns is tested on."""
_ROWS_TO_TRY = 300
"""About how many rows a model scores to show whether it takes a column of codes as text or as numbers."""
_MOST_CODES = 100
"""A column with more different values than this in those rows is taken to hold amounts, and not codes."""
_PANDAS_GAPS = frozenset(
    [
        "",
        "#N/A",
        "#N/A N/A",
        "#NA",
        "-1.#IND",
        "-1.#QNAN",
        "-NaN",
        "-nan",
        "1.#IND",
        "1.#QNAN",
        "<NA>",
        "N/A",
        "NA",
        "NULL",
        "NaN",
        "None",
        "n/a",
        "nan",
        "null",
    ]
)
"""The texts that `pandas.read_csv` reads as a gap."""
_TRUTH_VALUES = ("true", "false")
_SUPPLY_TYPES = "supply Parquet or the pandas table with the types of training."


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
        if not _is_read_as_numbers(reader, stored, features[at]):
            _refuse_doubtful_gaps(predictor, frame, features[at], stored)
        elif stored.type == pa.bool_() and isinstance(features[at].dtype, NumberCells):
            _refuse_doubtful_truth_values(predictor, frame, at, stored)
        if not stored.is_typed and _could_be_numbers(reader, stored.name):
            _refuse_doubtful_numbers(predictor, frame, at, reader, stored, rows, unusual[at])


def _refuse_doubtful_numbers(
    predictor: Predictor, frame: pd.DataFrame, at: int, reader: ColumnReader, stored: RawColumn, rows: Ints, odd: Ints
) -> None:
    """Raise if a column such as 01 and 02 may have been text in training and is read as numbers, or the reverse."""
    feature, name, is_listed = predictor.features[at], stored.name, _is_categorical(reader, stored.name)
    if not len(odd) and frame[feature.name].nunique() > _MOST_CODES:
        return
    if (responds := _responds(predictor, frame, feature.name)) and (is_listed or not len(odd)):
        return
    other = _with_categorical(reader, name, is_listed=not is_listed)
    retyped = _with_dtype(predictor, at, _dtype(other, name, feature))
    reread = frame.assign(**{feature.name: read_input(other, name, retyped.features[at], rows)})
    if not _responds(retyped, reread, feature.name) or _are_alike(_pds(predictor, frame), _pds(retyped, reread)):
        return
    if responds:
        raise InputError(
            f"The model scores '{name}' differently as numbers and as text, such as "
            f"{quoted(_written(stored)[int(odd[0])].as_py())}, and this file does not show which it was trained on. "
            f"For text, list it in data.categorical. Or else {_SUPPLY_TYPES}"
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

    written = _written(stored).fill_null("").unique().to_pylist()
    for word in sorted(word for word in _gap_words(stored).intersection(written) if feature.place_of(word) < 0):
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
    is_plain = pd.to_numeric(values, errors="coerce").notna() | values.isin(_PANDAS_GAPS) | text.among(_TRUTH_VALUES)
    return np.flatnonzero(text.rows_with(~is_plain.to_numpy(bool)))


def _could_be_numbers(reader: ColumnReader, name: str) -> bool:
    """Whether a column is read as numbers, or would be if data.categorical did not list it."""
    with suppress(InputError):
        return _holds_numbers(_with_categorical(reader, name, is_listed=False), name)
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


def read_input(reader: ColumnReader, name: str, feature: Feature, rows: Ints) -> pd.Series[Any]:
    """These rows of a column, in the form that a model's feature takes."""
    stored = reader.table.column(name)
    if feature.kind == "any":
        # Explanations vary numbers as floats. The feature has a dtype only if that turns them back without loss.
        whole = _in_pandas(reader, name, feature) if feature.dtype is None else _numbers(reader, name, feature)
        return whole.take(rows).reset_index(drop=True)
    if stored.as_given and stored.is_pandas and feature.kind == "category" and feature.knows_none:
        given: pd.Series[Any] = stored.as_given(rows)
        if given.dtype == object:
            return given
    if _is_read_as_numbers(reader, stored, feature):
        return _with_trained_gaps(_numbers(reader, name, feature).take(rows).reset_index(drop=True), stored, feature)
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
        return _shared_dtype(reader, name, feature) if feature.is_shared and stored.as_given else None
    if feature.kind == "number":
        return np.float32 if stored.type == pa.float32() else None
    if not _is_read_as_numbers(reader, stored, feature):
        return None
    given, numbers = _in_pandas(reader, name, feature), reader.numbers(name).values
    is_plain = isinstance(given.dtype, np.dtype) and given.dtype.kind in "biu" and (np.abs(numbers) < 2**53).all()
    if is_plain or given.dtype.kind == "f":
        return given.dtype
    distinct, first = np.unique(numbers, return_index=True)
    if (given.map(repr) if given.dtype == object else given).nunique(dropna=False) > len(distinct):
        return None  # As numbers, some cells would be one: long ids, or None and NaN.
    return NumberCells(distinct, given.take(first).reset_index(drop=True))


def _shared_dtype(reader: ColumnReader, name: str, feature: Feature) -> Any:
    """The source's dtype for a category that other code gets too; None if that would change a label or a gap."""
    import pandas as pd

    dtype: Any = _in_pandas(reader, name, feature).dtype
    is_category = isinstance(dtype, pd.CategoricalDtype)
    if feature.knows_none or not (is_category or (dtype.kind in "biuf" and feature.dtype != "category")):
        return None
    with suppress(TypeError, ValueError):
        labels = pd.Series(feature.labels, dtype=object)
        if labels.astype(dtype.categories.dtype if is_category else dtype).tolist() == labels.tolist():
            return dtype
    return None


def _in_pandas(reader: ColumnReader, name: str, feature: Feature) -> pd.Series[Any]:
    """A whole column as pandas holds it or reads it: by its type in the source, or else as `read_csv` does."""
    import pandas as pd

    stored = reader.table.column(name)
    if stored.as_given:
        try:
            given: pd.Series[Any] = stored.as_given(np.arange(reader.table.rows))
        except (pa.ArrowException, TypeError, ValueError) as error:
            raise InputError(
                f"pandas cannot read '{name}' in its stored type: {error}. Save it again as the model had it."
            ) from None
        return given
    if not _is_read_as_numbers(reader, stored, feature):
        labels: pd.Series[Any] = _written(stored).to_pandas()
        gaps = [word for word in _gap_words(stored) if feature.place_of(word) < 0]
        return _with_trained_gaps(labels.mask(labels.isna() | labels.isin(gaps), np.nan), stored, feature)
    if stored.is_typed:
        return pd.Series(stored.read().cast(value_type(stored.type)).to_pandas())
    numbers, text = _numbers(reader, name, feature), reader.text(name).without_markers()
    if len(text.values) and text.among(_TRUTH_VALUES).all():
        return (numbers == 1).astype(object).mask(numbers.isna()) if numbers.hasnans else numbers == 1
    mark = reader.hints.decimal or stored.decimal or "."
    if not (numbers % 1 == 0).all() or pc.any(pc.match_substring_regex(text.values, rf"\d[{mark}eE]")).as_py():
        return numbers
    if pc.all(pc.match_substring_regex(text.values, r"^-?\d+$")).as_py():  # From the text, to keep every digit.
        return pd.Series(pd.to_numeric(text.values.to_pandas()).to_numpy()[text.codes])
    return numbers.astype(np.int64)


def _gap_words(stored: RawColumn) -> frozenset[str]:
    """The texts that pandas reads as a gap in a column that it is given no dtype for."""
    return frozenset([""]) if stored.is_typed else _PANDAS_GAPS


def _written(stored: RawColumn) -> pa.ChunkedArray:
    """A column as text. It is untrimmed, for a model may tell "rent" from "rent "."""
    return stored.read().cast(value_type(stored.type)).cast(pa.large_string())


def _numbers(reader: ColumnReader, name: str, feature: Feature) -> pd.Series[Any]:
    """A whole column as numbers, with the model's own stand-in for each special word."""
    import pandas as pd

    numbers = reader.numbers(name)
    values = numbers.values.copy() if numbers.special_names else numbers.values
    for stand_in, word in numbers.special_names.items():
        values[numbers.values == stand_in] = feature.stand_in(word)
    return pd.Series(values, copy=False)
