"""Telling a sheet on which a table goes on from one of notes or lookups."""

from collections.abc import Sequence
from datetime import date

Rows = Sequence[Sequence[object]]
"""The cells of a sheet's first rows."""

_LEAST_FILLED = 0.7
"""How full a row must be, beside the table's emptier ones: later loans may lack an outcome."""
_MOST_UNLIKE = 0.2
"""The share of a row's cells that may be of a kind that the table's first rows do not have in that column."""


def continues(table: Rows, other: Rows) -> bool:
    """Whether most of the other rows are like the table's, and so is the first, where a header would be."""
    known, rows = _shapes(table), _shapes(other)
    if not known or not rows:
        return False
    seen, fewest = set().union(*known), _LEAST_FILLED * sorted(map(len, known))[len(known) // 10]
    alike = [
        len(row) >= fewest and len(row - seen) <= _MOST_UNLIKE * len(row) and any(kind != "word" for _, kind in row)
        for row in rows
    ]
    return alike[0] and 2 * sum(alike) > len(alike)


def _shapes(rows: Rows) -> list[set[tuple[int, str]]]:
    """The place and kind of each row's filled cells. A row with only one is a title or a remark."""
    shapes = ({(place, _kind(cell)) for place, cell in enumerate(row) if cell != ""} for row in rows)
    return [shape for shape in shapes if len(shape) > 1]


def _kind(cell: object) -> str:
    """What sort of value a cell holds."""
    if isinstance(cell, str):
        return "code" if any(map(str.isdigit, cell)) else "word"
    return "date" if isinstance(cell, date) else "flag" if cell in (0, 1) else "number"
