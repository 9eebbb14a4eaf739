"""Delta tables: Parquet files, of which a log says which are live."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from validator.errors import InputError
from validator.loaders.formats.memory import open_in_memory
from validator.loaders.table import RawTable, TableRequest

if TYPE_CHECKING:
    from deltalake import DeltaTable

_LOG = "_delta_log"


def is_delta_table(folder: Path) -> bool:
    """Whether the folder is the top of a Delta table."""
    return (folder / _LOG).is_dir()


def open_delta(folder: Path, request: TableRequest) -> RawTable:
    """Read the live rows of a Delta table's latest version, whole."""
    with _opened(folder) as table:
        _live_parts(table, folder)
        # With one partition the rows come in the same order every time.
        rows = pa.table(table.scan(session_config={"datafusion.execution.target_partitions": 1}))
    return open_in_memory(rows, request, folder.resolve().name)


def delta_files(folder: Path) -> list[Path]:
    """The files that decide what a Delta table holds: its log, its live parts, and the lists of deleted rows."""
    root = folder.resolve()
    # Checksums come and go with the tool that copies the folder, and change no row.
    log = [path for path in (root / _LOG).rglob("[!.]*") if path.suffix in (".json", ".parquet")]
    with _opened(folder) as table:
        return [*log, *_live_parts(table, folder), *root.rglob("deletion_vector_*.bin")]


@contextmanager
def _opened(folder: Path) -> Iterator["DeltaTable"]:
    """Open a Delta table for the length of a `with` block, in which the library's errors become an `InputError`."""
    name = folder.resolve().name
    try:
        from deltalake import DeltaTable
    except ImportError:
        raise InputError(f'{name} is a Delta table. To read it: pip install "credit-validator[delta]"') from None
    try:
        yield DeltaTable(folder.resolve())
    except InputError:
        raise
    except Exception as error:  # Some of the library's errors are of no narrower class.
        raise InputError(f"{name} cannot be read as a Delta table: {str(error).splitlines()[0][:200]}") from None


def _live_parts(table: "DeltaTable", folder: Path) -> list[Path]:
    """The Parquet files of the latest version. Raises unless all that it needs is in the table's own folder."""
    root = folder.resolve()
    parts = [Path(uri) for uri in table.file_uris()]
    actions = pa.table(table.get_add_actions(flatten=True))
    storage = "deletion_vector.storageType"
    by_absolute_path = storage in actions.column_names and "p" in actions[storage].to_pylist()
    if by_absolute_path or not all(part.is_relative_to(root) and part.is_file() for part in parts):
        raise InputError(
            f"{root.name}: the Delta table's log lists files that are not in its folder, as after a shallow clone or "
            "an unfinished copy. Copy the whole table, or export it as Parquet."
        )
    return parts
