import datetime
import pickle
from decimal import Decimal

import psutil
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

from validator.loaders.formats.parquet_columns import ParquetColumns

TABLE = pa.table(
    {
        "a": [1, None, 3, 4],
        "a.b": [0.5, 1.5, None, 2.5],
        "text": ["x", None, "y", "x"],
        "long text": pa.array(["x", None, "y", "x"], pa.large_string()),
        "category": pa.array(["x", None, "y", "x"]).dictionary_encode(),
        "money": [Decimal("1.10"), None, Decimal("2.25"), Decimal(0)],
        "day": [datetime.date(2024, 1, 31)] * 4,
        "stamp": [datetime.datetime(9999, 12, 31)] * 4,
        "list": [[1], [], None, [2, 3]],
        "record": [{"b": 1, "c": "x"}] * 4,
        "nothing": pa.nulls(4),
    }
)


@pytest.fixture
def dataset(tmp_path):
    """A partitioned folder whose parts differ in their columns, their types and their row groups."""
    narrow = pa.table({"late": [True], "a": pa.array([7], pa.int8()), "text": pa.nulls(1)})
    for year, table in enumerate([TABLE, narrow, TABLE.slice(0, 0)], 2020):
        (tmp_path / f"year={year}").mkdir()
        part = tmp_path / f"year={year}" / "0.parquet"
        pq.write_table(table, part, row_group_size=3, use_deprecated_int96_timestamps=True)
    text = pa.dictionary(pa.int32(), pa.string())
    schema = pa.schema([*TABLE.schema, ("late", pa.bool_()), ("year", pa.int32())])
    schema = pa.schema(field.with_type(text) if "text" in field.name else field for field in schema)
    options = ds.ParquetFileFormat(dictionary_columns={"text", "long text"}, coerce_int96_timestamp_unit="us")
    return ds.dataset(tmp_path, schema, options, partitioning="hive")


def test_each_column_is_what_a_scan_gives_also_on_another_machine(dataset):
    columns, scanned = ParquetColumns(dataset), dataset.to_table()
    for name in scanned.column_names:
        for read in (columns.read(name), pickle.loads(pickle.dumps(columns)).read(name)):
            assert (read.type, read.to_pylist()) == (scanned[name].type, scanned[name].to_pylist())


def test_no_file_stays_open_between_reads(dataset):
    columns = ParquetColumns(dataset)
    assert len(columns.read("a")) == 5
    assert not {file.path for file in psutil.Process().open_files()} & set(dataset.files)
