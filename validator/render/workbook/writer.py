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
from validator.render import style
from validator.render.outline.parts import Badge
from validator.render.workbook.cells import Entry, Jump, Listing, Number, Sheet
from validator.results.brand import Brand

_NARROWEST, _WIDEST, _WIDEST_FROZEN = 8, 58, 75  # in digits
_LONGEST_IN_TEXT_FORMAT = 255  # older Excel shows a longer text in that format as ####
_LINE, _TALLEST_ROW = 13.0, 409.0  # in points
_LETTERS_TO_A_DIGIT = 1.15
_NOTE_COLUMNS = 8
_PAPERS = {"letter": 1, "a4": 9}
_HEAD = {"bold": True, "bg_color": "#e9eef4", "text_wrap": True}
_BASE = {"font_name": "Calibri", "font_size": 10, "valign": "top", "align": "left", "indent": 1}
_RIGHT = {"align": "right", "indent": 0}
_RATING_COLOURS = {"green": "#1d7a46", "amber": "#935c00", "red": "#b3261e", "failed": "#b3261e"}


def saved(sheets: Sequence[Sheet], title: str, day: date, brand: Brand) -> bytes:
    """The first sheet is the contents, to which each of the others leads back."""
    with Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        book.set_properties({"title": title, "created": datetime.combine(day, time())})
        writer = _Writer(book, brand)
        for sheet in sheets:
            writer.add(sheet, home=None if sheet is sheets[0] else Jump(sheets[0].name, 0))
    return file.getvalue()


class _Writer:
    def __init__(self, book: Any, brand: Brand) -> None:
        self._book, self._brand = book, brand
        self._look = cache(lambda **look: book.add_format(_BASE | look))

    def add(self, sheet: Sheet, home: Jump | None) -> None:
        page, widths = self._book.add_worksheet(sheet.name), _widths(sheet)
        for column, width in enumerate(widths):
            page.set_column(column, column, width + 3)
        page.write_string(0, 0, sheet.title, self._look(bold=True, font_size=14, font_color=self._brand.colour))
        if sheet.note:
            page.merge_range(1, 0, 1, _NOTE_COLUMNS - 1, "")
            page.write_string(1, 0, sheet.note, self._look(font_color=style.QUIET, text_wrap=True))
            room = sum([*widths, *[_NARROWEST] * _NOTE_COLUMNS][:_NOTE_COLUMNS])
            page.set_row(1, _height([sheet.note], [room]))
        self._cell(page, 2, 0, home)
        for listing, top in zip(sheet.listings, sheet.rows_of_heads(), strict=True):
            self._listing(page, listing, top, widths)
        if len(sheet.listings) == 1:
            frozen = sum(used <= _WIDEST_FROZEN for used in accumulate(widths[: listing.keys]))
            page.freeze_panes(top + 1, frozen)
            page.autofilter(top, 0, top + len(listing.rows), max(len(listing.heads) - 1, 0))
            page.repeat_rows(top)
        page.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        page.set_paper(_PAPERS[self._brand.paper])
        page.set_landscape()
        page.fit_to_pages(1, 0)

    def _listing(self, page: Any, listing: Listing, top: int, widths: list[int]) -> None:
        for column, head in enumerate(listing.heads):
            numbers = sum(isinstance(entries[column], Number) for entries in listing.rows)
            words = sum(isinstance(entries[column], str) for entries in listing.rows)
            page.write_string(
                top,
                column,
                head,
                self._look(**_HEAD, font_color=self._brand.colour, **(_RIGHT if numbers > words else {})),
            )
        page.set_row(top, _height(listing.heads, widths) + _LINE)  # a free line for the filter buttons
        for row, entries in enumerate(listing.rows, top + 1):
            # LibreOffice does not make a row as tall as its wrapped text.
            if any(isinstance(entry, str) and len(entry) > _WIDEST for entry in entries):
                page.set_row(row, _height(entries, widths))
            if any(self._cell(page, row, column, entry) for column, entry in enumerate(entries)):
                raise InputError(
                    f"Sheet '{page.name}', row {row + 1:,}, is past Excel's limits of 1,048,576 rows, 16,384 "
                    "columns and 32,767 characters in a cell. Leave out the format xlsx and use results.json."
                )

    def _cell(self, page: Any, row: int, column: int, entry: Entry) -> Any:
        """XlsxWriter's error code, which is all that it says of a cell that it drops or cuts short."""
        match entry:
            case None | "":
                return 0
            case Number():
                return page.write_number(row, column, entry.value, self._look(num_format=entry.pattern, **_RIGHT))
            case str():
                # The text format keeps "=1+1" and "0123" as they are when someone edits the cell.
                form = "@" if len(entry) <= _LONGEST_IN_TEXT_FORMAT else "General"
                return page.write_string(
                    row, column, entry, self._look(num_format=form, text_wrap=len(entry) > _WIDEST)
                )
            case Badge():
                colour = _RATING_COLOURS.get(entry.standing, style.QUIET)
                return page.write_string(row, column, entry.word, self._look(font_color=colour, bold=True))
            case Jump():
                target = f"internal:{quote_sheetname(entry.sheet)}!A{entry.row + 1}"
                return page.write_url(row, column, target, self._look(font_color="#17549a", underline=1), entry.sheet)
            case _:
                assert_never(entry)


def _widths(sheet: Sheet) -> list[int]:
    """Wide enough for every number, and for a head in about three lines."""
    needs: dict[int, int] = defaultdict(lambda: _NARROWEST)
    for listing in sheet.listings:
        for column, head in enumerate(listing.heads):
            longest = max((_length(row[column]) for row in listing.rows), default=0)
            needs[column] = max(needs[column], longest, math.ceil(len(head) / 2.5), *map(len, head.split()))
    return [min(need, _WIDEST) for need in needs.values()]


def _height(entries: Sequence[Entry], widths: Sequence[int]) -> float:
    texts = ((entry, width) for entry, width in zip(entries, widths, strict=False) if isinstance(entry, str))
    return min(
        max((len(wrap(text, int((width + 1) * _LETTERS_TO_A_DIGIT))) for text, width in texts), default=1) * _LINE + 2,
        _TALLEST_ROW,
    )


def _length(entry: Entry) -> int:
    match entry:
        case None:
            return 0
        case Number():
            if entry.pattern == "General":
                return 11
            return len(f"{entry.value * (100 if '%' in entry.pattern else 1):+,.0f}") + len(
                entry.pattern.rpartition("#0")[2]
            )
        case Badge():
            return len(entry.word) + 2
        case Jump():
            return len(entry.sheet)
        case _:
            return len(entry)
