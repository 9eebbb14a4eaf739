"""Excel and OpenDocument workbooks."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from lxml.etree import XMLSyntaxError
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from validator.column_names import column_key
from validator.errors import InputError
from validator.loaders.formats.continued_sheets import continues
from validator.loaders.formats.grid import HEAD_ROWS, Header, find_header, without_unnamed
from validator.loaders.formats.memory import from_objects
from validator.loaders.formats.workbook_xml import SheetFacts, sheet_facts
from validator.loaders.limits import check_size
from validator.loaders.table import RawTable, TableRequest, in_memory_column, listed_in_quotes, locator, rows_named
from validator.results import say_count
from validator.spec import Data

_DAYS_FROM_1900_TO_1904 = 1462
"""How much smaller a day's number is in a workbook that counts from 1904."""


def open_spreadsheet(path: Path, request: TableRequest) -> RawTable:
    """Read the sheet of a workbook that holds the loans."""
    header, cells, facts = _read_sheet(path, request)
    first = header.rows_above_data
    body = cells[first:]
    check_size(path.name, len(body), len(header.names))
    numbers = np.arange(len(body)) + first + 1
    locate = locator(path.name, numbers)
    shifted = _day_numbers(path, request.settings) if facts.counts_from_1904 else set()
    columns = []
    for index, (name, column) in enumerate(
        zip(header.names + [""] * len(cells[0]), zip(*body, strict=True), strict=False)
    ):
        values = list(map(_cell_value, map(_counted_from_1900, column) if column_key(name) in shifted else column))
        stored = in_memory_column(name, from_objects(values, request.settings.decimal), locate)
        if unsaved := [row + 1 for row in facts.unsaved.get(index, ()) if row >= first]:
            # A feature of text is typed, and so refused, on loading. One of numbers is not read until a check runs.
            as_text = in_memory_column(name, stored.read().cast(pa.large_string()), locate)
            stored = replace(as_text, fault=_unsaved_complaint(path, name, unsaved))
        columns.append(stored)
    hidden = sum(any(cell != "" for cell in cells[row]) for row in facts.hidden_rows if first <= row < len(cells))
    note = say_count(
        "{count} row of {file} is hidden or filtered out of view, and is read like the others.",
        "{count} rows of {file} are hidden or filtered out of view, and are read like the others.",
        hidden,
        file=path.name,
    )
    return without_unnamed(RawTable(path.name, len(body), columns, [note] if hidden else []), numbers, request)


def _read_sheet(path: Path, request: TableRequest) -> tuple[Header, list[list[Any]], SheetFacts]:
    """The header, rows and facts of the loans' sheet. A cell that is merged over several rows stands in each."""
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            header, sheet = _choose_sheet(workbook, path.name, request)
            facts = sheet_facts(path, sheet.name)
            if (merged := facts.merged) is None:
                merged = workbook.get_sheet_by_name(sheet.name, load_merged_cells=True).merged_cell_ranges
    except (CalamineError, XMLSyntaxError, KeyError) as error:
        raise InputError(
            f"{path.name} cannot be read as a workbook: {error}. Open it in Excel, and save it as .xlsx with no "
            "password. If it is plain text, give it the ending .csv."
        ) from None
    cells: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, column), (bottom, _) in merged:
        if top >= header.rows_above_data and column < len(cells[0]):
            for row in cells[top + 1 : bottom + 1]:
                row[column] = cells[top][column]
    return header, cells, facts


def _choose_sheet(workbook: CalamineWorkbook, file: str, request: TableRequest) -> tuple[Header, CalamineSheet]:
    """The sheet that the spec names, else the one that has the expected columns."""
    names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted := request.settings.sheet:
        if column_key(wanted) not in map(column_key, names):
            raise InputError(f"{file} has no sheet '{wanted}' (data.sheet). It has {listed_in_quotes(names)}.")
        names = [name for name in names if column_key(name) == column_key(wanted)]
    sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    headers = {
        name: find_header([list(map(_cell_text, row)) for row in sheet.to_python(False, HEAD_ROWS)], request)
        for name, sheet in sheets.items()
        if sheet.height
    }
    if not headers:
        raise InputError(f"{file} is empty.")
    most = max(header.matches for header in headers.values())
    best = [name for name, header in headers.items() if header.matches == most]
    if len(best) > 1:
        raise InputError(f"{file}: the loans could be on {listed_in_quotes(best)}. Name one sheet in data.sheet.")
    header, sheet = headers.pop(best[0]), sheets[best[0]]
    above = max(header.rows_above_data - (sheet.start or (0, 0))[0], 0)
    loans = sheet.to_python(True, above + HEAD_ROWS)[above:] if headers else []
    if further := [name for name in headers if continues(loans, sheets[name].to_python(True, HEAD_ROWS))]:
        raise InputError(
            f"{file}: the loans on '{sheet.name}' seem to go on, with no header, on {listed_in_quotes(further)}. "
            f'Put them all on one sheet or in a CSV file, or set data.sheet = "{sheet.name}" to read that sheet alone.'
        )
    return header, sheet


def _unsaved_complaint(path: Path, name: str, rows: list[int]) -> str:
    """The complaint about formulas that a program wrote and nothing has worked out."""
    place = f"rows {rows[0]}-{rows[-1]}" if 2 < len(rows) == rows[-1] - rows[0] + 1 else rows_named(rows)
    return (
        f"{path.name}, {place}: '{name}' holds formulas with no saved value. "
        "Open the workbook in Excel and save it, or write the values themselves."
    )


def _day_numbers(path: Path, data: Data) -> set[str]:
    """The columns that the spec reads as Excel's day numbers, by `column_key`, in a workbook that counts from 1904."""
    if (data.date_format or "").lower() != "excel":
        return set()
    columns = {column_key(name) for name in [data.date, *data.information_dates] if name}
    if derived := columns & set(map(column_key, data.derived)):
        raise InputError(
            f"{path.name} counts days from 1904, so the derived {listed_in_quotes(sorted(derived))} could be four "
            "years early. Format the day numbers as dates in the workbook."
        )
    return columns


def _counted_from_1900(cell: Any) -> Any:
    """A day number from 1904 as the usual one. Any other cell stays as it is."""
    is_number = isinstance(cell, int | float) or (isinstance(cell, str) and cell.strip().isdecimal())
    return float(cell) + _DAYS_FROM_1900_TO_1904 if is_number else cell


def _cell_value(cell: Any) -> Any:
    """A cell's value, with None for an empty cell and a time stamp cut to its date."""
    return None if cell == "" else cell.date() if isinstance(cell, datetime) else cell


def _cell_text(cell: object) -> str:
    """A cell as text, with a whole number written without a point."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
