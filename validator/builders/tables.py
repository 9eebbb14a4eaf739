"""The raw table: adding columns to it, handing it to a model, and saving it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from validator.column_names import column_key
from validator.loaders import ColumnReader
from validator.loaders.roles.model_inputs import input_columns, read_input
from validator.loaders.table import in_memory_column, is_text, value_type
from validator.models import Feature, Predictor
from validator.models.kinds.modular import Modular
from validator.stats.arrays import Floats, Ints


def with_columns(reader: ColumnReader, columns: Mapping[str, pa.Array | pa.ChunkedArray]) -> ColumnReader:
    """The reader with these columns added. One with the name of a stored column takes its place."""
    table, replaced = reader.table, set(map(column_key, columns))
    added = [in_memory_column(name, values, table.columns[0].locate, ".") for name, values in columns.items()]
    kept = [column for column in table.columns if column_key(column.name) not in replaced]
    return replace(reader, table=replace(table, columns=[*kept, *added]))


def in_double_precision(reader: ColumnReader) -> ColumnReader:
    """The reader with its single-precision columns in double precision.

    A single-precision 0.7 becomes 0.7 once and for all, so that it is on one side of an edge for every reader.
    """
    names = [column.name for column in reader.table.columns if value_type(column.type) == pa.float32()]
    names = [name for name in names if len(reader.table.by_name[column_key(name)]) == 1]
    exact = replace(reader, hints=replace(reader.hints, exact=frozenset(map(column_key, names))))
    return with_columns(reader, {name: pa.array(exact.numbers(name).values, from_pandas=True) for name in names})


def free_name(reader: ColumnReader, wanted: str, taken: Collection[str] = ()) -> str:
    """The wanted name for a new column, lengthened until no column has it."""
    while wanted in reader.table or column_key(wanted) in map(column_key, taken):
        wanted += "_built"
    return wanted


def input_frame(reader: ColumnReader, features: Sequence[Feature], rows: Ints) -> pd.DataFrame:
    """The raw columns of these features and rows, as the dossier will hand them to the model."""
    columns = {}
    for feature, name in zip(features, input_columns(reader, features), strict=True):
        reader.table.column(name, "the model needs it")
        columns[feature.name] = read_input(reader, name, feature, rows)
    return pd.DataFrame(columns, copy=False)


def model_outputs(model: Predictor, frame: pd.DataFrame) -> dict[str, Floats]:
    """A model's PD, score and module scores, each by the word that its column's name starts with."""
    outputs = {"pd": model.predict(frame)} if model.gives_pd else {}
    if model.gives_points:
        outputs["score"] = model.points(frame)
    return outputs | (model.module_scores(frame) if isinstance(model, Modular) else {})


def as_arrow(reader: ColumnReader, numeric: Collection[str]) -> pa.Table:
    """The table to save, with the text columns in `numeric` as numbers.

    Parquet cannot say which decimal mark the file had.
    """
    columns, wanted = {}, set(map(column_key, numeric))
    for stored in reader.table.columns:
        if not stored.name or len(reader.table.by_name[column_key(stored.name)]) > 1:
            continue
        columns[stored.name] = stored.read()
        if is_text(stored.type) and column_key(stored.name) in wanted:
            columns[stored.name] = _as_numbers(reader, stored.name)
    return pa.table(columns)


def _as_numbers(reader: ColumnReader, name: str) -> pa.Array:
    """A text column as numbers; or, if it holds special words, as text that reads back the same."""
    column = reader.numbers(name)
    numbers = pa.array(column.values, from_pandas=True)
    if not column.special_names:
        return numbers
    mark = reader.hints.decimal or "."
    # With an exponent, no number can be taken for one with a thousands mark.
    written = [None if np.isnan(value) else np.format_float_scientific(value, trim="0") for value in column.values]
    words = [column.special_names.get(value) for value in column.values]
    return pa.array([word or (text and text.replace(".", mark)) for word, text in zip(words, written, strict=True)])
