"""Writes sheets with XlsxWriter. Every cell is written by its type, so text never turns into a formula or link."""

import io
import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime, time
from functools import cache
from itertools import accumulate
from textwrap import wrap
from typing import Any, assert_never

from xlsxwriter import Workbook
from xlsxwriter.utility import quote_sheetname

from validator.errors import InputError
from validator.render.outline.parts import Badge
from validator.render.style import QUIET
from validator.render.workbook.cells import CellValue, FormattedNumber, SheetLink, SheetTable, Worksheet
from validator.results.brand import Brand

_LEAST_WIDTH, _MOST_WIDTH, _MOST_FROZEN_WIDTH = 8, 58, 75
"""The least and greatest width of a column, and the greatest of all frozen columns together, in digits."""
_LONGEST_IN_TEXT_FORMAT = 255
"""The most characters in a cell that is formatted as text: older Excel shows a longer one as ####."""
_LINE_HEIGHT, _TALLEST_ROW = 13.0, 409.0  # in points
_LETTERS_TO_A_DIGIT = 1.15
"""How many letters fit, on average, in the width of a digit, which is Excel's unit for columns."""
_NOTE_COLUMNS = 8
"""The number of columns that a worksheet's note is merged across."""
_PAPER_CODES = {"letter": 1, "a4": 9}
"""Excel's code for each size of paper."""
_HEAD_FORMAT = {"bold": True, "bg_color": "#e9eef4", "text_wrap": True}
"""The cell format of a column heading."""
_BASE_FORMAT = {"font_name": "Calibri", "font_size": 10, "valign": "top", "align": "left", "indent": 1}
"""The cell format that all others start from."""
_ALIGN_RIGHT = {"align": "right", "indent": 0}
_RATING_COLOURS = {"green": "#1d7a46", "amber": "#935c00", "red": "#b3261e", "failed": "#b3261e"}


def write_workbook(sheets: Sequence[Worksheet], title: str, day: date, brand: Brand) -> bytes:
    """The worksheets as an .xlsx file. The first is the contents, to which each of the others leads back."""
    with Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        book.set_properties({"title": title, "created": datetime.combine(day, time())})
        writer = _SheetWriter(book, brand)
        for sheet in sheets:
            writer.add(sheet, home=None if sheet is sheets[0] else SheetLink(sheets[0].name, 0))
    return file.getvalue()


