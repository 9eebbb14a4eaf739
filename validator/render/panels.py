"""Fits a table to the page: the width of each column, where intervals go, and a split if it is too wide.

Widths come from the typeface's metrics, which spares the typesetter from laying out every cell twice.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from validator.render import fonts
from validator.render.outline.parts import Cell, Grid, plain
from validator.render.style import CELL_PADDING, INTERVAL_SIZE, TABLE_SIZE, TEXT_WIDTH, WORDS_AFTER_FIGURES

_PADDING = 2 * CELL_PADDING + 1.5
_SHAPE = 1.35 * TABLE_SIZE
_LONGEST_WORD = 130.0  # beyond this, a word is broken
_LONGEST_HEAD_WORD = 75.0
_CRAMPED_HEAD = 55.0
_NARROW_TABLE = 0.62  # of the page: a few short columns are hard to read across all of it
_ROWS_KEPT_WHOLE = 8
_ROWS_KEPT_AT_ENDS = 3

Setting = Literal["", "figures", "after-figures"]


class Column(NamedTuple):
    position: int
    setting: Setting
    share: float
    """Per cent of the panel's width."""
    interval_share: float
    """Above zero where intervals have a column of their own."""
    gaps: list[float]
    """For each row, the ems to put between a rating's shape and its figure so that the shapes line up."""


@dataclass(frozen=True)
class Panel:
    columns: list[Column]
    share: float
    """Per cent of the page's width."""
    intervals_below: bool


class _Need(NamedTuple):
    position: int
    setting: Setting
    least: float
    easy: float
    """No cell wraps, though the head may."""
    most: float
    interval: float


def panels(grid: Grid) -> list[Panel]:
    needs = [_need(grid, position) for position in range(len(grid.heads))]
    if sum(need.easy + need.interval for need in needs) <= TEXT_WIDTH:
        return [_panel(grid, needs, beside=True)]
    stacked = [
        need._replace(
            least=max(need.least, need.interval), easy=max(need.easy, need.interval), most=max(need.most, need.interval)
        )
        for need in needs
    ]
    return [_panel(grid, part, beside=False) for part in _split(stacked, grid.keys)]


def tied_rows(grid: Grid) -> list[bool]:
    """For each row, whether it must stay on the same page as the row above."""
    total = len(grid.rows)
    tied, run = [], 0
    for at, row in enumerate(grid.rows):
        run = run + 1 if row.continues else 0
        at_an_end = at < _ROWS_KEPT_AT_ENDS or at > total - _ROWS_KEPT_AT_ENDS
        tied.append(at > 0 and (total <= _ROWS_KEPT_WHOLE or at_an_end or 0 < run < _ROWS_KEPT_WHOLE))
    return tied


def _need(grid: Grid, position: int) -> _Need:
    cells = [(row.cells[position], row.emphasis) for row in grid.rows]
    numeric = _is_numeric(grid, position)
    setting: Setting = "figures" if numeric else "after-figures" if position and _is_numeric(grid, position - 1) else ""
    padding = _PADDING + (WORDS_AFTER_FIGURES if setting == "after-figures" else 0)
    sizes = [_sizes(cell, bold, _LONGEST_WORD) for cell, bold in cells]
    least, most = (max((size[end] for size in sizes), default=0) for end in (0, 1))
    head_least, head_most = _sizes(grid.heads[position], True, _LONGEST_HEAD_WORD)
    # A head takes three lines at a pinch, and two in comfort.
    least = max(least, head_least, min(head_most / 2.6, _CRAMPED_HEAD), min(most / 4, _LONGEST_WORD))
    easy = max(most, least)
    intervals = [cell.interval for cell, _ in cells if cell.interval]
    interval = max(fonts.width(one, INTERVAL_SIZE) for one in [*intervals, grid.interval_head]) if intervals else 0
    widths = (least + padding, easy + padding, max(easy, head_most) + padding)
    return _Need(position, setting, *widths, interval + _PADDING if interval else 0)


def _is_numeric(grid: Grid, position: int) -> bool:
    """Figures outnumber the cells of pure words; a cell such as "overlap, 0.098" takes neither side."""
    cells = [row.cells[position] for row in grid.rows]
    wordy = sum(bool(cell.words) and not cell.figure and not plain(cell.words)[-1:].isdigit() for cell in cells)
    return sum(cell.figure is not None for cell in cells) >= max(wordy, 1)


def _gaps(grid: Grid, position: int) -> list[float]:
    cells = [(row.cells[position], row.emphasis) for row in grid.rows]
    ems = [fonts.width(plain(cell.words), 1, bold=bold) if cell.badge and cell.figure else 0 for cell, bold in cells]
    widest = max(ems, default=0)
    return [round(widest - one, 2) if one else 0 for one in ems]


def _sizes(cell: Cell, bold: bool, longest_word: float) -> tuple[float, float]:
    """The cell's width when wrapped as tightly as it may be, and when on one line."""
    text = " ".join([plain(cell.words), *cell.details]) or (cell.badge.word if cell.badge else "")
    bold = bold or any(span.style in ("name", "strong") for span in cell.words)
    extra = _SHAPE if cell.badge or cell.colour else 0
    whole = fonts.width(text, TABLE_SIZE, bold=bold) + extra
    if cell.figure:
        return whole, whole
    word = max(fonts.width(word, TABLE_SIZE, bold=bold) for piece in fonts.pieces(text) for word in piece.split(" "))
    return min(word + extra, longest_word), whole


def _split(needs: list[_Need], keys: int) -> list[list[_Need]]:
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


def _panel(grid: Grid, needs: list[_Need], *, beside: bool) -> Panel:
    intervals = [need.interval if beside else 0 for need in needs]
    room = TEXT_WIDTH - sum(intervals)
    least, easy, most = ([getattr(need, size) for need in needs] for size in ("least", "easy", "most"))
    widths = _grown(least, easy, room) if sum(easy) > room else _grown(easy, most, room)
    has_figures = any(need.setting == "figures" for need in needs)
    used = sum(widths) + sum(intervals)
    total = _NARROW_TABLE * TEXT_WIDTH if used < 0.42 * TEXT_WIDTH and grid.label else TEXT_WIDTH
    total = max(total, used)
    # Spare room spaces figures out evenly; in a table of words it goes to the wordy columns.
    claims = [1.0] * len(needs) if has_figures else widths
    widths = [width + (total - used) * claim / sum(claims) for width, claim in zip(widths, claims, strict=True)]
    columns = [
        Column(
            need.position,
            need.setting,
            round(100 * width / total, 2),
            round(100 * interval / total, 2),
            _gaps(grid, need.position),
        )
        for need, width, interval in zip(needs, widths, intervals, strict=True)
    ]
    return Panel(
        columns,
        share=min(100, round(100 * total / TEXT_WIDTH)),
        intervals_below=not beside and any(need.interval for need in needs),
    )


def _grown(start: list[float], goal: list[float], room: float) -> list[float]:
    """Share out the room evenly, so that the columns nearest their goal reach it first."""
    widths = list(start)
    order = sorted(range(len(start)), key=lambda at: goal[at] - start[at])
    for served, at in enumerate(order):
        widths[at] += max(0, min(goal[at] - start[at], (room - sum(widths)) / (len(order) - served)))
    return widths
