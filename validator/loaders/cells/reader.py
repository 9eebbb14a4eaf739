"""Typing one column of a table: as numbers, labels, ids or dates, or as whichever it holds."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from validator.column_names import column_key
from validator.errors import InputError
from validator.loaders.cells import dates, time_zones
from validator.loaders.cells.labels import (
    MISSING_MARKERS,
    CodedText,
    as_text,
    id_ranks,
    merge_cases,
    without_point_zero,
)
from validator.loaders.cells.numerals import NO_MARK, are_numbers, parse_numbers, proven_mark
from validator.loaders.table import RawColumn, RawTable, is_bytes, is_number, is_text, listed_in_quotes, value_type
from validator.models.columns import word_stand_in
from validator.portfolio import NumericColumn
from validator.spec import Label
from validator.stats.arrays import Flags, Floats, Ints

TypedColumn = NumericColumn | CodedText
"""A column read as what it holds: numbers or labels."""
Unusable = Literal["date", "nested"]
"""What a column holds when it cannot be a feature."""

_MOST_DISTINCT_DATES = 100_000
"""The most different values that a text column may have to be read as dates with no declared format."""
_DIGIT_WITH_EXPONENT = r"^(?:(0)E-\d+|(-?\d)\.0+[eE]\+00)$"
"""A pattern for a digit as a database's decimal or NumPy writes it: 0E-10, or 1.000000e+00."""
_ROUNDED_BY_EXCEL = r"^\d(?:[.,]\d{1,5})?E\+\d\d$"
"""A pattern for a long number as Excel shows it, and saves it to CSV: 1.23457E+15."""


@dataclass(frozen=True)
class TypingHints:
    """What the spec says about how to read columns. They are named by `column_key`."""

    decimal: str | None = None
    """The decimal mark, a point or a comma, if the spec declares one."""
    date_format: str | None = None
    special: Mapping[str, Sequence[Label]] = field(default_factory=dict)
    """Each column's special values: codes that are no ordinary number or label."""
    categorical: frozenset[str] = frozenset()
    """The columns to read as categories even if they hold numbers."""
    may_be_labels: frozenset[str] = frozenset()
    """The columns that are categories, and not faulty, if they hold a word such as "3+" among numbers."""
    in_months: frozenset[str] = frozenset()
    """The columns of months, whose cells may carry the unit, as in "36 months"."""
    exact: frozenset[str] = frozenset()
    """Columns that meet a cut-off or a bin's edge, so that a single-precision 0.3 has to become 0.3."""


