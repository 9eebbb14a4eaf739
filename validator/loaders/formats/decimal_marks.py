"""What the columns of a text file say about each other's decimal mark, and where that cannot be trusted."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from validator.column_names import column_key
from validator.loaders.cells.numerals import NO_MARK, decimal_mark, has_currency
from validator.loaders.table import RawColumn, TableRequest

_LEAD = 10
"""How many times more cells must show one mark than the other, for it to be the whole file's."""
_MANY_VALUES = 20
"""So many different values do not all end in 00 by chance."""
_PADDED_TO_THREE = r"^-?(0|\d{4,})[.,]\d\d0$"
"""A pattern for a number such as 0.050, which shows that its file pads fractions to three digits."""


class DecimalMarks:
    """The mark by which each column reads a value such as 21.900, where its own cells prove none.

    Another program may have added the columns that show the file's mark. So a column is left with none, and has to
    be declared, if it looks like thousands.
    """

    def __init__(self, names: list[str], rows: list[list[str]], delimiter: str, request: TableRequest) -> None:
        data = request.settings
        named = [data.id, data.borrower, data.sample, data.arm, data.date, *data.information_dates, *data.segments]
        keys = {*map(column_key, filter(None, [*named, *data.categorical])), *request.grouped_labels}
        self._labels = {index for index, name in enumerate(names) if column_key(name) in keys}
        cells = _cells(rows, [index for index in range(len(names)) if index not in self._labels])
        self._of_file = data.decimal or decimal_mark(cells, _LEAD)
        self._of_labels = self._of_file or decimal_mark(_cells(rows, sorted(self._labels)))
        self.plain = self._of_file or ("." if delimiter == "," else None)
        """The mark of plain numbers."""
        self._watched = self.plain or ".,"
        self._is_stacked = bool(data.sample_files)
        self._is_padded = bool(_holding(cells, _PADDED_TO_THREE))
        self._suggests_comma = delimiter == ";" and self.plain == "."
        self._settled = set(range(len(names))) if data.decimal else set(self._labels)
        self.doubtful: set[int] = set()
        """The columns that look like thousands, by position."""

    def given_to(self, index: int, column: RawColumn) -> RawColumn:
        """The column with its mark, once its cells have been watched."""
        if index not in self.doubtful:
            return replace(column, decimal=self._of_labels if index in self._labels else self._of_file)
        own = decimal_mark(column.read().cast(pa.large_string()).unique())
        if own or not self._is_stacked:
            return replace(column, decimal=own)
        # With no mark, it would take that of another sample's file.
        return replace(column, fault=f"{column.locate(np.arange(len(column.read())))}: in '{column.name}', {NO_MARK}")

    def watch(self, index: int, cells: pa.Array) -> None:
        """Note what some more of a column's cells show."""
        marks = self._watched
        if index in self._settled or not any(mark in bytes(cells.buffers()[2] or b"") for mark in marks.encode()):
            return
        for some in (cells[:20], cells):  # The first few clear most columns.
            marked = _holding(some, r"[.,]\d")
            if len(_holding(marked, rf"^\D*[1-9]\d{{0,2}}[{marks}]\d{{3}}[^\d%]*$")) < len(marked):
                self._settled.add(index)
                return
        if len(marked) and (not self.plain or self._look_like_thousands(marked.unique(), cells)):
            self._settled.add(index)
            self.doubtful.add(index)

    def _look_like_thousands(self, marked: pa.Array, cells: pa.Array) -> bool:
        """Whether values that all have three digits after the mark are unlike fractions in some other way too."""
        if has_currency(marked).any():
            return True
        if not (in_tens := len(_holding(marked, r"0\D*$"))):  # Three digits are then simply what each value needs.
            return False
        # A format that pads 21.9 to 21.900 would also pad 850. Numbers such as 999 may be codes.
        if len(_holding(cells, r"^[1-8]\d\d$").unique()) > 1:
            return True
        if self._is_padded:
            return False
        if self._suggests_comma:
            return in_tens == len(marked) or bool(_holding(marked, r"\d\d\."))
        in_hundreds, whole = (len(_holding(marked, rf"{zeros}\D*$")) for zeros in ("00", "000"))
        return in_hundreds == len(marked) > max(whole, _MANY_VALUES)


def _cells(rows: list[list[str]], columns: Sequence[int]) -> pa.Array:
    """The cells of these columns, in one array."""
    return pa.array([row[index] for row in rows for index in columns if index < len(row)], pa.large_string())


def _holding(cells: pa.Array, pattern: str) -> pa.Array:
    """The cells that match a regular expression."""
    return cells.filter(pc.match_substring_regex(cells, pattern))
