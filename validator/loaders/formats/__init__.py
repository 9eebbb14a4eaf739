"""Opening a file or a table in memory as a table of raw columns. A new format is a new entry in `READERS`."""

from collections.abc import Callable
from pathlib import Path

from validator.loaders.formats.delimited import open_delimited
from validator.loaders.formats.delta import is_delta_table, open_delta
from validator.loaders.formats.feather import open_feather
from validator.loaders.formats.json_lines import open_json_lines
from validator.loaders.formats.parquet import open_parquet
from validator.loaders.formats.spreadsheet import open_spreadsheet
from validator.loaders.formats.statistical import PACKAGES, open_statistical
from validator.loaders.formats.text_file import COMPRESSED_ENDINGS
from validator.loaders.table import RawTable, TableRequest

READERS = {
    **dict.fromkeys([".parquet", ".parq", ".pq"], open_parquet),
    **dict.fromkeys([".feather", ".arrow", ".ipc"], open_feather),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], open_spreadsheet),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], open_json_lines),
    **dict.fromkeys(PACKAGES, open_statistical),
}
"""The function that opens a file, by the ending of its name."""


def reader_for(path: Path) -> Callable[[Path, TableRequest], RawTable]:
    """The function that opens this path. A folder is Delta or Parquet, and an unlisted ending is delimited text."""
    if path.is_dir():
        return open_delta if is_delta_table(path) else open_parquet
    ending = path.suffix.lower()
    if ending in COMPRESSED_ENDINGS and READERS.get(Path(path.stem).suffix.lower()) is open_json_lines:
        return open_json_lines
    return READERS.get(ending, open_delimited)
