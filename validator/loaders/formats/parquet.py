"""Parquet files and partitioned folders, read a column at a time."""

import re
from base64 import b64decode
from collections import Counter
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from validator.errors import InputError
from validator.loaders.formats.pandas_types import as_pandas_reads, pandas_notes
from validator.loaders.formats.parquet_columns import ParquetColumns
from validator.loaders.formats.periods import period_frequency, with_periods_as_dates
from validator.loaders.formats.renamed_columns import refuse_renamed_roles
from validator.loaders.formats.stale_parts import refuse_stale_parts
from validator.loaders.limits import check_size
from validator.loaders.table import RawColumn, RawTable, TableRequest, is_bytes, is_text, locator, value_type

UNNAMED_INDEX = "__index_level_"
"""How the name begins that pandas gives to an index that has none."""
_INT96_UNIT = "us"
"""The unit for Spark's and Impala's time stamps. In nanoseconds, 9999-12-31 wraps round to 1816."""
_OTHER_ENDING = r"\.(csv|txt|json|orc|avro|xlsx)(\.gz)?$"
"""A pattern for the name of a file that is plainly no Parquet."""
_LEFT_BY_WINDOWS = ("desktop.ini", "thumbs.db")
"""The files that Windows puts in a folder by itself. Arrow passes over those of other systems."""
_WHOLE_NUMBER = r"0|-?[1-9]\d{0,8}|__HIVE_DEFAULT_PARTITION__"
"""A pattern for a partition's value that loses nothing as a number, or is a gap."""


def open_parquet(path: Path, request: TableRequest) -> RawTable:
    """Open a Parquet file or folder. Only its metadata is read until a column is asked for."""
    path = path.absolute()  # A cluster's workers start from other folders.
    parts = _plain_parts(path) if path.is_dir() else [path]
    open_parts = partial(ds.dataset, list(map(str, parts)))
    if path.is_dir():
        open_parts = partial(
            open_parts, partitioning=_partitioning(path, parts), partition_base_dir=str(path.resolve())
        )
    discovered = open_parts(format=ds.ParquetFileFormat(coerce_int96_timestamp_unit=_INT96_UNIT))
    if repeated := [name for name, times in Counter(discovered.schema.names).items() if times > 1]:
        raise InputError(f"{path.name} has several columns named '{repeated[0]}'. Rename or remove all but one.")
    # The first part alone would hide a column that was added later, or is empty there.
    fragments = list(discovered.get_fragments())
    layouts = [part.physical_schema for part in fragments]
    schema = _with_int96_zones(_common_schema(path, [discovered.schema, *layouts]), fragments)
    refuse_renamed_roles(path, fragments, request)
    stored_text = {field.name for field in layouts[0] if is_text(field.type)}
    schema = pa.schema(
        field.with_type(pa.dictionary(pa.int32(), pa.binary() if is_bytes(field.type) else pa.string()))
        if field.name in stored_text
        else field
        for field in schema
    )
    dataset = open_parts(
        schema=schema,
        format=ds.ParquetFileFormat(
            dictionary_columns=stored_text, coerce_int96_timestamp_unit=_INT96_UNIT, pre_buffer=False
        ),
    )
    for part in dataset.get_fragments():
        part.ensure_complete_metadata()
    rows = dataset.count_rows()
    check_size(path.name, rows, len(schema))
    locate, stored = locator(path.name), ParquetColumns(dataset)
    written = {field.name: field.type for layout in layouts[::-1] for field in layout}
    notes, columns = pandas_notes(layouts[0]), []
    for field in (field for field in schema if not field.name.startswith(UNNAMED_INDEX)):
        read = partial(_read_column, stored, field.name, path)
        # To pandas, a column in the names of sub-folders is a category too.
        kind = written.get(field.name, pa.dictionary(pa.int32(), value_type(field.type)))
        kind = kind if pa.types.is_dictionary(kind) else value_type(field.type)
        given = as_pandas_reads(read, kind, notes.get(field.name) if field.name in written else None)
        column = RawColumn(field.name.strip(), field.type, read, locate, is_typed=True, as_given=given)
        columns.append(with_periods_as_dates(column, field))
    return RawTable(path.name, rows, columns)


