"""A column of a typed file as pandas reads it, for a model that may depend on anything about it."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import pyarrow as pa

from validator.loaders.table import value_type
from validator.stats.arrays import Ints


def pandas_notes(schema: pa.Schema) -> dict[str, Any]:
    """What pandas noted of each column when it wrote the file, such as that its dtype is Int64."""
    with suppress(ValueError, KeyError, TypeError):  # Another program wrote it.
        return {note.get("field_name", note["name"]): note for note in schema.pandas_metadata["columns"]}
    return {}


def as_pandas_reads(read: Callable[[], pa.ChunkedArray], kind: pa.DataType, note: Any) -> Callable[[Ints], Any]:
    """A function that gives rows of a column, from its type in the file and any note that pandas left on it."""
    return partial(_rows, read, kind, note)


def _rows(read: Callable[[], pa.ChunkedArray], kind: pa.DataType, note: Any, rows: Ints) -> Any:
    values = read()
    if pa.types.is_dictionary(kind):
        values = values.dictionary_encode()
        kind = pa.dictionary(pa.int32(), value_type(values.type), kind.ordered)
    notes = [note | {"name": "values", "field_name": "values"}] if note else []
    about = {"pandas": json.dumps({"columns": notes, "index_columns": [], "column_indexes": []})}
    # The whole column is converted, since one gap anywhere changes its dtype.
    column = pa.table({"values": values.cast(kind)}, metadata=about).to_pandas(use_threads=False)["values"]
    return column.take(rows).reset_index(drop=True)
