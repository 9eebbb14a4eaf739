"""Opening a file or a table in memory as a table of raw columns. A new format is a new entry in `READERS`."""

from collections.abc import Callable
from pathlib import Path

from validator.loaders.formats.delimited import open_delimited
from validator.loaders.formats.parquet import open_parquet
from validator.loaders.formats.sas import open_sas, refuse_sas_transport
from validator.loaders.formats.spreadsheet import open_spreadsheet
from validator.loaders.table import RawTable, TableRequest

READERS = {
    **dict.fromkeys([".parquet", ".parq", ".pq"], open_parquet),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], open_spreadsheet),
    ".sas7bdat": open_sas,
    ".xpt": refuse_sas_transport,
}
"""The function that opens a file, by the ending of its name."""


def reader_for(path: Path) -> Callable[[Path, TableRequest], RawTable]:
    """The function that opens this path. A folder is Parquet, and a file with an unlisted ending is delimited text."""
    return open_parquet if path.is_dir() else READERS.get(path.suffix.lower(), open_delimited)
