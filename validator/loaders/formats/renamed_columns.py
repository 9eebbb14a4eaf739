"""Parquet folders in whose parts a column with a role goes by different names."""

import os
import re
from pathlib import Path

import pyarrow.dataset as ds

from validator.column_names import column_key
from validator.errors import InputError
from validator.loaders.table import TableRequest, listed_in_quotes


def refuse_renamed_roles(folder: Path, parts: list[ds.ParquetFileFragment], request: TableRequest) -> None:
    """Raise if a part lacks a column that a role needs, and has instead one that the spec knows nothing of.

    A part that only lacks it has gaps there, as the latest loans have no outcome yet.
    """
    layouts = {tuple(part.physical_schema.names): part for part in reversed(parts) if part.metadata.num_rows}
    if len(layouts) < 2:
        return
    held = {part.path: {column_key(name): name for name in names} for names, part in layouts.items()}
    needed = _needed_for_roles(request)
    for key in sorted(needed):
        if not (beside := {other: name for names in held.values() if key in names for other, name in names.items()}):
            continue
        known = needed | request.expected | set(beside)
        for file, names in sorted(held.items()):
            if key not in names and (instead := [name for other, name in names.items() if other not in known]):
                raise InputError(
                    f"{folder.name}: {os.path.relpath(file, folder.resolve())} lacks '{beside[key]}', and has instead "
                    f"{listed_in_quotes(instead)}. If the column was renamed, join the two with coalesce under "
                    "[data.derived]. If these loans have no such value, list the new columns in data.ignore."
                )


def _needed_for_roles(request: TableRequest) -> set[str]:
    """The columns that have a role, and the words of the SQL that any is derived by, as `column_key` gives them."""
    data = request.settings
    named = filter(None, [data.target, data.id, data.borrower, data.sample, data.date, *data.segments])
    needed = {*map(column_key, named), *request.scores, *request.ranks, *request.quantities}
    for name, sql in reversed(data.derived.items()):
        if column_key(name) in needed:
            needed |= {column_key(quoted or word) for quoted, word in re.findall(r'"([^"]+)"|(\w+)', sql)}
    return needed