@dataclass(frozen=True)
class ColumnReader:
    """Reads a raw table's columns as numbers, labels, ids or dates, in the table's order, and from any thread."""

    table: RawTable
    hints: TypingHints
    """What the spec says about how to read the columns."""

    def typed(self, name: str) -> TypedColumn | Unusable:
        """The column as what it holds. Text that is mostly numbers has to be numbers throughout."""
        stored = self._stored(name)
        kind = value_type(stored.type)
        if pa.types.is_nested(kind):
            return "nested"
        if column_key(name) in self.hints.categorical:
            return self.labels(name)
        if is_number(kind):
            return self.numbers(name)
        if not is_text(kind):
            return "date" if pa.types.is_temporal(kind) else "nested"
        try:
            text = self.text(name)
        except InputError:
            if is_bytes(kind):  # Such as a hash.
                return "nested"
            raise
        informative = ~text.among([*MISSING_MARKERS, *self.special_values(name)])
        if not len(text.values) or self._mostly_numbers(stored, text, informative):
            return self._parse_numbers(stored, text, ", or list the column in data.categorical")
        if dates.look_like_dates(text.values.filter(informative)):
            return "date"
        return merge_cases(self._without_point_zero(name, text))

    def numbers(self, name: str) -> NumericColumn:
        """The column as numbers. Raises if a cell is neither a number, a gap nor a special value."""
        stored = self._stored(name)
        kind = value_type(stored.type)
        if not is_number(kind):
            return self._parse_numbers(stored, self.text(name), "")
        values = stored.read().cast(kind)
        if pa.types.is_decimal(kind) or (kind == pa.float32() and column_key(name) in self.hints.exact):
            values = values.cast(pa.large_string())  # By way of text, to land on the nearest double.
        return NumericColumn(np.asarray(values.cast(pa.float64(), safe=False)), self._special_numbers(name))

    def ordinary_numbers(self, name: str) -> Floats:
        """The column's numbers, with NaN in place of its special values."""
        numbers = self.numbers(name)
        return np.where(np.isin(numbers.values, numbers.special), np.nan, numbers.values)

    def text(self, name: str) -> CodedText:
        """The column as trimmed text, whatever flat type it is stored in."""
        stored = self._stored(name)
        try:
            text = as_text(stored.read())
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            raise InputError(
                f"{self.table.title}: '{stored.name}' holds {value_type(stored.type)}, "
                "which is neither numbers nor text."
            ) from None
        if pa.types.is_decimal(value_type(stored.type)):  # Its text is padded with zeros to the type's scale.
            return text.mapped(pc.replace_substring_regex(text.values, r"^(-?\d+)(?:\.0*|(\.\d*[1-9])0*)$", r"\1\2"))
        return text

    def labels(self, name: str) -> CodedText:
        """The column as labels, in which 7.0 is 7, 0E-10 is 0, and letter case makes no difference."""
        text = self.text(name)
        if pc.any(pc.match_substring_regex(text.values, _DIGIT_WITH_EXPONENT)).as_py():
            text = text.mapped(pc.replace_substring_regex(text.values, _DIGIT_WITH_EXPONENT, r"\1\2"))
        return merge_cases(self._without_point_zero(name, text))

    def id_texts(self, name: str) -> CodedText:
        """The column as ids, which keep their letter case and leading zeros."""
        text = self._without_point_zero(name, self.text(name)).without_markers()
        if pc.any(pc.match_substring(text.values, "E+")).as_py():
            rounded = np.asarray(pc.match_substring_regex(text.values, _ROUNDED_BY_EXCEL)) & (text.counts() > 1)
            complaint = ": Excel has rounded long ids, so that different ones look alike. Export them again, as text."
            _refuse_values(self.table.column(name), text, rounded, complaint)
        return text

    def ids(self, name: str) -> Ints:
        """Numbers that are equal where the ids are, and sort alike however the ids are stored. A gap is -1."""
        stored = self._stored(name)
        if pa.types.is_signed_integer(stored.type) and (pc.min(values := stored.read()).as_py() or 0) >= 0:
            return np.asarray(values.fill_null(-1), np.int64)
        return id_ranks(self.id_texts(name))

    def days(self, name: str) -> Floats:
        """The column's dates as days since 1970. A gap is NaN."""
        stored = self._stored(name)
        kind = value_type(stored.type)
        if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
            return self._stored_days(name, stored.read().cast(kind))
        written = self.text(name)
        if time_zones.are_utc_hours(written.values):
            with suppress(pa.ArrowInvalid):  # A date that does not exist is named below.
                return self._stored_days(name, pa.chunked_array([written.to_arrow()]).cast(pa.timestamp("us", "UTC")))
        text = dates.with_last_zero(dates.without_times(without_point_zero(written, None))).without_markers()
        if len(text.values) > _MOST_DISTINCT_DATES and not self.hints.date_format:
            raise InputError(f"{self.table.title}: '{name}' has too many different values to be a column of dates.")
        days = self._parse_days(stored, text)
        complaint = (
            ", which cannot be read as a date. Correct it, or give the layout in data.date_format: such as "
            f'"{dates.format_to_suggest(text.selected(np.isnan(days)))}", or "excel" or "sas" for day numbers. '
            "For years or numbered periods use data.period."
        )
        _refuse_values(stored, text, np.isnan(days), complaint)
        if (self.hints.date_format or "").lower() not in ("excel", "sas"):
            complaint = ", and nothing shows which century is meant. Write the years with four digits."
            _refuse_values(stored, text, dates.wrap_round_a_century(text.values.to_pylist(), days), complaint)
        return text.per_row(days, np.nan)

    def refuse(self, name: str, rows: Flags, complaint: str) -> None:
        """Raise an input error that names the marked rows, if any. The complaint goes on from the column's name."""
        self.refuse_each(name, {complaint: rows})

    def refuse_each(self, name: str, faults: Mapping[str, Flags]) -> None:
        """Raise with every complaint that has a row marked."""
        if problems := [
            f"{self.table.column(name).locate(np.flatnonzero(rows))}: '{name}' {complaint}"
            for complaint, rows in faults.items()
            if rows.any()
        ]:
            raise InputError(*problems)

    def _stored(self, name: str) -> RawColumn:
        """The column whose values are about to be used. Raises if they cannot be."""
        stored = self.table.column(name)
        if stored.fault:
            raise InputError(stored.fault)
        return stored

    def _without_point_zero(self, name: str, text: CodedText) -> CodedText:
        """The column's text with 7.0 as 7, under its own decimal mark."""
        return without_point_zero(text, self.hints.decimal or self.table.column(name).decimal)

    def _stored_days(self, name: str, moments: pa.ChunkedArray) -> Floats:
        """The days of dates or time stamps. Raises if their zone leaves the day, or the month, in doubt."""
        fix = 'Save the column as dates, or in its own time zone, such as "Europe/Berlin".'
        complaint = "ends a month in UTC, but all its stamps have one hour, as midnights further east do."
        self.refuse(name, time_zones.in_doubtful_month(moments), f"{complaint} {fix}")
        try:
            return dates.stored_days(moments)
        except pa.ArrowInvalid:
            raise InputError(f"{self.table.title}: '{name}' holds {moments.type}, in an unknown zone. {fix}") from None

    def _parse_days(self, stored: RawColumn, text: CodedText) -> Floats:
        """The day of each distinct value, by the declared format or else by what the column shows."""
        values = text.values.to_pylist()
        complaint = (
            f" as text, each with a day above 12, and every other date has a day up to 12. {dates.SWAPPED_BY_EXCEL}"
        )
        _refuse_values(stored, text, dates.left_unconverted(values), complaint)
        if fault := dates.fault_of_format(self.hints.date_format or ""):
            raise InputError(f'data.date_format = "{self.hints.date_format}" {fault}')
        declared = dates.days_by_format(values, self.hints.date_format) if self.hints.date_format else None
        if declared is not None and not (np.isnan(declared).all() and dates.look_like_dates(text.values)):
            return declared
        if advice := dates.quarters_or_months(values):
            _refuse_values(stored, text, np.ones(len(values), bool), f", {dates.MAY_BE_QUARTERS} Set {advice}")
        try:
            return dates.written_days(values)
        except dates.AmbiguousDatesError as doubt:
            formats = " or ".join(f'"{date_format}"' for date_format in doubt.formats)
            parts = "which part is the year" if '"%y' in formats else "whether the day or the month comes first"
            raise InputError(
                f"{_describe_cells(stored, text, doubt.differing)}, and nothing shows {parts}. "
                f"Set data.date_format = {formats}."
            ) from None

    def special_values(self, name: str) -> Sequence[Label]:
        """The special values that the spec declares for the column."""
        return self.hints.special.get(column_key(name), ())

    def _special_numbers(self, name: str) -> tuple[float, ...]:
        """Those of the column's special values that are numbers."""
        if not (special := self.special_values(name)):
            return ()
        written = pa.array([str(int(value) if isinstance(value, bool) else value) for value in special])
        values = parse_numbers(written, None, ".").values
        return tuple(dict.fromkeys(values[~np.isnan(values)].tolist()))

    def _mostly_numbers(self, stored: RawColumn, text: CodedText, informative: Flags) -> bool:
        """Whether numbers prevail, by rows or by distinct values: a word can fill most rows of a numeric column."""
        values = text.values.filter(informative)
        if not len(values):
            return bool(are_numbers(text.values).any())
        if text.among(["true", "false"])[informative].all():
            return True
        numeric = are_numbers(values, months=column_key(stored.name) in self.hints.in_months)
        if column_key(stored.name) in self.hints.may_be_labels:
            return bool(numeric.all())
        counts = text.counts()[informative]
        return bool(2 * counts[numeric].sum() >= counts.sum() or 2 * numeric.sum() > len(numeric))

    def _parse_numbers(self, stored: RawColumn, text: CodedText, other_fix: str) -> NumericColumn:
        """Text as numbers. `other_fix` ends the complaint about a stray word."""
        months = column_key(stored.name) in self.hints.in_months
        parsed = parse_numbers(text.values, self.hints.decimal, stored.decimal, months=months)
        if self.hints.decimal and np.isnan(parsed.values).any() and (own := proven_mark(text.values, months=months)):
            parsed = parse_numbers(text.values, own, None, months=months)
        refuse = partial(_refuse_values, stored, text)
        refuse(parsed.ambiguous, f", and {NO_MARK}")
        values = parsed.values.copy()
        special = self._special_numbers(stored.name)
        bare = ~parsed.percent & (np.abs(values) > 1) & ~np.isin(values, special)
        refuse(bare & parsed.percent.any(), ", but other rows have a % sign. Write all rows alike.")
        if (text.among(["true", "false"]) | np.isnan(values) | np.isin(values, (0, 1))).all():
            values[text.among(["true"])], values[text.among(["false"])] = 1, 0
        names: dict[float, str] = {}
        for word in self.special_values(stored.name):
            if (here := text.among([word]) & np.isnan(values)).any():
                values[here] = stand_in = word_stand_in(len(names))
                names[stand_in] = str(word).strip()
        stray = np.isnan(values) & ~text.among(MISSING_MARKERS)
        fix = f"Correct it, or declare it in data.special_values{other_fix}."
        if stored.forms:
            fix += f" These are value labels: for their codes, derive a column such as '\"{stored.name}\" + 0'."
        refuse(stray, f" where a number is expected. {fix}")
        return NumericColumn(text.per_row(values, np.nan), (*special, *names), names)


def _refuse_values(stored: RawColumn, text: CodedText, chosen: Flags, complaint: str) -> None:
    """Raise if any distinct value is chosen. The complaint goes on from the first few of them."""
    if chosen.any():
        raise InputError(_describe_cells(stored, text, chosen) + complaint)


def _describe_cells(stored: RawColumn, text: CodedText, chosen: Flags) -> str:
    """The start of a complaint about some values: their rows, the column and the first few of them."""
    rows = np.flatnonzero(text.rows_with(chosen))
    first = dict.fromkeys(text.values.take(text.codes[rows[:8]]).to_pylist())
    return f"{stored.locate(rows)}: '{stored.name}' holds {listed_in_quotes(list(first)[:3])}"