class _SheetWriter:
    """Adds worksheets to an XlsxWriter workbook, and shares their cell formats."""

    def __init__(self, book: Any, brand: Brand) -> None:
        self._book, self._brand = book, brand
        self._format = cache(lambda **look: book.add_format(_BASE_FORMAT | look))

    def add(self, sheet: Worksheet, home: SheetLink | None) -> None:
        """Write a worksheet. `home` is its link to the contents."""
        page, widths = self._book.add_worksheet(sheet.name), _column_widths(sheet)
        for column, width in enumerate(widths):
            page.set_column(column, column, width + 3)
        page.write_string(0, 0, sheet.title, self._format(bold=True, font_size=14, font_color=self._brand.colour))
        if sheet.note:
            page.merge_range(1, 0, 1, _NOTE_COLUMNS - 1, "")
            page.write_string(1, 0, sheet.note, self._format(font_color=QUIET, text_wrap=True))
            room = sum([*widths, *[_LEAST_WIDTH] * _NOTE_COLUMNS][:_NOTE_COLUMNS])
            page.set_row(1, _row_height([sheet.note], [room]))
        self._write_cell(page, 2, 0, home)
        for table, top in zip(sheet.tables, sheet.head_rows(), strict=True):
            self._write_table(page, table, top, widths)
        if len(sheet.tables) == 1:
            frozen = sum(used <= _MOST_FROZEN_WIDTH for used in accumulate(widths[: table.keys]))
            page.freeze_panes(top + 1, frozen)
            page.autofilter(top, 0, top + len(table.rows), max(len(table.heads) - 1, 0))
            page.repeat_rows(top)
        page.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        page.set_paper(_PAPER_CODES[self._brand.paper])
        page.set_landscape()
        page.fit_to_pages(1, 0)

    def _write_table(self, page: Any, table: SheetTable, top: int, widths: list[int]) -> None:
        for column, head in enumerate(table.heads):
            kinds = [type(cells[column]) for cells in table.rows]
            align = _ALIGN_RIGHT if kinds.count(FormattedNumber) > kinds.count(str) else {}
            page.write_string(top, column, head, self._format(**_HEAD_FORMAT, font_color=self._brand.colour, **align))
        page.set_row(top, _row_height(table.heads, widths) + _LINE_HEIGHT)  # a free line for the filter buttons
        for row, cells in enumerate(table.rows, top + 1):
            # LibreOffice does not make a row as tall as its wrapped text.
            if any(isinstance(value, str) and len(value) > _MOST_WIDTH for value in cells):
                page.set_row(row, _row_height(cells, widths))
            if any(self._write_cell(page, row, column, value) for column, value in enumerate(cells)):
                raise InputError(
                    f"Sheet '{page.name}', row {row + 1:,}, is past Excel's limits of 1,048,576 rows, 16,384 "
                    "columns and 32,767 characters in a cell. Leave out the format xlsx and use results.json."
                )

    def _write_cell(self, page: Any, row: int, column: int, value: CellValue) -> Any:
        """Write a cell, and return XlsxWriter's error code: all that it says of one that it drops or cuts."""
        match value:
            case None | "":
                return 0
            case FormattedNumber(number, pattern):
                return page.write_number(row, column, number, self._format(num_format=pattern, **_ALIGN_RIGHT))
            case str():
                # The text format keeps "=1+1" and "0123" as they are when someone edits the cell.
                form = "@" if len(value) <= _LONGEST_IN_TEXT_FORMAT else "General"
                look = self._format(num_format=form, text_wrap=len(value) > _MOST_WIDTH)
                return page.write_string(row, column, value, look)
            case Badge():
                colour = _RATING_COLOURS.get(value.standing, QUIET)
                return page.write_string(row, column, value.word, self._format(font_color=colour, bold=True))
            case SheetLink():
                target = f"internal:{quote_sheetname(value.sheet)}!A{value.row + 1}"
                return page.write_url(row, column, target, self._format(font_color="#17549a", underline=1), value.sheet)
            case _:
                assert_never(value)


def _column_widths(sheet: Worksheet) -> list[int]:
    """Each column's width in digits: enough for every number, and for its head in about three lines."""
    needs: dict[int, int] = defaultdict(lambda: _LEAST_WIDTH)
    for table in sheet.tables:
        for column, head in enumerate(table.heads):
            longest = max((_printed_length(row[column]) for row in table.rows), default=0)
            needs[column] = max(needs[column], longest, math.ceil(len(head) / 2.5), *map(len, head.split()))
    return [min(need, _MOST_WIDTH) for need in needs.values()]


def _row_height(cells: Sequence[CellValue], widths: Sequence[int]) -> float:
    """The height that a row's wrapped text needs, in points."""
    texts = ((value, width) for value, width in zip(cells, widths, strict=False) if isinstance(value, str))
    lines = max((len(wrap(text, int((width + 1) * _LETTERS_TO_A_DIGIT))) for text, width in texts), default=1)
    return min(lines * _LINE_HEIGHT + 2, _TALLEST_ROW)


def _printed_length(value: CellValue) -> int:
    """About how many characters a cell shows."""
    match value:
        case None:
            return 0
        case FormattedNumber():
            whole = f"{value.value * (100 if '%' in value.pattern else 1):+,.0f}"
            return 11 if value.pattern == "General" else len(whole + value.pattern.rpartition("#0")[2])
        case Badge():
            return len(value.word) + 2
        case SheetLink():
            return len(value.sheet)
        case _:
            return len(value)
