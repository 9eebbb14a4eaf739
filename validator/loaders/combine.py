"""Several files as one table: a file for each sample, and scores joined by id."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from validator.column_names import column_key
from validator.errors import InputError
from validator.loaders.cells.labels import as_text
from validator.loaders.cells.numerals import are_numbers
from validator.loaders.cells.reader import ColumnReader, TypingHints
from validator.loaders.limits import check_size
from validator.loaders.table import (
    LabelledForms,
    RawColumn,
    RawTable,
    TableRequest,
    is_bytes,
    is_number,
    is_text,
    take_rows,
    value_type,
)
from validator.results import first_few, say, say_count
from validator.stats.arrays import Ints


def stack_samples(by_sample: Mapping[str, RawTable]) -> RawTable:
    """One table below the other, with the columns that all of them have."""
    tables = list(by_sample.values())
    starts = np.cumsum([0, *(table.rows for table in tables)])
    name = ", ".join(table.name for table in tables)
    check_size(name, starts[-1], 0)
    columns, partial_names = [], []
    titles = {column_key(column.name): column.name for table in tables[::-1] for column in table.columns}
    for key, title in titles.items():
        if all(key in table for table in tables):
            parts = [table.by_name[key] for table in tables]
            columns += [_stack_column([part[0] for part in parts], starts)] * max(map(len, parts))
        else:
            partial_names.append(title)
    note = say("Columns that not every sample's file has are left out: {names}.", names=first_few(partial_names))
    notes = [*(own for table in tables for own in table.notes), *([note] if partial_names else [])]
    return RawTable(name, int(starts[-1]), columns, notes, {sample: table.rows for sample, table in by_sample.items()})


def _stack_column(parts: Sequence[RawColumn], starts: Ints) -> RawColumn:
    """One column from its part in each file, in a type that holds them all."""
    kinds = {value_type(part.type) for part in parts} - {pa.null()}
    if len(kinds) == 1 and (is_number(*kinds) or is_bytes(*kinds) or pa.types.is_timestamp(*kinds)):
        (kind,) = kinds
    elif all(map(is_number, kinds)):
        kind = pa.int64() if all(map(pa.types.is_integer, kinds)) else pa.float64()
    else:
        kind = parts[0].type if any(map(pa.types.is_nested, kinds)) else pa.large_string()
    decimal = max((part.decimal for part in parts if part.decimal), default=None)  # The point, if files differ.

    def locate(rows: Ints) -> str:
        file = np.searchsorted(starts, rows, side="right") - 1
        return "; ".join(parts[index].locate(rows[file == index] - starts[index]) for index in np.unique(file))

    fault = next((part.fault for part in parts if part.fault), None)
    read = partial(_read_stacked, parts, kind, decimal)
    stacked = RawColumn(parts[0].name, kind, read, locate, decimal, fault, all(part.is_typed for part in parts))
    if all(part.as_given for part in parts):
        stacked = replace(stacked, as_given=partial(_given_stacked, parts, np.diff(starts)))
    if not any(part.forms for part in parts):
        return stacked
    by_form = zip(*(part.forms or (part, part) for part in parts), strict=True)
    return replace(stacked, forms=LabelledForms(*(_stack_column(form, starts) for form in by_form)))


def _given_stacked(parts: Sequence[RawColumn], sizes: Ints, rows: Ints) -> Any:
    """Some rows of a column, as pandas reads and stacks its parts."""
    import pandas as pd

    given = [part.as_given(np.arange(size)) for part, size in zip(parts, sizes, strict=True) if part.as_given]
    return pd.concat(given).take(rows).reset_index(drop=True)


def _read_stacked(parts: Sequence[RawColumn], kind: pa.DataType, decimal: str | None) -> pa.ChunkedArray:
    """Read each file's part of a column, one below the other, in a common type."""
    if kind == pa.large_string():
        return pa.chunked_array([_part_as_text(part, decimal) for part in parts], kind)
    return pa.chunked_array([chunk.cast(kind, safe=False) for part in parts for chunk in part.read().chunks], kind)


def _part_as_text(part: RawColumn, decimal: str | None) -> pa.Array:
    """One file's part as text, with its numbers in the decimal mark of the whole."""
    if is_text(part.type) and part.decimal in (None, decimal):
        return part.untrimmed_text().combine_chunks()
    text = as_text(part.read())
    values = text.values
    if is_number(part.type):
        values = pc.replace_substring(values, ".", decimal or ".")
    elif part.decimal == "," and decimal == ".":
        with_point = pc.replace_substring(pc.replace_substring_regex(values, r"\.(\d{3})", r" \1"), ",", ".")
        values = pc.if_else(are_numbers(values), with_point, values)
    return text.mapped(values).to_arrow()


def join_scores(loans: RawTable, scores: RawTable, id_name: str, request: TableRequest) -> RawTable:
    """The loans, in their order, with the score file's other columns. A loan that is not in it gets gaps."""
    loan_column, _ = (table.column(id_name, "data.id") for table in (loans, scores))
    loan_ids = ColumnReader(loans, TypingHints()).id_texts(id_name)
    reader = ColumnReader(scores, TypingHints())
    score_ids = reader.id_texts(id_name)
    fix = "so these scores fit no one loan. Keep one row for each id."
    repeated = score_ids.rows_with(score_ids.counts() > 1)
    reader.refuse_each(id_name, {f"is empty, {fix}": score_ids.codes < 0, f"repeats, {fix}": repeated})
    partner = np.asarray(pc.index_in(loan_ids.to_arrow(), score_ids.to_arrow()).fill_null(-1))
    unmatched = np.flatnonzero(partner < 0)
    # An excluded loan needs no score. Any other that lacks one is refused when the scores are read.
    may_be_excluded = request.settings.exclusions and any(name in scores for name in request.scores)
    may_lack = may_be_excluded or request.settings.unscored == "exclude"
    if len(unmatched) == loans.rows or (len(unmatched) and not may_lack):
        raise InputError(
            f"{loan_column.locate(unmatched)}: '{id_name}' has no match in {scores.name}. Check that both files write "
            'ids alike (0123 is not 123), or set data.unscored = "exclude" to leave these loans out.'
        )
    matched = np.unique(partner[partner >= 0])
    spare, repeats = scores.rows - len(matched), loans.rows - len(unmatched) - len(matched)
    spare_note = say_count(
        "{count} row of {file} matches no loan and is not used.",
        "{count} rows of {file} match no loan and are not used.",
        spare,
        file=scores.name,
    )
    repeats_note = say_count(
        "{count} row repeats the id of another, and takes the same scores from {file}.",
        "{count} rows repeat the id of another, and take the same scores from {file}.",
        repeats,
        file=scores.name,
    )
    notes = [
        *loans.notes,
        *scores.notes,
        *(note for note, rows in [(spare_note, spare), (repeats_note, repeats)] if rows),
    ]
    joined = [
        replace(take_rows(column, partner), locate=partial(_locate_joined, column, loan_column, partner))
        for column in scores.columns
        if column.name not in loans or column_key(column.name) in request.scores
    ]
    return replace(loans, name=f"{loans.title}, {scores.name}", columns=[*loans.columns, *joined], notes=notes)


def _locate_joined(column: RawColumn, loan_column: RawColumn, partner: Ints, rows: Ints) -> str:
    """The place of rows in the score file, or in the loans' file if none of them has a match."""
    partners = partner[rows][partner[rows] >= 0]
    return column.locate(np.unique(partners)) if len(partners) else loan_column.locate(rows)
