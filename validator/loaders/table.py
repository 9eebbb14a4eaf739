"""A table as it is stored: named columns that are read one at a time, and know where their rows came from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from validator.column_names import column_key
from validator.errors import InputError, Problems, did_you_mean
from validator.results import Message
from validator.spec import Data, Label
from validator.stats.arrays import Flags, Ints

T = TypeVar("T")

Locator = Callable[[Ints], str]
"""A function that words where some rows are, such as "loans.csv, rows 4 and 9"."""
_MOST_COLUMNS_EXPLAINED = 20
"""The most missing columns that get a message of their own: each is compared with every name in the table."""


@dataclass(frozen=True)
class TableRequest:
    """What opening a table needs to know."""

    settings: Data
    """The spec's `[data]` table."""
    expected: frozenset[str] = frozenset()
    """The columns that the table should have, by `column_key`. They tell the header from title rows."""
    verbatim: frozenset[str] = frozenset()
    """The columns to keep as written, even if they look like numbers, by `column_key`."""
    scores: frozenset[str] = frozenset()
    """The columns of PDs and scores, by `column_key`. None may be in both the loans and the score file."""
    numeric_features: frozenset[str] = frozenset()
    """The columns with no role that a model or declared bins take as numbers, by `column_key`."""
    ranks: frozenset[str] = frozenset()
    """The columns whose role needs only numbers in order, as a score or a period does, by `column_key`."""
    quantities: frozenset[str] = frozenset()
    """The columns whose role needs numbers in a unit, as an amount or a term does, by `column_key`."""
    grouped_labels: Mapping[str, Sequence[Label]] = field(default_factory=dict)
    """The labels in declared groups of categories, by `column_key`."""
    keeps_empty_rows: bool = False
    """Whether every row stays in the table, even one that is blank or holds totals."""
    problems: Problems = field(default_factory=Problems)
    """Collects complaints of damaged rows. The table is returned without them, so that other faults are found."""


@dataclass(frozen=True)
class RawColumn:
    """One column as it is stored: its Arrow type, a function that reads it, and one that says where rows are."""

    name: str
    type: pa.DataType
    read: Callable[[], pa.ChunkedArray]
    """Reads the whole column."""
    locate: Locator
    """Words where some rows are in their file, for a message."""
    decimal: str | None = None
    """The decimal mark that the rest of the file uses, where that is known and can be trusted for this column."""
    fault: str | None = None
    """Why the column's values cannot be used. It is an error only if they are needed."""
    is_typed: bool = False
    """Whether the source has types of its own, so that its text is meant as text, and empty text is not a gap."""
    as_given: Callable[[Ints], Any] | None = None
    """For a source with types, gives some rows as pandas holds or reads them, in that dtype and with those gaps."""
    forms: "LabelledForms | None" = None
    """For a column with value labels, both ways to read it: a model may have been trained on either."""
    is_pandas: bool = False
    """Whether the source is a pandas table, which alone tells None from NaN."""

    def untrimmed_text(self, rows: Ints | None = None) -> pa.ChunkedArray:
        """The column, or some rows of it, as text. Spaces stay, for a model may tell "rent" from "rent "."""
        values = self.read() if rows is None else self.read().take(rows)
        return values.cast(value_type(self.type)).cast(pa.large_string())


class LabelledForms(NamedTuple):
    """A Stata or SPSS column as its codes, and as their labels."""

    codes: RawColumn
    labels: RawColumn


@dataclass(frozen=True)
class RawTable:
    """A table as it is stored, before its cells are typed or its columns have roles."""

    name: str
    """The file's name; empty for a table in memory."""
    rows: int
    columns: Sequence[RawColumn]
    notes: Sequence[Message] = ()
    """What the dossier's reader should know about how the files were read and combined."""
    sample_rows: dict[str, int] = field(default_factory=dict)
    """With one file for each sample: the number of rows of each, in the table's order."""
    row_labels: RawColumn | None = None
    """An index, as pandas and R give a table. It is no column, but may say that a row is a total."""
    index: Sequence[RawColumn] = ()
    """The named levels of a pandas index. They are no columns either, but may say whose each row is."""

    @property
    def title(self) -> str:
        """What messages call the table."""
        return self.name or "the table"

    @cached_property
    def by_name(self) -> dict[str, list[RawColumn]]:
        """The columns under each `column_key`; more than one where a name repeats."""
        columns: dict[str, list[RawColumn]] = {}
        for column in self.columns:
            columns.setdefault(column_key(column.name), []).append(column)
        return columns

    def __contains__(self, name: str) -> bool:
        return column_key(name) in self.by_name

    def column(self, name: str, key: str = "") -> RawColumn:
        """The one column of this name. `key` is the spec key that asks for it."""
        matches = self.by_name.get(column_key(name), [])
        asked = f" ({key})" if key else ""
        if not matches:
            names = [column.name for column in self.columns]
            hint = did_you_mean(name, names) or f" Its columns are {listed_in_quotes(names, 12)}."
            if sum(title.isdigit() for title in names) > len(names) / 5:
                hint += " If the file has no header, list its columns in data.column_names."
            raise InputError(f"{self.title} has no column '{name}'{asked}.{hint}")
        if len(matches) > 1:
            raise InputError(
                f"{self.title} has {len(matches)} columns named '{name}'{asked}, "
                "letter case and spaces aside. Rename or remove all but one."
            )
        return matches[0]

    def has(self, column: str) -> bool:
        """Whether exactly one column has this name. `require` reports the others."""
        return len(self.by_name.get(column_key(column), ())) == 1

    def require(self, wanted: Iterable[tuple[str, str]]) -> None:
        """Raise unless there is one column of each name. Each name comes with the spec key that asks for it."""
        faulty = [(name, key) for name, key in wanted if len(self.by_name.get(column_key(name), ())) != 1]
        problems = Problems()
        for name, key in faulty[:_MOST_COLUMNS_EXPLAINED]:
            with problems.gathering():
                self.column(name, key)
        if rest := dict.fromkeys(name for name, _ in faulty[_MOST_COLUMNS_EXPLAINED:]):
            problems.add(f"{self.title} also lacks or repeats {listed_in_quotes(rest)}.")
        problems.raise_if_any()

    def take(self, rows: Ints) -> "RawTable":
        """The table at these rows."""
        columns, index = ([take_rows(column, rows) for column in part] for part in (self.columns, self.index))
        row_labels = self.row_labels and take_rows(self.row_labels, rows)
        return replace(self, rows=len(rows), columns=columns, row_labels=row_labels, index=index)


