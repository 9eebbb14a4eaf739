"""JSON lines: one object for each loan, on a line of its own."""

from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import pyarrow.json

from validator.errors import InputError
from validator.loaders.formats.memory import open_in_memory
from validator.loaders.formats.text_file import BLOCK_BYTES, naming_the_encoding, utf8_stream
from validator.loaders.table import RawTable, TableRequest

_ONE_OBJECT_A_LINE = 'Save one object on each line, as pandas does with to_json(orient="records", lines=True).'


def open_json_lines(path: Path, request: TableRequest) -> RawTable:
    """Read a file of JSON lines whole."""
    with naming_the_encoding(path, request.settings.encoding):
        open_stream = utf8_stream(path, request.settings.encoding)
    try:
        table = _parse(open_stream)
        # Arrow moves a time stamp with an offset to UTC, which can change its date.
        if stamps := [field.name for field in table.schema if pa.types.is_timestamp(field.type)]:
            table = _parse(open_stream, pa.schema(dict.fromkeys(stamps, pa.string()))).select(table.column_names)
    except pa.ArrowInvalid as error:
        raise InputError(
            f"{path.name} cannot be read as JSON lines: {str(error).removeprefix('JSON parse error: ')[:200]}. "
            f"{_ONE_OBJECT_A_LINE} A key holds one type of value, and a gap is null, not NaN."
        ) from None
    if len(table) == 1 and any(map(pa.types.is_nested, table.schema.types)):
        raise InputError(f"{path.name} is one JSON object, and not JSON lines. {_ONE_OBJECT_A_LINE}")
    return open_in_memory(table, request, path.name)


def _parse(open_stream: Callable[[], pa.NativeFile], known: pa.Schema | None = None) -> pa.Table:
    """The file as a table. Columns that `known` does not list get the type that their values show."""
    with open_stream() as stream:
        return pyarrow.json.read_json(
            stream,
            pyarrow.json.ReadOptions(use_threads=False, block_size=BLOCK_BYTES),
            pyarrow.json.ParseOptions(explicit_schema=known),
        )
