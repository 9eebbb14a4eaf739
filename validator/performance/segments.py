"""The values of the segment columns, as groups of rows."""

from dataclasses import dataclass

from validator.portfolio import CategoricalColumn
from validator.results import Message, say


@dataclass(frozen=True)
class Stratum:
    code: int
    item: str
    """Its name in `results.json`."""
    label: Message


def strata(name: str, column: CategoricalColumn) -> list[Stratum]:
    """One for each of the column's codes, whether or not it has rows."""
    named = [
        Stratum(code, f"{name}={label}", say("{column}: {value}", column=name, value=label))
        for code, label in enumerate(column.labels)
    ]
    return [
        *named,
        Stratum(column.rare, f"{name} (rare)", say("{column}: rare values", column=name)),
        Stratum(column.missing, f"{name} (missing)", say("{column}: missing", column=name)),
    ]
