"""Excel and OpenDocument workbooks."""

from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from validator.column_names import column_key
from validator.errors import InputError
from validator.loaders.formats.grid import HEAD_ROWS, Header, find_header, without_unnamed
from validator.loaders.formats.memory import from_objects
from validator.loaders.limits import check_size
from validator.loaders.table import RawTable, TableRequest, in_memory_column, listed_in_quotes, locator


def open_spreadsheet(path: Path, request: TableRequest) -> RawTable:
    """Read the sheet of a workbook that holds the loans."""
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            header, cells = _choose_sheet(workbook, path.name, request)
    except CalamineError as error:
        raise InputError(f"{path.name} cannot be read as a workbook: {error}.") from None
    body = cells[header.rows_above_data :]
    check_size(path.name, len(body), len(header.names))
    numbers = np.arange(len(body)) + header.rows_above_data + 1
    locate = locator(path.name, numbers)
    names = header.names + [""] * len(cells[0])
    columns = [
        in_memory_column(name, from_objects([_cell_value(cell) for cell in column], request.settings.decimal), locate)
        for name, column in zip(names, zip(*body, strict=True), strict=False)
    ]
    return without_unnamed(RawTable(path.name, len(body), columns), numbers, request)


def _choose_sheet(workbook: CalamineWorkbook, file: str, request: TableRequest) -> tuple[Header, list[list[Any]]]:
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
    return headers[best[0]], sheets[best[0]].to_python(skip_empty_area=False)


def _cell_value(cell: Any) -> Any:
    """A cell's value, with None for an empty cell and a time stamp cut to its date."""
    return None if cell == "" else cell.date() if isinstance(cell, datetime) else cell


def _cell_text(cell: object) -> str:
    """A cell as text, with a whole number written without a point."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
