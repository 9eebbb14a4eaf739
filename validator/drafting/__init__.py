"""`validator init`: a commented spec, drafted from a file. It never guesses a bad label or a score's direction."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from validator.column_names import column_key
from validator.drafting.columns import ColumnSummary, summarise_column
from validator.drafting.roles import assign_roles, likely_targets
from validator.drafting.suspects import find_suspects
from validator.drafting.writing import spec_text
from validator.errors import InputError, Problems
from validator.loaders import ColumnReader, RawTable, open_table
from validator.loaders.cells.numerals import are_numbers
from validator.loaders.cells.reader import TypingHints
from validator.loaders.table import TableRequest
from validator.settings import parse_section
from validator.spec import Data


@dataclass(frozen=True)
class Draft:
    """The text of a drafted spec or recipe."""

    text: str
    is_recipe: bool
    """Whether the draft is a recipe for building a model, because the file has no PD or score."""

    @property
    def open_questions(self) -> int:
        """How many points the user has to settle before it can be run."""
        return self.text.count("TO DO: ")


def draft(data: Path, folder: Path, target: str | None = None, **settings: str | None) -> Draft:
    """A spec to be saved in `folder`. `settings` are keys of [data] that settle how the file is read."""
    reading: dict[str, Any] = {key: value for key, value in settings.items() if value is not None}
    table = _open_data(data, reading, target)
    names = [column.name for column in table.columns]
    if 4 * are_numbers(pa.array(names, pa.large_string())).sum() > len(names):
        # A header that is a quarter numbers is the first loan of a file that has none.
        reading["column_names"] = [f"column_{number}" for number in range(1, len(names) + 1)]
        table = _open_data(data, reading, target)
    reader = ColumnReader(table, TypingHints(decimal=reading.get("decimal"), date_format=reading.get("date_format")))
    columns = [summarise_column(reader, table.column(column.name).name) for column in table.columns]
    roles = assign_roles(columns, _choose_target(table, columns, target))
    taken = {column.name for column in (roles.target, *roles.certain.values(), *roles.pds, *roles.free_text)}
    features = [column for column in columns if column.kind in ("number", "text") and column.name not in taken]
    suspected = find_suspects(table, reading, roles.target, features)
    text = spec_text({"path": _path_from(folder, data)} | reading, columns, roles, suspected)
    return Draft(text, is_recipe=not (roles.pds or roles.scores))


def _open_data(data: Path, reading: dict[str, Any], target: str | None) -> RawTable:
    """Open the file as a raw table. `reading` holds the keys of [data] that say how."""
    problems = Problems()
    settings = parse_section(Data, reading | {"path": data}, "init", problems)
    table = open_table(TableRequest(settings, frozenset([column_key(target)] if target else []), problems=problems))
    problems.raise_if_any()
    return table


def _choose_target(table: RawTable, columns: list[ColumnSummary], named: str | None) -> ColumnSummary:
    """The column that `--target` names, or else the likeliest."""
    if named:
        chosen = next(column for column in columns if column.name == table.column(named, "--target").name)
        if not chosen.labels:
            raise InputError(f"--target: '{named}' has too many different values to be an outcome.")
        return chosen
    if likely := likely_targets(columns):
        return likely[0]
    two_valued = ", ".join(f"'{column.name}'" for column in columns if column.distinct == 2) or "none"
    raise InputError(
        f"{table.title}: no column looks like the outcome. Name it with --target. These have two values: {two_valued}."
    )


def _path_from(folder: Path, data: Path) -> str:
    """The data's path as the spec gives it: relative where the two lie near, so that they can move together."""
    folder, data = folder.resolve(), data.resolve()
    near = data.is_relative_to(folder.parent) and folder.parent != Path(folder.anchor)
    return Path(os.path.relpath(data, folder) if near or data.is_relative_to(folder) else data).as_posix()
