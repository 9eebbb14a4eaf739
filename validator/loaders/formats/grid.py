"""What text files and spreadsheets share: a header somewhere near the top, and rows that may have slipped."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from validator.column_names import column_key
from validator.loaders.table import RawTable, TableRequest, is_blank, rows_named
from validator.stats.arrays import Ints

HEAD_ROWS = 200
DAMAGED_ROWS_NAMED = 100


@dataclass(frozen=True)
class Header:
    names: list[str]
    """Empty where a column has no name."""
    rows_above_data: int
    matches: int
    """How many of the expected names it holds."""


def find_header(head: Sequence[Sequence[str]], request: TableRequest) -> Header:
    """The first row with the most expected names; failing any, the first that is about as full as most rows."""
    if names := request.settings.column_names:
        return Header(list(names), 0, 0)
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    usual = max(Counter(filter(None, filled)).most_common(1), default=(0, 0))[0]
    merits = [
        (len(request.expected.intersection(map(column_key, row))), cells >= usual)
        for row, cells in zip(head[: HEAD_ROWS // 4], filled, strict=False)
    ]
    at = merits.index(max(merits))
    return Header([cell.strip() for cell in head[at]], at + 1, merits[at][0])


def without_unnamed(table: RawTable, row_numbers: Ints, request: TableRequest) -> RawTable:
    """A first column with no name is a row counter. A value past the last name means that the row has slipped."""
    last_named = max((at for at, column in enumerate(table.columns) if column.name), default=-1)
    slipped = np.zeros(table.rows, bool)
    for column in table.columns[last_named + 1 :]:
        slipped |= ~is_blank(column.read())
    kept = [
        replace(column, name=column.name or f"column {at + 1}")
        for at, column in enumerate(table.columns[: last_named + 1])
        if column.name or (at and not is_blank(column.read()).all())
    ]
    table = replace(table, columns=kept)
    if not slipped.any():
        return table
    request.problems.add(
        f"{table.name}, {rows_named(row_numbers[slipped], DAMAGED_ROWS_NAMED)}: there are values beyond the last "
        "named column, so cells have probably slipped to the right. Mend these rows, or give that column a name."
    )
    return table.take(np.flatnonzero(~slipped))