def take_rows(column: RawColumn, rows: Ints) -> RawColumn:
    """The column at these rows. A row of -1 gives a gap."""
    given = column.as_given
    return replace(
        column,
        read=lambda: column.read().take(pa.array(rows, mask=rows < 0)),
        locate=lambda some: column.locate(rows[some]),
        as_given=(lambda some: given(rows[some].clip(0)).mask(rows[some] < 0)) if given else None,
        forms=column.forms and LabelledForms(*(take_rows(form, rows) for form in column.forms)),
    )


def in_memory_column(
    name: str, values: pa.Array | pa.ChunkedArray, locate: Locator, decimal: str | None = None
) -> RawColumn:
    """A column that is already in memory."""
    chunked = values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
    return RawColumn(name.strip(), chunked.type, lambda: chunked, locate, decimal)


def value_type(kind: pa.DataType) -> pa.DataType:
    """The Arrow type of the values themselves, dictionary encoding aside."""
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def is_text(kind: pa.DataType) -> bool:
    """Whether an Arrow type holds text."""
    return value_type(kind) in (pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary())


def is_bytes(kind: pa.DataType) -> bool:
    """Whether an Arrow type holds bytes, which may or may not be text."""
    return value_type(kind) in (pa.binary(), pa.large_binary())


def is_number(kind: pa.DataType) -> bool:
    """Whether an Arrow type holds numbers, truth values, or nothing at all."""
    checks = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean, pa.types.is_null)
    return any(check(value_type(kind)) for check in checks)


def is_blank(values: pa.ChunkedArray) -> Flags:
    """Which cells are null, NaN or only spaces."""
    if is_bytes(values.type):
        return np.asarray(pc.equal(pc.binary_length(values.cast(pa.large_binary())), 0).fill_null(True))
    if is_text(values.type):
        return np.asarray(pc.equal(pc.utf8_trim_whitespace(values.cast(pa.large_string())), "").fill_null(True))
    return np.asarray(values.is_null(nan_is_null=True))


def without_empty_rows(table: RawTable) -> RawTable:
    """The table without the rows in which every cell is blank."""
    empty = np.arange(table.rows)
    for column in sorted(table.columns, key=lambda column: is_text(column.type)):
        values = column.read()
        empty = empty[is_blank(values if len(empty) == table.rows else values.take(empty))]
        if not len(empty):
            return table
    return table.take(np.delete(np.arange(table.rows), empty))


def read_each(names: Iterable[str], read: Callable[[str], T]) -> dict[str, T]:
    """What `read` gives for each name. Raises with the problems of all of them, not only of the first."""
    results, problems = {}, Problems()
    for name in names:
        with problems.gathering():
            results[name] = read(name)
    problems.raise_if_any()
    return results


def locator(place: str, numbers: Ints | None = None) -> Locator:
    """A function that words the place of rows. `numbers` are those that the user sees; by default they count from 1."""
    return lambda rows: f"{place}, {rows_named(rows + 1 if numbers is None else numbers[rows])}"


def rows_named(numbers: Ints | Sequence[int], most: int = 8) -> str:
    """Row numbers in prose, like "rows 4, 9 and 12 more"."""
    shown = [str(number) for number in numbers[:most]]
    rest = [f"{len(numbers) - most:,} more"] if len(numbers) > most else []
    return ("row " if len(numbers) == 1 else "rows ") + listed(shown + rest, most + 1)


def listed(words: Iterable[str], most: int = 6) -> str:
    """Words as a list in prose, like "a, b and 3 more"."""
    words = list(words)
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def listed_in_quotes(texts: Iterable[str], most: int = 6) -> str:
    """Values from the data as a list in prose, like 'a', 'b' and 'c'."""
    return listed(map(quoted, texts), most)


def quoted(text: str) -> str:
    """A value from the data, made short and safe to print."""
    return repr(text if len(text) <= 40 else text[:39] + "…")
