"""Fits a table to the page: the width of each column, where intervals go, and a split if it is too wide.

Widths come from the typeface's metrics, which spares the typesetter from laying out every cell twice.
"""

from typing import Literal, NamedTuple

from validator.render import fonts
from validator.render.outline.parts import Cell, TablePart, plain_text
from validator.render.style import CELL_PADDING, INTERVAL_SIZE, TABLE_SIZE, TEXT_WIDTH, WORDS_AFTER_FIGURES

_PADDING = 2 * CELL_PADDING + 1.5
"""The width that a column needs beyond its text, in points."""
_BADGE_WIDTH = 1.35 * TABLE_SIZE
_LONGEST_WORD = 130.0
"""The most width that a column makes room for one word in, in points. A longer word is broken."""
_LONGEST_HEAD_WORD = 75.0
"""The most width that a column makes room for one word of its heading in, in points."""
_CRAMPED_HEAD_WIDTH = 55.0
"""The most width, in points, that a long heading can claim in a crowded table, but for a long word."""
_NARROW_TABLE_SHARE = 0.62
"""The share of the page's width for a few short columns, which are hard to read across all of it."""
_ROWS_KEPT_WHOLE = 8
"""A table, or a group within one, of up to this many rows is never split between pages."""
_ROWS_KEPT_AT_ENDS = 3
"""The fewest rows at a table's start or end that a page break may part from the rest."""

Setting = Literal["", "figures", "after-figures"]
"""How a column is aligned: as words, as figures, or as words kept clear of the figures before them."""


class Column(NamedTuple):
    """A column of a panel: its position in the table, its alignment and its width."""

    position: int
    setting: Setting
    """How the column is aligned."""
    share: float
    """The column's width, in per cent of the panel's."""
    interval_share: float
    """The width of its intervals' own column, in per cent of the panel's; 0 if they have none."""
    gaps: list[float]
    """For each row, the ems to put between a rating's shape and its figure so that the shapes line up."""


class Panel(NamedTuple):
    """As many of a table's columns as fit across the page."""

    columns: list[Column]
    share: float
    """The panel's width, in per cent of the page's."""
    intervals_below: bool
    """Whether intervals are printed under their figures, for want of room beside them."""


class _ColumnWidths(NamedTuple):
    """The widths that a column needs: at the least, at ease, with nothing wrapped, and for its intervals."""

    position: int
    """The column's position in the table."""
    setting: Setting
    """How the column is aligned."""
    least: float
    """Its width with the text wrapped as tightly as it may be."""
    easy: float
    """The width at which no cell wraps, though the heading may."""
    most: float
    """The width at which nothing wraps, not even the heading."""
    interval: float
    """The width that its intervals need; 0 if it has none."""
    gaps: list[float]
    """For each row, the ems between a rating's shape and its figure that line the shapes up."""


def panels(table: TablePart) -> list[Panel]:
    """Fit a table to the page, in one panel or, if it is too wide, in several."""
    needs = [_column_widths(table, position) for position in range(len(table.heads))]
    if sum(need.easy + need.interval for need in needs) <= TEXT_WIDTH:
        return [_fit_panel(table, needs, beside=True)]
    for position, need in enumerate(needs):  # Each interval goes under its figure, and may be the wider of the two.
        least, easy, most = (max(width, need.interval) for width in (need.least, need.easy, need.most))
        needs[position] = need._replace(least=least, easy=easy, most=most)
    return [_fit_panel(table, part, beside=False) for part in _split_columns(needs, table.keys)]


def tied_rows(table: TablePart) -> list[bool]:
    """For each row, whether it must stay on the same page as the row above."""
    total = len(table.rows)
    tied, run = [], 0
    for position, row in enumerate(table.rows):
        run = run + 1 if row.continues else 0
        at_an_end = position < _ROWS_KEPT_AT_ENDS or position > total - _ROWS_KEPT_AT_ENDS
        tied.append(position > 0 and (total <= _ROWS_KEPT_WHOLE or at_an_end or 0 < run < _ROWS_KEPT_WHOLE))
    return tied


def _column_widths(table: TablePart, position: int) -> _ColumnWidths:
    cells = [(row.cells[position], row.emphasis) for row in table.rows]
    follows_figures = position > 0 and _is_numeric(table, position - 1)
    setting: Setting = "figures" if _is_numeric(table, position) else "after-figures" if follows_figures else ""
    padding = _PADDING + (WORDS_AFTER_FIGURES if setting == "after-figures" else 0)
    sizes = [_cell_widths(cell, bold, _LONGEST_WORD) for cell, bold in cells]
    least, most = (max((size[end] for size in sizes), default=0) for end in (0, 1))
    head_least, head_most = _cell_widths(table.heads[position], True, _LONGEST_HEAD_WORD)
    # A head takes three lines at a pinch, and two in comfort.
    least = max(least, head_least, min(head_most / 2.6, _CRAMPED_HEAD_WIDTH), min(most / 4, _LONGEST_WORD))
    easy = max(most, least)
    intervals = [cell.interval for cell, _ in cells if cell.interval]
    interval = max(fonts.width(text, INTERVAL_SIZE) for text in [*intervals, table.interval_head]) if intervals else 0
    widths = (least + padding, easy + padding, max(easy, head_most) + padding)
    return _ColumnWidths(position, setting, *widths, interval + _PADDING if interval else 0, _badge_gaps(cells))


