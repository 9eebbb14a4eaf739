"""What text files and spreadsheets share: a header somewhere near the top, and rows that may have slipped."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from validator.column_names import column_key
from validator.loaders.cells.numerals import are_numbers
from validator.loaders.table import RawTable, TableRequest, is_blank, rows_named
from validator.stats.arrays import Ints

HEAD_ROWS = 200
"""How many rows at the top of a file are looked at to find its layout."""
DAMAGED_ROWS_NAMED = 100
"""The most damaged rows whose numbers a message lists."""


@dataclass(frozen=True)
class Header:
    """The row of column names, and where the data starts below it."""

    names: list[str]
    """The columns' names; empty where a column has none."""
    rows_above_data: int
    matches: int
    """How many of the column names that the spec expects are in this row."""


def find_header(head: Sequence[Sequence[str]], request: TableRequest) -> Header:
    """Find the header: the first row with the most expected names, or else the first about as full as most."""
    if names := request.settings.column_names:
        return Header(list(names), 0, 0)
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    usual = max(Counter(filter(None, filled)).most_common(1), default=(0, 0))[0]
    merits = [
        (len(request.expected.intersection(map(column_key, row))), cells >= usual)
        for row, cells in zip(head[: HEAD_ROWS // 4], filled, strict=False)
    ]
    best = merits.index(max(merits))
    # A header has no name over the row labels that pandas and R write, and so is one cell short.
    if best and not merits[best][0] and filled[best - 1] == usual - 1 > 1:
        best -= _holds_numbers(head[best]) and not _holds_numbers(head[best - 1])
    return Header([cell.strip() for cell in head[best]], best + 1, merits[best][0])


def _holds_numbers(row: Sequence[str]) -> bool:
    return bool(are_numbers(pa.array(row, pa.large_string())).any())


def without_unnamed(table: RawTable, row_numbers: Ints, request: TableRequest) -> RawTable:
    """The table without unnamed columns at its edges, and without rows whose cells have slipped into them."""
    last_named = max((index for index, column in enumerate(table.columns) if column.name), default=-1)
    slipped = np.zeros(table.rows, bool)
    for column in table.columns[last_named + 1 :]:
        slipped |= ~is_blank(column.read())
    kept = [
        replace(column, name=column.name or f"column {index + 1}")
        for index, column in enumerate(table.columns[: last_named + 1])
        if column.name or (index and not is_blank(column.read()).all())
    ]
    index_column = next((column for column in table.columns[:1] if not column.name), None)
    table = replace(table, columns=kept, row_labels=index_column)
    if not slipped.any():
        return table
    request.problems.add(
        f"{table.name}, {rows_named(row_numbers[slipped], DAMAGED_ROWS_NAMED)}: there are values beyond the last "
        "named column, so cells have probably slipped to the right. Mend these rows, or give that column a name."
    )
    return table.take(np.flatnonzero(~slipped))
