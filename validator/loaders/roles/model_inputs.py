"""Reading a table's columns in the form that a supplied model was trained on."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from validator.column_names import column_key
from validator.errors import InputError
from validator.loaders.cells.labels import MISSING_MARKERS
from validator.loaders.cells.numerals import are_numbers
from validator.loaders.cells.reader import ColumnReader
from validator.loaders.table import RawColumn, is_number, value_type
from validator.models import Feature
from validator.models.columns import NumberCells, name_lookup
from validator.portfolio import NumericColumn
from validator.stats.arrays import Ints

if TYPE_CHECKING:
    import pandas as pd

PANDAS_GAPS = frozenset(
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
TRUTH_VALUES = ("true", "false")


def input_columns(reader: ColumnReader, features: Sequence[Feature]) -> list[str]:
    """The table's name for each feature, or the feature's own where the table lacks it."""
    present = [column.name for column in reader.table.columns]
    place_of = name_lookup(present)
    return [present[at] if (at := place_of(feature.name)) >= 0 else feature.name for feature in features]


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
    if is_read_as_numbers(reader, stored, feature):
        return _with_trained_gaps(_numbers(reader, name, feature).take(rows).reset_index(drop=True), stored, feature)
    labels: pd.Series[Any] = stored.untrimmed_text(rows).dictionary_encode().to_pandas()
    markers = ("", *(MISSING_MARKERS if feature.labels else ()))
    gaps = [text for text in labels.cat.categories if text.strip().lower() in markers and feature.place_of(text) < 0]
    return _with_trained_gaps(labels.cat.remove_categories(gaps), stored, feature)


def is_read_as_numbers(reader: ColumnReader, stored: RawColumn, feature: Feature) -> bool:
    """Whether a feature gets its column as numbers, and not as labels."""
    if feature.kind == "number":
        return True
    if feature.kind == "any" and not stored.is_typed and is_categorical(reader, stored.name):
        return False
    if is_number(stored.type):
        return not (feature.has_codes and pa.types.is_integer(stored.type))
    if feature.kind == "category":
        has_fractions = any(re.fullmatch(r"-?\d+\.\d+", str(label)) for label in feature.labels)
        return has_fractions and stored.decimal == "," and holds_numbers(reader, stored.name)
    return not stored.is_typed and holds_numbers(reader, stored.name)


def is_categorical(reader: ColumnReader, name: str) -> bool:
    """Whether the spec has the column read as categories."""
    return column_key(name) in reader.hints.categorical


def holds_numbers(reader: ColumnReader, name: str) -> bool:
    """Whether a column of text is numbers, even if the spec has it read as categories."""
    if is_categorical(reader, name):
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


def input_dtype(reader: ColumnReader, name: str, feature: Feature) -> Any:
    """The type that a column has in pandas, as far as the feature may depend on it; or else None."""
    stored = reader.table.column(name)
    if feature.kind == "category":
        return _shared_dtype(reader, name, feature) if feature.is_shared and stored.as_given else None
    if feature.kind == "number":
        return np.float32 if stored.type == pa.float32() else None
    if not is_read_as_numbers(reader, stored, feature):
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
    if not is_read_as_numbers(reader, stored, feature):
        labels: pd.Series[Any] = stored.untrimmed_text().to_pandas()
        gaps = [word for word in gap_words(stored) if feature.place_of(word) < 0]
        return _with_trained_gaps(labels.mask(labels.isna() | labels.isin(gaps), np.nan), stored, feature)
    if stored.is_typed:
        return pd.Series(stored.read().cast(value_type(stored.type)).to_pandas())
    numbers, text = _numbers(reader, name, feature), reader.text(name).without_markers()
    if len(text.values) and text.among(TRUTH_VALUES).all():
        return (numbers == 1).astype(object).mask(numbers.isna()) if numbers.hasnans else numbers == 1
    mark = reader.hints.decimal or stored.decimal or "."
    if not (numbers % 1 == 0).all() or pc.any(pc.match_substring_regex(text.values, rf"\d[{mark}eE]")).as_py():
        return numbers
    if pc.all(pc.match_substring_regex(text.values, r"^-?\d+$")).as_py():  # From the text, to keep every digit.
        return pd.Series(pd.to_numeric(text.values.to_pandas()).to_numpy()[text.codes])
    return numbers.astype(np.int64)


def gap_words(stored: RawColumn) -> frozenset[str]:
    """The texts that pandas reads as a gap in a column that it is given no dtype for."""
    return frozenset([""]) if stored.is_typed else PANDAS_GAPS


def _numbers(reader: ColumnReader, name: str, feature: Feature) -> pd.Series[Any]:
    """A whole column as numbers, with the model's own stand-in for each special word."""
    import pandas as pd

    numbers = reader.numbers(name)
    values = numbers.values.copy() if numbers.special_names else numbers.values
    for stand_in, word in numbers.special_names.items():
        values[numbers.values == stand_in] = feature.stand_in(word)
    return pd.Series(values, copy=False)
