"""Opening the spec's data, whatever its format and however many files it is in."""

import lzma
import re
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from validator.errors import InputError, name_not_utf8
from validator.loaders.combine import join_scores, stack_samples
from validator.loaders.formats import reader_for
from validator.loaders.formats.delimited import open_delimited
from validator.loaders.formats.delta import delta_files, is_delta_table
from validator.loaders.formats.memory import open_in_memory
from validator.loaders.formats.parquet import open_parquet, parquet_parts
from validator.loaders.formats.signatures import refuse_other_format
from validator.loaders.formats.spreadsheet import open_spreadsheet
from validator.loaders.table import RawTable, TableRequest, read_each, without_empty_rows
from validator.loaders.totals import without_totals

_DAMAGED_FILE_ERRORS = (OSError, EOFError, pa.ArrowException, lzma.LZMAError, zipfile.BadZipFile, zlib.error)
"""What the libraries raise for a file that is damaged or cannot be read."""


def open_table(request: TableRequest, data: object | None = None) -> RawTable:
    """The loans, with any score file joined. `data` is a table in memory that stands in for the loans' files."""
    if isinstance(data, RawTable):
        return data
    settings = request.settings
    try:
        "a".encode(settings.encoding)
    except (LookupError, ValueError):
        raise InputError(f'data.encoding = "{settings.encoding}" is not known. Try "utf-8" or "cp1252".') from None
    if data is not None:
        table = _require_rows(open_in_memory(data, request), request)
    elif settings.sample_files:
        if settings.path or settings.sample:
            raise InputError("data.sample_files takes the place of data.path and data.sample. Remove those keys.")
        paths = {str(sample): path for sample, path in settings.sample_files.items()}
        table = stack_samples(read_each(paths, lambda sample: _open_file(paths[sample], request)))
    elif settings.path:
        table = _open_file(settings.path, request)
    else:
        raise InputError('There is no data. Add path = "FILE" under [data].')
    if settings.score_file:
        if not settings.id:
            raise InputError("data.score_file is joined to the loans by id. Name the id column in data.id.")
        score_settings = settings.model_copy(update={"column_names": None, "sheet": None})
        scores = _open_file(settings.score_file, replace(request, settings=score_settings))
        table = join_scores(table, scores, settings.id, request)
    return table


def is_parquet(path: Path) -> bool:
    """Whether the path is read as Parquet."""
    return reader_for(path) is open_parquet


def is_edited_by_hand(path: Path) -> bool:
    """Whether the path is of a format that people edit, and so may have rows that are mere spacing or totals."""
    return reader_for(path) in (open_delimited, open_spreadsheet)


def files_read(folder: Path) -> list[Path]:
    """The files that decide what a folder's table holds, each by its full path."""
    return delta_files(folder) if is_delta_table(folder) else parquet_parts(folder)


def _open_file(path: Path, request: TableRequest) -> RawTable:
    """The table in one file or folder. Damage to the file becomes an `InputError`."""
    if not path.exists():
        raise InputError(f"{path}: there is no such file. Paths in a spec start from the spec's own folder.")
    if re.search(r"[\udc80-\udcff]", str(path)):  # How Python holds the bytes of a name that it cannot decode.
        raise name_not_utf8(str(path))
    try:
        if path.is_file():
            refuse_other_format(path)
        return _require_rows(reader_for(path)(path, request), request)
    except _DAMAGED_FILE_ERRORS as error:
        raise InputError(f"{path.name or path} cannot be read: {str(error).splitlines()[0][:200]}") from None


def _require_rows(table: RawTable, request: TableRequest) -> RawTable:
    """The table without its empty rows and totals, unless they are to be kept. Raises if no row is left."""
    if not request.keeps_empty_rows:
        table = without_totals(without_empty_rows(table), request)
    if not table.rows:
        raise InputError(f"{table.title} has no rows of data.")
    return table
