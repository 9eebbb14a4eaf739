"""Reading the columns that have a role, and refusing values that the role cannot have."""

from dataclasses import dataclass

import numpy as np

from validator.errors import InputError, Problems
from validator.loaders.cells.labels import CodedText
from validator.loaders.cells.reader import ColumnReader
from validator.loaders.roles.plan import RATE_KEYS
from validator.loaders.table import listed, quoted
from validator.spec import SAMPLE_ORDER, Data, Economics
from validator.stats.arrays import Flags, Floats, Ints

_APPROVED = ("1", "true", "t", "yes", "y", "approved", "approve", "accepted", "accept", "granted", "booked", "pass")
_DECLINED = ("0", "false", "f", "no", "n", "declined", "decline", "rejected", "reject", "denied", "refused", "fail")
_LONGEST_TERM = 1200
_FIRST_DAY, _LAST_DAY = np.array(["1901-01-01", "2199-12-31"], "datetime64[D]").astype(np.int64)


def read_score(reader: ColumnReader, in_use: Flags, name: str, *, is_pd: bool) -> Floats:
    """NaN where the row has no score."""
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
    """Each method gives all of the table's rows, but only those `in_use` have to be sound."""

    reader: ColumnReader
    in_use: Flags

    def samples(self, data: Data) -> Ints:
        """Codes into `SAMPLE_ORDER`."""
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
        self._refuse_labels(data.sample, text, code_of >= 0, fix)
        return np.append(code_of, -1)[text.codes]

    def decisions(self, name: str) -> Flags:
        text = self.reader.labels(name)
        fix = "a decision: 1 or 0, true or false, yes or no, approved or declined. Recode it under [data.derived]."
        self._refuse_labels(name, text, text.among([*_APPROVED, *_DECLINED]), fix)
        return text.rows_with(text.among(_APPROVED))

    def days(self, name: str) -> Floats:
        days = self.reader.days(name)
        self.reader.refuse(name, np.isnan(days) & self.in_use, "is empty. Give every loan a date.")
        odd = ((days < _FIRST_DAY) | (days > _LAST_DAY)) & self.in_use
        self.reader.refuse(name, odd, "is not from 1901 to 2199, so it stands for a missing date. Correct it.")
        return days

    def periods(self, name: str) -> Floats:
        values = self.reader.ordinary_numbers(name)
        odd = (values != np.trunc(values)) | (np.abs(values) > 1e15)
        return self._checked(name, values, (odd, "a period is a whole number. For dates use data.date."))

    def weights(self, name: str) -> Floats:
        values = self.reader.ordinary_numbers(name)
        return self._checked(name, values, (values <= 0, "a weight is above 0. Correct it, or remove the row."))

    def amounts(self, name: str) -> Floats:
        values = self.reader.ordinary_numbers(name)
        return self._checked(name, values, (values < 0, "an amount lent cannot be negative. Correct its sign."))

    def terms(self, name: str) -> Floats:
        values = self.reader.ordinary_numbers(name)
        impossible = (values <= 0) | (values > _LONGEST_TERM)
        return self._checked(
            name, values, (impossible, f"a term is in months: above 0, and {_LONGEST_TERM:,} at most.")
        )

    def realised_profit(self, name: str, outcome: Floats) -> Floats:
        """Each loan's profit, which may be empty only where the outcome is unknown."""
        values = self.reader.ordinary_numbers(name)
        return self._where_known(outcome, values)._checked(name, values)

    def durations(self, name: str, outcome: Floats) -> Floats:
        """How long each loan was observed, which may be empty only where the outcome is unknown."""
        values = self.reader.ordinary_numbers(name)
        negative = (values < 0, "a duration cannot be negative. Correct it.")
        return self._where_known(outcome, values)._checked(name, values, negative)

    def _where_known(self, outcome: Floats, values: Floats) -> "RoleReader":
        """A reader that passes over the rows with neither an outcome nor a value."""
        return RoleReader(self.reader, self.in_use & ~(np.isnan(outcome) & np.isnan(values)))

    def pricing(self, economics: Economics) -> tuple[Floats, Floats]:
        """Each loan's margin and loss given default."""
        problems = Problems()
        found = {}
        for key in (*RATE_KEYS, "lgd"):
            with problems.gathering():
                found[key] = self._rate(key, getattr(economics, key), high_cost=economics.high_cost_credit)
        problems.raise_if_any()
        margin = found["interest_rate"] - found["funding_rate"] - found["operating_cost"]
        if self.in_use.any() and not (margin[self.in_use] > 0).any():
            raise InputError(
                "[economics]: no loan earns anything, as funding_rate and operating_cost use up all of interest_rate. "
                "Give each as a yearly fraction of the balance."
            )
        return margin, found["lgd"]

    def _rate(self, key: str, given: float | str, *, high_cost: bool) -> Floats:
        values = self.reader.ordinary_numbers(given) if isinstance(given, str) else np.full(len(self.in_use), given)
        too_high = f"economics.{key} is a fraction: for 24% write 0.24"
        too_high += ", or divide the column by 100 under [data.derived]." if isinstance(given, str) else "."
        if key != "lgd":
            too_high += " If rates really exceed 100% a year, set economics.high_cost_credit = true."
        least = -0.1 if key == "funding_rate" else 0
        faults = [
            ((values > 1) & (key == "lgd" or not high_cost), too_high),
            (values < least, f"economics.{key} cannot be below {least}. Check its sign."),
        ]
        if isinstance(given, str):
            return self._checked(given, values, *faults)
        for rows, rule in faults:
            if rows.any():
                raise InputError(f"economics.{key} = {given:g}, but {rule.replace(f'economics.{key}', 'it', 1)}")
        return values

    def _checked(self, name: str, values: Floats, *faults: tuple[Flags, str]) -> Floats:
        problems = Problems()
        finite = np.isfinite(values)
        with problems.gathering():
            fix = "Fill it in, for instance with coalesce under [data.derived]."
            self.reader.refuse(name, ~finite & self.in_use, f"is empty, infinite or a special value. {fix}")
        for rows, rule in faults:
            if (rows := rows & finite & self.in_use).any():
                with problems.gathering():
                    self.reader.refuse(name, rows, f"holds {values[rows][0]:g}, but {rule}")
        problems.raise_if_any()
        return values

    def _refuse_labels(self, name: str, text: CodedText, known: Flags, expected: str) -> None:
        problems = Problems()
        with problems.gathering():
            self.reader.refuse(name, (text.codes < 0) & self.in_use, f"is empty, but should be {expected}")
        with problems.gathering():
            rows = text.rows_with(~known) & self.in_use
            labels = listed(map(quoted, text.values.take(np.unique(text.codes[rows])).to_pylist()))
            self.reader.refuse(name, rows, f"holds {labels}, but should be {expected}")
        problems.raise_if_any()