def _is_numeric(table: TablePart, position: int) -> bool:
    """Whether a column's figures outnumber its cells of pure words. "overlap, 0.098" takes neither side."""
    cells = [row.cells[position] for row in table.rows]
    wordy = sum(bool(cell.words) and not cell.figure and not plain_text(cell.words)[-1:].isdigit() for cell in cells)
    return sum(cell.figure is not None for cell in cells) >= max(wordy, 1)


def _badge_gaps(cells: list[tuple[Cell, bool]]) -> list[float]:
    """For each row, the ems between a rating's shape and its figure that line the shapes up."""
    ems = [
        fonts.width(plain_text(cell.words), 1, bold=bold) if cell.badge and cell.figure else 0 for cell, bold in cells
    ]
    widest = max(ems, default=0)
    return [round(widest - width, 2) if width else 0 for width in ems]


def _cell_widths(cell: Cell, bold: bool, longest_word: float) -> tuple[float, float]:
    """The cell's width when wrapped as tightly as it may be, and when on one line."""
    text = " ".join([plain_text(cell.words), *cell.details]) or (cell.badge.word if cell.badge else "")
    bold = bold or any(span.style in ("name", "strong") for span in cell.words)
    extra = _BADGE_WIDTH if cell.badge or cell.colour else 0
    whole = fonts.width(text, TABLE_SIZE, bold=bold) + extra
    if cell.figure:
        return whole, whole
    words = " ".join(fonts.split_long_words(text)).split(" ")
    return min(max(fonts.width(word, TABLE_SIZE, bold=bold) for word in words) + extra, longest_word), whole


def _split_columns(needs: list[_ColumnWidths], keys: int) -> list[list[_ColumnWidths]]:
    """As few panels as will hold the columns, evenly filled, each repeating the columns that name the rows."""
    if sum(need.least for need in needs) <= TEXT_WIDTH or len(needs) <= keys + 1:
        return [needs]
    names, rest = needs[:keys], needs[keys:]
    room = TEXT_WIDTH - sum(need.least for need in names)
    for size in range(len(rest) - 1, 0, -1):
        runs = [rest[start : start + size] for start in range(0, len(rest), size)]
        even = size == -(-len(rest) // len(runs))
        if even and all(sum(need.least for need in run) <= room for run in runs):
            break
    return [names + run for run in runs]


def _fit_panel(table: TablePart, needs: list[_ColumnWidths], *, beside: bool) -> Panel:
    """Share the page's width among columns. With `beside`, intervals have columns of their own."""
    intervals = [need.interval if beside else 0 for need in needs]
    room = TEXT_WIDTH - sum(intervals)
    least, easy, most = ([getattr(need, size) for need in needs] for size in ("least", "easy", "most"))
    widths = _widen_towards(least, easy, room) if sum(easy) > room else _widen_towards(easy, most, room)
    has_figures = any(need.setting == "figures" for need in needs)
    used = sum(widths) + sum(intervals)
    total = _NARROW_TABLE_SHARE * TEXT_WIDTH if used < 0.42 * TEXT_WIDTH and table.label else TEXT_WIDTH
    total = max(total, used)
    # Spare room spaces figures out evenly; in a table of words it goes to the wordy columns.
    claims = [1.0] * len(needs) if has_figures else widths
    columns = []
    for need, width, claim, interval in zip(needs, widths, claims, intervals, strict=True):
        padded = width + (total - used) * claim / sum(claims)
        share, interval_share = round(100 * padded / total, 2), round(100 * interval / total, 2)
        columns.append(Column(need.position, need.setting, share, interval_share, need.gaps))
    intervals_below = not beside and any(need.interval for need in needs)
    return Panel(columns, min(100, round(100 * total / TEXT_WIDTH)), intervals_below)


def _widen_towards(start: list[float], goal: list[float], room: float) -> list[float]:
    """Widen columns from `start` towards `goal`, sharing the room evenly so that the nearest get there first."""
    widths = list(start)
    order = sorted(range(len(start)), key=lambda column: goal[column] - start[column])
    for served, column in enumerate(order):
        widths[column] += max(0, min(goal[column] - start[column], (room - sum(widths)) / (len(order) - served)))
    return widths
