"""What a worksheet is made of, and how the results' values become columns of plain text and numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from validator import results
from validator.language import PER_CENT_UNITS, Language
from validator.render.outline.composer import Composer
from validator.render.outline.parts import Badge, plain_text
from validator.results import Figure, Unit, Value, say

_ENGLISH = Language()
"""Prints figures in English, only so that their decimals can be counted."""


class FormattedNumber(NamedTuple):
    """A number, and how Excel shows it."""

    value: float
    pattern: str
    """Excel's number format."""


class SheetLink(NamedTuple):
    """A link within the workbook."""

    sheet: str
    row: int


CellValue = str | FormattedNumber | Badge | SheetLink | None
"""What one cell of a worksheet holds."""
Rows = list[list[CellValue]]


@dataclass
class SheetTable:
    """A row of heads, and the rows under it."""

    heads: list[str]
    """The column headings."""
    rows: Rows
    keys: int = 1
    """How many leading columns say what a row is about."""


@dataclass
class Worksheet:
    """One tab of the workbook: a title, a note, and tables one under another."""

    name: str
    title: str
    tables: list[SheetTable] = field(default_factory=list)
    note: str = ""

    def head_rows(self) -> list[int]:
        """The row at which each table starts, below the title, the note and the link to the contents."""
        return list(accumulate((len(table.rows) + 2 for table in self.tables[:-1]), initial=3))


def _number_format(figure: Figure) -> str:
    """Excel's format for a figure. It has the dossier's decimals, so that rounding hides no limit here either."""
    if figure.unit is Unit.EXACT or figure.value is None:
        return "General"
    if figure.unit is Unit.P_VALUE and 0 < figure.value < 0.001:
        return "0.0E+00"
    if figure.unit is Unit.MONEY:
        decimals = 2 if 0 < abs(figure.value) < 100 else 0
    else:
        decimals = len(re.sub(r"\D", "", _ENGLISH.figure(figure).partition(".")[2]))
    digits = "#,##0" + f".{'0' * decimals}".rstrip(".") + "%" * (figure.unit in PER_CENT_UNITS)
    return f"+{digits};-{digits};{digits}" if figure.signed else digits


def number_cell(value: float | None, unit: Unit) -> FormattedNumber | None:
    """A number in the format of its unit, or an empty cell."""
    return None if value is None else FormattedNumber(value, _number_format(Figure(value=value, unit=unit)))


def figure_cells(figure: Figure, compose: Composer) -> list[CellValue]:
    """A figure's value, the two ends of its interval, and its rating."""
    shown = _number_format(figure)
    values = (figure.value, figure.low, figure.high)
    numbers = [None if value is None else FormattedNumber(value, shown) for value in values]
    return [*numbers, compose.badge(figure.rating) if figure.rating else None]


def sheet_table(heads: Sequence[Value], rows: list[list[results.Cell]], compose: Composer, keys: int) -> SheetTable:
    """A table of the results as a worksheet holds it.

    A column of figures gains a column for each end of their intervals, and one for ratings, if it has any.
    """
    table = SheetTable([], [[] for _ in rows], keys)
    for position, head in enumerate(heads):
        titles = (head, say("{head}: low", head=head), say("{head}: high", head=head), say("{head}: rating", head=head))
        spread = [_four_cells(row[position], compose) for row in rows]
        for part, title in enumerate(titles):
            if part == 0 or any(cells[part] for cells in spread):
                table.heads.append(compose.text(title))
                for row, cells in zip(table.rows, spread, strict=True):
                    row.append(cells[part])
    return table


def _four_cells(cell: results.Cell, compose: Composer) -> list[CellValue]:
    """A cell's value, low end, high end and rating. Only a figure has the last three."""
    if isinstance(cell, Figure):
        return figure_cells(cell, compose)
    return [plain_text(compose.cell(cell).words) or None, None, None, None]