def parquet_parts(folder: Path) -> list[Path]:
    """The files of a folder that are read as its parts."""
    files = map(Path, ds.dataset(folder.resolve(), pa.schema([]), format="parquet").files)
    return [file for file in files if file.name.lower() not in _LEFT_BY_WINDOWS]


def _common_schema(path: Path, layouts: list[pa.Schema]) -> pa.Schema:
    """The columns of all parts, each in a type that holds it in every part. Categories count as their values."""
    distinct = [layout for at, layout in enumerate(layouts) if not at or not layout.equals(layouts[at - 1], True)]
    counted_in: dict[str, str | None] = {}
    for field in (field for layout in distinct for field in layout if field.type != pa.null()):
        if counted_in.setdefault(field.name, period_frequency(field)) != period_frequency(field):
            raise InputError(f"{path.name}: its parts hold different kinds of period in '{field.name}'. Save dates.")
    plain = [pa.schema(field.with_type(value_type(field.type)) for field in layout) for layout in distinct]
    return pa.unify_schemas(plain, promote_options="permissive")


def _with_int96_zones(schema: pa.Schema, parts: list[ds.ParquetFileFragment]) -> pa.Schema:
    """The schema with a zone for each column of INT96 time stamps, which Arrow reads as if they had none."""
    bare = {field.name for field in schema if pa.types.is_timestamp(field.type) and not field.type.tz}
    zones: dict[str, set[str | None]] = {}
    for part in parts if bare else ():
        for name, zone in _written_zones(part, bare).items():
            zones.setdefault(name, set()).add(zone)
    return pa.schema(
        field.with_type(pa.timestamp(field.type.unit, found.pop() if len(found) == 1 else "UTC"))
        if (found := zones.get(field.name))
        else field
        for field in schema
    )


def _written_zones(part: ds.ParquetFileFragment, names: set[str]) -> dict[str, str | None]:
    """The zone of those of these time stamps that a part has. INT96 is UTC, as in Spark, unless Arrow noted another."""
    about, zones = part.metadata, dict[str, str | None]()
    for column in map(about.schema.column, range(about.num_columns)):
        if column.path in names:
            zones[column.path] = "UTC" if column.physical_type == "INT96" else None
    if any(zones.values()) and (noted := (about.metadata or {}).get(b"ARROW:schema")):
        fields = pa.ipc.read_schema(pa.py_buffer(b64decode(noted)))
        zones |= {one.name: one.type.tz for one in fields if one.name in zones and pa.types.is_timestamp(one.type)}
    return zones


def _plain_parts(folder: Path) -> list[Path]:
    """The folder's parts. Raises unless they are Parquet, and simply the table."""
    parts = parquet_parts(folder)
    refuse_stale_parts(folder, parts)
    if not parts:
        raise InputError(f"{folder} holds no Parquet files.")
    if other := next((part.name for part in parts if re.search(_OTHER_ENDING, part.name)), None):
        raise InputError(f"{folder.name} holds {other}, but a folder is read as Parquet. Name one file instead.")
    return parts


def _partitioning(folder: Path, parts: list[Path]) -> ds.Partitioning:
    """The columns that only the names of sub-folders hold, as in `year=2024`.

    Arrow's own guess reads `branch=007` as 7, and clashes with a column that the parts hold too.
    """
    stored, root = pq.read_schema(parts[0]).names, folder.resolve()
    is_whole: dict[str, bool] = {}
    for place in dict.fromkeys(part.parent for part in parts):
        for key, equals, value in (name.partition("=") for name in place.relative_to(root).parts):
            if equals and (column := unquote(key)) not in stored:
                is_whole[column] = is_whole.get(column, True) and bool(re.fullmatch(_WHOLE_NUMBER, value))
    kinds = {column: pa.int32() if whole else pa.string() for column, whole in is_whole.items()}
    return ds.partitioning(pa.schema(kinds), flavor="hive")


def _read_column(stored: ParquetColumns, name: str, path: Path) -> pa.ChunkedArray:
    try:
        return stored.read(name)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path.name}: the column '{name}' cannot be read: {error}") from None
