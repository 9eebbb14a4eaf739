"""Reading the columns that have a role, and refusing values that the role cannot have."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from validator.errors import InputError
from validator.loaders.cells.dates import SWAPPED_BY_EXCEL, are_swapped_month_starts
from validator.loaders.cells.labels import CodedText
from validator.loaders.cells.reader import ColumnReader
from validator.loaders.table import listed_in_quotes
from validator.spec import SAMPLE_ORDER, Data
from validator.stats.arrays import Flags, Floats, Ints

_RULES: dict[str, dict[str, Callable[[Floats], Flags]]] = {
    "period": {"a period is a whole number. For dates use data.date.": lambda x: (x != np.trunc(x)) | (abs(x) > 1e15)},
    "weight": {"a weight is above 0. Correct it, or remove the row.": lambda x: x <= 0},
    "amount": {"an amount lent cannot be negative. Correct its sign.": lambda x: x < 0},
    "term_months": {"a term is in months: above 0, and 1,200 at most.": lambda x: (x <= 0) | (x > 1200)},
    "duration": {"a duration cannot be negative. Correct it.": lambda x: x < 0},
    "realised_profit": {},
}
"""For each numeric role: its rule in words, and a test for the values that break it."""
_FIRST_DAY, _LAST_DAY = np.array(["1901-01-01", "2199-12-31"], "datetime64[D]").astype(np.int64)


def read_score(reader: ColumnReader, in_use: Flags, name: str, *, is_pd: bool) -> Floats:
    """A model's column of scores or PDs, with NaN where a row has none."""
    values = np.where(in_use, reader.ordinary_numbers(name), np.nan)
    reader.refuse(name, np.isinf(values), "is infinite. Correct it, or leave it empty.")
    outside = (values < 0) | (values > 1)
    if is_pd and outside.any():
        if np.nanmin(values) >= 0 and np.nanmax(values) <= 100 and 4 * outside.sum() > np.isfinite(values).sum():
            fix = f"It looks like a percentage: add a column under [data.derived], such as pd = '\"{name}\" / 100'."
        else:
            fix = "Correct it, declare a code in data.special_values, or, for points, use score and higher_is."
        reader.refuse(name, outside, f"holds {values[outside][0]:g}, but a PD lies from 0 to 1. {fix}")
    return values


@dataclass(frozen=True)
class RoleReader:
    """Reads a column for its role. All of the table's rows are given, but only those `in_use` have to be sound."""

    reader: ColumnReader
    in_use: Flags
    """Which rows no exclusion has removed."""

    def samples(self, data: Data) -> Ints:
        """Each row's sample, as a code into `SAMPLE_ORDER`."""
        table = self.reader.table
        if table.sample_rows:
            codes = [SAMPLE_ORDER.index(sample) for sample in table.sample_rows]
            return np.repeat(codes, list(table.sample_rows.values()))
        if not data.sample:
            return np.full(table.rows, SAMPLE_ORDER.index("all"))
        text = self.reader.labels(data.sample)
        code_of = np.full(len(text.values), -1)
        for sample, labels in data.sample_labels.items():
            if (code_of[text.among(labels)] >= 0).any():
                raise InputError("data.sample_labels lists one label under two samples. Keep it in one.")
            code_of[text.among(labels)] = SAMPLE_ORDER.index(sample)
        for code, name in enumerate(SAMPLE_ORDER[:-1]):
            code_of[text.among([name]) & (code_of < 0)] = code
        fix = 'train, validation, test or oot. Map other labels under [data.sample_labels], such as train = "dev".'
        self.refuse_labels(data.sample, text, code_of >= 0, fix)
        return text.per_row(code_of, -1)

    def days(self, name: str) -> Floats:
        """Each loan's date, as days since 1970."""
        days = self.reader.days(name)
        self.reader.refuse(name, np.isnan(days) & self.in_use, "is empty. Give every loan a date.")
        odd = ((days < _FIRST_DAY) | (days > _LAST_DAY)) & self.in_use
        self.reader.refuse(name, odd, "is not from 1901 to 2199, so it stands for a missing date. Correct it.")
        if are_swapped_month_starts(days[self.in_use]):
            self.reader.refuse(name, self.in_use, f"lies from 1 to 12 January in every year. {SWAPPED_BY_EXCEL}")
        return days

    def numbers(self, role: str, name: str, outcome: Floats | None = None) -> Floats:
        """A numeric role's column. Given the outcomes, it may be empty where they are unknown."""
        values = self.reader.ordinary_numbers(name)
        rows = self.in_use if outcome is None else self.in_use & ~(np.isnan(outcome) & np.isnan(values))
        faults = {rule: is_broken(values) for rule, is_broken in _RULES[role].items()}
        return self.require_sound(name, values, faults, rows)

    def periods(self, name: str) -> Floats:
        """A column of whole numbers that count time."""
        return self.numbers("period", name)

    def sizes(self, role: str, name: str, outcome: Floats) -> Floats:
        """A column of amounts or terms, with NaN where a row with no outcome has none, or 0."""
        values = self.reader.ordinary_numbers(name)
        is_gap = np.isnan(outcome) & (np.isnan(values) | (values == 0))
        if is_gap[self.in_use].all():
            return self.numbers(role, name)
        return np.where(is_gap, np.nan, RoleReader(self.reader, self.in_use & ~is_gap).numbers(role, name))

    def require_sound(self, name: str, values: Floats, faults: dict[str, Flags], in_use: Flags) -> Floats:
        """The values, unless one that is in use is not finite or breaks a rule. `faults` gives each rule's rows."""
        finite = np.isfinite(values)
        fix = "Fill it in, for instance with coalesce under [data.derived]."
        complaints = {f"is empty, infinite or a special value. {fix}": ~finite & in_use}
        for rule, broken in faults.items():
            if (rows := broken & finite & in_use).any():
                complaints[f"holds {values[rows][0]:g}, but {rule}"] = rows
        self.reader.refuse_each(name, complaints)
        return values

    def refuse_labels(self, name: str, text: CodedText, known: Flags, expected: str) -> None:
        """Raise for the rows in use that are empty, or hold a label that is not `known`."""
        empty, unknown = (text.codes < 0) & self.in_use, text.rows_with(~known) & self.in_use
        labels = listed_in_quotes(text.values.take(np.unique(text.codes[unknown])).to_pylist())
        self.reader.refuse_each(
            name, {f"is empty, but should be {expected}": empty, f"holds {labels}, but should be {expected}": unknown}
        )
