"""Feather files, which are Arrow's own."""

from pathlib import Path

import pyarrow.feather

from validator.errors import InputError
from validator.loaders.formats.memory import open_in_memory
from validator.loaders.formats.parquet import UNNAMED_INDEX
from validator.loaders.table import RawTable, TableRequest


def open_feather(path: Path, request: TableRequest) -> RawTable:
    """Read a Feather file whole."""
    try:
        table = pyarrow.feather.read_table(path, use_threads=False)
    except TypeError:  # pandas cannot rebuild the type that it wrote for the result of `cut`.
        raise InputError(f"{path.name} has a column of a type that cannot be read. Save intervals as text.") from None
    table = table.drop_columns([name for name in table.column_names if name.startswith(UNNAMED_INDEX)])
    return open_in_memory(table, request, path.name)
