"""What a worksheet is made of, and how the results' values become columns of plain text and numbers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from validator import results
from validator.language import Language
from validator.render.outline.composer import Composer
from validator.render.outline.parts import Badge, plain
from validator.results import Figure, Unit, Value, say

_ENGLISH = Language()
_IN_HUNDREDTHS = (Unit.PERCENT, Unit.POINTS)


class Number(NamedTuple):
    value: float
    pattern: str
    """Excel's number format."""


class Jump(NamedTuple):
    """A link within the workbook."""

    sheet: str
    row: int


Entry = str | Number | Badge | Jump | None


@dataclass
class Listing:
    heads: list[str]
    rows: list[list[Entry]]
    keys: int = 1
    """How many leading columns say what a row is about."""


@dataclass
class Sheet:
    name: str
    title: str
    listings: list[Listing] = field(default_factory=list)
    note: str = ""

    def rows_of_heads(self) -> list[int]:
        """Where each listing starts, below the title, the note and the way back."""
        return list(accumulate((len(one.rows) + 2 for one in self.listings[:-1]), initial=3))


def pattern(figure: Figure) -> str:
    """Shows as many decimals as the dossier does, so that rounding hides no limit here either."""
    if figure.unit is Unit.EXACT or figure.value is None:
        return "General"
    if figure.unit is Unit.P_VALUE and 0 < figure.value < 0.001:
        return "0.0E+00"
    if figure.unit is Unit.MONEY:
        decimals = 2 if 0 < abs(figure.value) < 100 else 0
    else:
        decimals = len(re.sub(r"\D", "", _ENGLISH.figure(figure).partition(".")[2]))
    digits = "#,##0" + f".{'0' * decimals}".rstrip(".") + "%" * (figure.unit in _IN_HUNDREDTHS)
    return f"+{digits};-{digits};{digits}" if figure.signed else digits


def number(value: float | None, unit: Unit) -> Number | None:
    return None if value is None else Number(value, pattern(Figure(value=value, unit=unit)))


def figure_entries(figure: Figure, compose: Composer) -> list[Entry]:
    """Its value, the two ends of its interval, and its rating."""
    shown = pattern(figure)
    numbers = [None if one is None else Number(one, shown) for one in (figure.value, figure.low, figure.high)]
    return [*numbers, compose.badge(figure.rating) if figure.rating else None]


def listing(heads: Sequence[Value], rows: Sequence[Sequence[results.Cell]], compose: Composer, keys: int) -> Listing:
    """A column of figures gains a column for each end of their intervals, and one for ratings, if it has any."""
    columns = [column for at, head in enumerate(heads) for column in _spread(head, [row[at] for row in rows], compose)]
    entries = [list(row) for row in zip(*(entries for _, entries in columns), strict=True)]
    return Listing([head for head, _ in columns], entries, keys)


def _spread(head: Value, cells: list[results.Cell], compose: Composer) -> Iterator[tuple[str, list[Entry]]]:
    heads = (head, say("{head}: low", head=head), say("{head}: high", head=head), say("{head}: rating", head=head))
    spread = [_entries(cell, compose) for cell in cells]
    for at, title in enumerate(heads):
        column = [entries[at] for entries in spread]
        if not at or any(column):
            yield compose.text(title), column


def _entries(cell: results.Cell, compose: Composer) -> list[Entry]:
    if isinstance(cell, Figure):
        return figure_entries(cell, compose)
    return [plain(compose.cell(cell).words) or None, None, None, None]
