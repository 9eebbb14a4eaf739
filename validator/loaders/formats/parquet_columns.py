"""Reading one column of a Parquet dataset, in a time that does not depend on how many others there are."""

import io
from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq


class ParquetColumns:
    """Reads whole columns of a dataset, as a scan of it would give them. Threads may share it.

    Each scan sets up a reader of all the columns of each file, whichever it is asked for. Here the readers are kept.
    """

    def __init__(self, dataset: ds.FileSystemDataset) -> None:
        self._dataset = dataset
        self._types = {field.name: field.type for field in dataset.schema}
        parts = list(dataset.get_fragments())
        self._in_paths = {name for part in parts for name in ds.get_partition_keys(part.partition_expression)}
        self._files = list(map(_FileColumns, parts))

    def __reduce__(self) -> tuple[Any, ...]:
        return ParquetColumns, (self._dataset,)  # A cluster's workers set up readers of their own.

    def read(self, name: str) -> pa.ChunkedArray:
        """The column in the dataset's type for it, with gaps for a file that lacks it."""
        kind = self._types[name]
        if name in self._in_paths:
            return self._dataset.to_table(columns={"values": ds.field(name)}, use_threads=False).column(0)
        return pa.chunked_array([chunk for file in self._files for chunk in file.chunks(name, kind)], kind)


class _FileColumns:
    """Reads columns of one file of a dataset. A reader serves one thread at a time, so there may be several."""

    def __init__(self, part: ds.ParquetFileFragment) -> None:
        self._part = part
        self._names = frozenset(part.physical_schema.names)
        self._idle: list[pq.ParquetFile] = []

    def chunks(self, name: str, kind: pa.DataType) -> list[pa.Array]:
        """The chunks of a column, in this type."""
        if name not in self._names:
            return [pa.nulls(self._part.metadata.num_rows, kind)]
        try:
            reader = self._idle.pop()
        except IndexError:
            reader = self._new_reader()
        column = reader.read([name], use_threads=False).column(name)
        self._idle.append(reader)
        return [chunk.cast(kind) for chunk in column.chunks]

    def _new_reader(self) -> pq.ParquetFile:
        options = self._part.format.read_options
        return pq.ParquetFile(
            _ReopenedFile(self._part),
            metadata=self._part.metadata,
            read_dictionary=options.dictionary_columns & self._names,
            coerce_int96_timestamp_unit=options.coerce_int96_timestamp_unit,
            pre_buffer=False,
        )


class _ReopenedFile(io.RawIOBase):
    """A file that is open only during each read: a folder may have more parts than a process may hold open."""

    def __init__(self, part: ds.ParquetFileFragment) -> None:
        self._part, self._position = part, 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        if whence == io.SEEK_END:
            with self._part.open() as file:
                offset += file.size()
        self._position = offset + (self._position if whence == io.SEEK_CUR else 0)
        return self._position

    def read_buffer(self, size: int) -> pa.Buffer:
        """The next bytes. Arrow calls this in place of `read`, since it needs no copy."""
        with self._part.open() as file:
            file.seek(self._position)
            buffer = file.read_buffer(size)
        self._position += len(buffer)
        return buffer
