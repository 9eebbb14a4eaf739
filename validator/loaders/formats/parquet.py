"""Parquet files and partitioned folders, read a column at a time."""

from collections import Counter
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset as ds

from validator.errors import InputError
from validator.loaders.formats.stale_parts import refuse_stale_parts
from validator.loaders.limits import check_size
from validator.loaders.table import RawColumn, RawTable, TableRequest, is_text, locator

UNNAMED_INDEX = "__index_level_"
"""How the name begins that pandas gives to an index that has none."""
_INT96_UNIT = "us"
"""The unit for Spark's and Impala's time stamps. In nanoseconds, 9999-12-31 wraps round to 1816."""


def open_parquet(path: Path, _: TableRequest) -> RawTable:
    """Open a Parquet file or folder. Only its metadata is read until a column is asked for."""
    path = path.absolute()  # A cluster's workers start from other folders.
    if path.is_dir():
        refuse_stale_parts(path, parquet_parts(path))
    file_format = ds.ParquetFileFormat(coerce_int96_timestamp_unit=_INT96_UNIT)
    discovered = ds.dataset(path, format=file_format, partitioning="hive" if path.is_dir() else None)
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
        format=ds.ParquetFileFormat(
            dictionary_columns=stored_text, coerce_int96_timestamp_unit=_INT96_UNIT, pre_buffer=False
        ),
        partitioning=discovered.partitioning if path.is_dir() else None,
    )
    for part in dataset.get_fragments():
        part.ensure_complete_metadata()
    rows = dataset.count_rows()
    check_size(path.name, rows, len(schema))
    locate = locator(path.name)
    columns = [
        RawColumn(field.name.strip(), field.type, partial(_read_column, dataset, field.name, path), locate)
        for field in schema
        if not field.name.startswith(UNNAMED_INDEX)
    ]
    return RawTable(path.name, rows, columns)


def parquet_parts(folder: Path) -> list[Path]:
    """The files of a folder that are read as its parts."""
    return [Path(file) for file in ds.dataset(folder.resolve(), pa.schema([]), format="parquet").files]


def _read_column(dataset: ds.Dataset, name: str, path: Path) -> pa.ChunkedArray:
    try:
        return dataset.to_table(columns={"values": ds.field(name)}, batch_size=1 << 20, use_threads=False).column(0)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path.name}: the column '{name}' cannot be read: {error}") from None
