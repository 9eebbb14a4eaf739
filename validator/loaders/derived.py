"""Columns and conditions that the spec defines in SQL."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from validator.column_names import column_key
from validator.errors import InputError, Problems, rewording_problems
from validator.loaders.cells.labels import CodedText
from validator.loaders.cells.reader import ColumnReader
from validator.loaders.limits import check_limit
from validator.loaders.table import LabelledForms, RawColumn, in_memory_column, listed_in_quotes, locator, read_each
from validator.stats.arrays import Floats


@dataclass(frozen=True)
class DerivedColumns:
    """A table with the spec's derived columns added, and what is known of how they came about."""

    reader: ColumnReader
    """Reads the table with the new columns. One with the name of a stored column takes its place."""
    failed: set[str]
    """The columns that could not be worked out."""
    sources: dict[str, set[str]]
    """For each derived column, those that it is made from, directly or not. All are named by `column_key`."""


def with_derived(reader: ColumnReader, expressions: Mapping[str, str], problems: Problems) -> DerivedColumns:
    """Add a column for each expression, in order. One that fails is noted in `problems` and left out."""
    check_limit("derived columns", len(expressions), "data.derived", "Add them to the data instead.")
    failed: set[str] = set()
    sources: dict[str, set[str]] = {}
    for name, sql in expressions.items():
        evaluated = None
        with problems.gathering():
            evaluated = evaluate(reader, name, sql, f"data.derived.{name}", failed)
        kept = [column for column in reader.table.columns if column_key(column.name) != column_key(name)]
        if evaluated:
            column, inputs = evaluated
            kept.append(column)
            sources[column_key(name)] = inputs.union(*(sources.get(source, ()) for source in inputs))
        else:
            failed.add(column_key(name))
        reader = replace(reader, table=replace(reader.table, columns=kept))
    return DerivedColumns(reader, failed, sources)


def evaluate_conditions(
    reader: ColumnReader, key: str, named: dict[str, str], failed: set[str], problems: Problems
) -> dict[str, Floats]:
    """Work out SQL conditions for each row: 1 where true, 0 where false, and NaN where a gap leaves it open."""
    check_limit("conditions", len(named), key, "Join some of them with `and` or `or`.")
    verdicts = {}
    for name, sql in named.items():
        with problems.gathering():
            if evaluated := evaluate(reader, name, sql, f"{key}.{name}", failed):
                if not pa.types.is_boolean(evaluated[0].type):
                    raise InputError(f"{key}.{name} should be true or false for each row, like amount > 0.")
                verdicts[name] = np.asarray(evaluated[0].read().cast(pa.float64()))
    return verdicts


def evaluate(
    reader: ColumnReader, name: str, sql: str, place: str, failed: set[str]
) -> tuple[RawColumn, set[str]] | None:
    """Work out an SQL expression as a column, and name its inputs; None if one of them has `failed` already."""
    # DuckDB is slow to import.
    from validator.loaders.labelled_sql import in_meant_form
    from validator.loaders.sql import Expression

    expression = Expression(sql, place)
    inputs = set(map(column_key, expression.columns))
    if inputs & failed:
        return None
    stored = read_each(expression.columns, lambda column: reader.table.column(column, place))
    columns = read_each(stored, lambda one: _for_sql(in_meant_form(reader, stored[one], expression, place), one))
    labelled = [column for column in stored if stored[column].forms]
    hint = f" Mind the value labels of {listed_in_quotes(labelled)}: see docs/data.md." if labelled else ""
    with rewording_problems(lambda problem: problem + hint):
        values = expression.evaluate(columns, reader.table.rows)
    locate = reader.table.columns[0].locate if reader.table.columns else locator(reader.table.title)
    result = in_memory_column(name, values, locate, ".")
    if expression.is_a_column and (forms := stored[expression.columns[0]].forms):
        result = replace(result, forms=LabelledForms(*(replace(form, name=result.name) for form in forms)))
    return result, inputs


def _for_sql(reader: ColumnReader, name: str) -> pa.Array | pa.ChunkedArray:
    """A column as SQL sees it: typed as anywhere else, so alike for every file format, with gaps as NULL."""
    stored = reader.table.column(name)
    column = reader.typed(name)
    if isinstance(column, CodedText):
        return column.to_arrow()
    if column == "nested":
        return reader.text(name).to_arrow()
    if column == "date":
        return pa.array(reader.days(name), from_pandas=True).cast(pa.int32()).cast(pa.date32())
    if pa.types.is_signed_integer(stored.type):
        return stored.read().cast(pa.int64())
    values = np.where(np.isin(column.values, list(column.special_names)), np.nan, column.values)
    whole = (np.isnan(values) | ((values == np.trunc(values)) & (np.abs(values) < 2**53))).all()
    return pa.array(values, from_pandas=True).cast(pa.int64() if whole else pa.float64())
