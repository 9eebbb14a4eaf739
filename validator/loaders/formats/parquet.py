"""Parquet files and partitioned folders, read a column at a time."""

from collections import Counter
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset as ds

from validator.errors import InputError
from validator.loaders.formats.parquet_columns import ParquetColumns
from validator.loaders.limits import check_size
from validator.loaders.table import RawColumn, RawTable, TableRequest, is_text, locator


def open_parquet(path: Path, _: TableRequest) -> RawTable:
    """Open a Parquet file or folder. Only its metadata is read until a column is asked for."""
    path = path.absolute()  # A cluster's workers start from other folders.
    discovered = ds.dataset(path, format="parquet", partitioning="hive" if path.is_dir() else None)
    if not discovered.files:
        raise InputError(f"{path} holds no Parquet files.")
    schema = discovered.schema
    if repeated := [name for name, times in Counter(schema.names).items() if times > 1]:
        raise InputError(f"{path.name} has several columns named '{repeated[0]}'. Rename or remove all but one.")
    # The first part alone would hide a column that was added later, or is empty there.
    schema = pa.unify_schemas(
        [schema, *(part.physical_schema for part in discovered.get_fragments())], promote_options="permissive"
    )
    stored_text = {field.name for field in next(discovered.get_fragments()).physical_schema if is_text(field.type)}
    text = pa.dictionary(pa.int32(), pa.string())
    schema = pa.schema(field.with_type(text) if field.name in stored_text else field for field in schema)
    dataset = ds.dataset(
        path,
        schema=schema,
        format=ds.ParquetFileFormat(dictionary_columns=stored_text, pre_buffer=False),
        partitioning=discovered.partitioning if path.is_dir() else None,
    )
    for part in dataset.get_fragments():
        part.ensure_complete_metadata()
    rows = dataset.count_rows()
    check_size(path.name, rows, len(schema))
    locate, stored = locator(path.name), ParquetColumns(dataset)
    columns = [
        RawColumn(field.name.strip(), field.type, partial(_read_column, stored, field.name, path), locate)
        for field in schema
        if not field.name.startswith("__index_level_")
    ]
    return RawTable(path.name, rows, columns)


def _read_column(stored: ParquetColumns, name: str, path: Path) -> pa.ChunkedArray:
    try:
        return stored.read(name)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path.name}: the column '{name}' cannot be read: {error}") from None
