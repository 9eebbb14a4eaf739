"""Folders whose Parquet files are not simply the table, since some may hold replaced, deleted or unfinished rows."""

import json
from collections.abc import Sequence
from pathlib import Path

from validator.errors import InputError
from validator.loaders.formats.delta import is_delta_table

_TABLE_FORMATS = {
    "an Iceberg": "metadata/snap-*.avro",
    "a Hudi": ".hoodie",
    "a Paimon": "manifest/manifest-list-*",
}
"""Table formats that keep old rows in Parquet files, each with a pattern for a file that gives it away."""


def refuse_stale_parts(folder: Path, parts: Sequence[Path]) -> None:
    """Raise if the folder's Parquet files belong to a table format, or to a write that was undone or unfinished."""
    root = folder.resolve()
    places = {root, *root.parents, *(place for part in parts for place in part.parents)}
    # DuckLake keeps its log in a database, so only the files' names give it away.
    formats = ["a DuckLake"] if any(part.name.startswith("ducklake-") for part in parts) else []
    for place in sorted(places):
        if is_delta_table(place):
            raise InputError(
                f"{root.name}: its files belong to the Delta table {place.name}, whose log alone says which rows are "
                f"live. Name the folder {place.name} itself, and leave rows out under [data.exclusions]."
            )
        formats += [table_format for table_format, pattern in _TABLE_FORMATS.items() if any(place.glob(pattern))]
        if formats:
            raise InputError(
                f"{root.name}: its files belong to {formats[0]} table, and may hold replaced or deleted rows. "
                "Export the table as plain Parquet."
            )
        if place.is_relative_to(root) and _has_uncommitted_parts(place):
            raise InputError(
                f"{root.name} holds files of a Spark job that did not finish, or that was overwritten, so rows may be "
                "missing or be there twice. Write the table again, into an empty folder."
            )


def _has_uncommitted_parts(folder: Path) -> bool:
    """Whether Spark's or Databricks' own markers show that the folder's parts are not those of one finished write."""
    if any(folder.glob("_temporary/**/part-*")) and not (folder / "_SUCCESS").exists():
        return True
    for started in folder.glob("_started_*"):
        job = started.name.removeprefix("_started_")
        if not (folder / f"_committed_{job}").exists() and any(folder.glob(f"part-*-tid-{job}-*")):
            return True
    try:
        commits = [json.loads(commit.read_bytes()) for commit in folder.glob("_committed_*")]
    except ValueError:  # A commit that was cut off.
        return True
    return any((folder / name).exists() for commit in commits for name in commit.get("removed", ()))
