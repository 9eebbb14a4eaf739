"""Rows of totals and subtotals, which reports put among the loans."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from validator.column_names import column_key
from validator.loaders.cells.labels import as_text
from validator.loaders.cells.numerals import parse_numbers
from validator.loaders.table import RawColumn, RawTable, is_blank, is_number, value_type
from validator.results import say, say_count
from validator.stats.arrays import Flags, Floats, Ints

_TOTAL = "(?:grand |sub[ -]?)?tota(?:l|ls|le|les)|итого?|всего|gesamt(?:summe|ergebnis)?|razem|toplam|[合总總小][计計]"
_BARE_LABEL = rf"(?i)^\PL*(?:{_TOTAL}|sum|summe|suma|average|mean|overall|среднее)\PL*$"
"""A pattern for a label that says only that the row is a total, like "Total:" or "Grand total"."""
_LABEL = rf"{_BARE_LABEL}|^(?:.*\PL)?(?:{_TOTAL})(?:\PL.*)?$"
"""A pattern for any label that a total may have, like "North Total"."""
_FEWEST_ADDENDS = 3
"""The fewest numbers whose sum is taken to be no coincidence."""


def without_totals(table: RawTable, target: str) -> RawTable:
    """The table without its rows of totals, and with a note that counts them."""
    columns = [
        column
        for column in table.columns
        if is_number(column.type) or _holds_strings(column) or pa.types.is_temporal(column.type)
    ]
    outcome = next((column for column in columns if column_key(column.name) == column_key(target)), None)
    labels = _suspect_rows(columns, outcome, table.rows) if columns and table.rows else {}
    if not 0 < len(labels) < table.rows or not len(totals := _totals_among(labels, columns, outcome, table.rows)):
        return table
    note = say_count(
        "{count} row of totals in {source} is left out.",
        "{count} rows of totals in {source} are left out.",
        len(totals),
        source=table.name or say("the supplied table"),
    )
    return replace(table.take(np.delete(np.arange(table.rows), totals)), notes=[*table.notes, note])


def _suspect_rows(columns: list[RawColumn], outcome: RawColumn | None, count: int) -> dict[int, str]:
    """The rows that may be totals, each with its label or "".

    Reading every column of a Parquet file is slow. So beyond the first column, a label is sought only in the rows
    that lack their first cell, and in a last row that lacks its outcome. Only the last row needs no label.
    """
    first, last = columns[0].read(), count - 1
    first = first.cast(pa.large_string()) if _holds_strings(first) else first  # Once, for both uses.
    odd = is_blank(first).copy()
    odd[last] |= outcome is not None and is_blank(outcome.read()[last:])[0]
    labels = {last: ""} if odd[last] else {}
    for column in filter(_holds_strings, columns[1:] if odd.any() else ()):
        values = column.read()
        if found := _labels_in(values.filter(odd), np.flatnonzero(odd)):
            of_loans = set(_labels_in(values.filter(~odd), np.flatnonzero(~odd)).values())
            labels |= {row: label for row, label in found.items() if label not in of_loans}
    return labels | _labels_in(first, np.arange(count))


def _labels_in(values: pa.ChunkedArray, rows: Ints) -> dict[int, str]:
    """The cells that have the label of a total, by their row."""
    if not _holds_strings(values):
        return {}
    text = values.cast(pa.large_string())
    found = np.asarray(pc.match_substring_regex(text, _LABEL).fill_null(False))
    return dict(zip(rows[found].tolist(), text.filter(found).to_pylist(), strict=True))


def _totals_among(suspects: dict[int, str], columns: list[RawColumn], outcome: RawColumn | None, count: int) -> Ints:
    """The suspect rows that are totals.

    A borrower may be called Total, so it takes two signs of three: a label, a gap where no loan has one, and a sum.
    """
    rows = np.array(sorted(suspects))
    labels = np.array([suspects[row] for row in rows.tolist()], object)
    loans = np.ones(count, bool)
    loans[rows] = False
    gap = np.zeros(len(rows), bool)
    for column in columns:
        blank = is_blank(column.read())
        gap |= blank[rows] & ~blank[loans].any()
        if column is outcome:
            gap |= blank[rows] & np.asarray(pc.match_substring_regex(labels, _BARE_LABEL))
    labelled = labels != ""
    totals = labelled & gap
    if (doubtful := labelled ^ gap).any():
        totals |= doubtful & np.any([_are_sums(column, rows, loans) for column in columns], axis=0)
    # A label that some loan has too, or two rows running, is a category, such as the rating "Average".
    running = (np.diff(rows) == 1) & (labels[1:] == labels[:-1])
    of_loans = {*labels[~totals], *labels[1:][running]}
    return np.asarray(rows[totals & np.array([label not in of_loans for label in labels])])


def _are_sums(column: RawColumn, rows: Ints, loans: Flags) -> Flags:
    """Which of these rows hold the sum of the loans above them: of all, or of those since the previous such row."""
    numbers = _numbers(column)
    addends = np.where(loans & (numbers > 0) & np.isfinite(numbers), numbers, 0)
    sums, counts = np.cumsum(addends)[rows], np.cumsum(addends > 0)[rows]
    spans = [(sums, counts), (np.diff(sums, prepend=0), np.diff(counts, prepend=0))]
    equal = [np.isclose(numbers[rows], total, rtol=1e-6) & (count >= _FEWEST_ADDENDS) for total, count in spans]
    return np.asarray(np.any(equal, axis=0))


def _numbers(column: RawColumn) -> Floats:
    """Each cell's number, or NaN."""
    values = column.read()
    if is_number(column.type):
        return np.asarray(values.cast(value_type(column.type)).cast(pa.float64(), safe=False), np.float64)
    if not _holds_strings(column):
        return np.full(len(values), np.nan)
    text = as_text(values)
    return text.per_row(parse_numbers(text.values, None, column.decimal).values, np.nan)


def _holds_strings(column: RawColumn | pa.ChunkedArray) -> bool:
    """Whether a column holds text, and not bytes that may or may not be text."""
    return value_type(column.type) in (pa.string(), pa.large_string())
