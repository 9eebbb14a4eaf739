"""What each column of an unknown file seems to be."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from validator.errors import InputError
from validator.loaders import ColumnReader
from validator.loaders.cells.labels import MISSING_MARKERS
from validator.loaders.cells.numerals import are_numbers
from validator.portfolio import NumericColumn
from validator.stats.arrays import Floats

_MOST_LABELS = 12
_MOST_STRAY_WORDS = 3


@dataclass(frozen=True, kw_only=True)
class Sketch:
    name: str
    kind: Literal["number", "text", "date", "unreadable"]
    rows: int
    gaps: int = 0
    distinct: int = 0
    labels: dict[str, int] | None = None
    """Each value and its rows, the commonest first, where there are few."""
    low: float = np.nan
    high: float = np.nan
    whole: bool = False
    codes: tuple[int | str, ...] = ()
    """Words among numbers, and negative codes among counts."""
    trouble: str | None = None

    @property
    def words(self) -> list[str]:
        """Of the name: `LoanNr_id` has loan, nr and id."""
        return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name).lower())

    def named(self, *hints: str) -> bool:
        return any(word in hints for word in self.words)

    @property
    def unique(self) -> bool:
        return self.distinct == self.rows


def sketch(reader: ColumnReader, name: str) -> Sketch:
    rows = reader.table.rows
    try:
        column = reader.typed(name)
        if isinstance(column, NumericColumn):
            return _of_numbers(reader, name, column.values)
        if column == "nested":
            return Sketch(name=name, kind="unreadable", rows=rows, trouble="It holds nested values.")
        if column == "date":
            return _of_dates(reader, name)
    except InputError as error:
        return _with_words(reader, name, str(error))
    gaps = int((column.codes < 0).sum())
    return Sketch(
        name=name, kind="text", rows=rows, gaps=gaps, distinct=len(column.values), labels=_labels(reader, name)
    )


def _labels(reader: ColumnReader, name: str) -> dict[str, int] | None:
    text = reader.labels(name)
    if len(text.values) > _MOST_LABELS:
        return None
    return dict(
        sorted(zip(text.values.to_pylist(), text.counts().tolist(), strict=True), key=lambda one: (-one[1], one[0]))
    )


def _of_numbers(reader: ColumnReader, name: str, values: Floats) -> Sketch:
    distinct = np.unique(values[~np.isnan(values)])
    negative = distinct[distinct < 0]
    # -1 and -2 are usually the start of a scale, where -7, -9 or -999 stand apart from it.
    coded = (
        len(negative) <= 3 < len(distinct) - len(negative)
        and (negative < -2).all()
        and (negative == negative.round()).all()
    )
    return Sketch(
        name=name,
        kind="number",
        rows=len(values),
        gaps=int(np.isnan(values).sum()),
        distinct=len(distinct),
        labels=_labels(reader, name) if len(distinct) <= _MOST_LABELS else None,
        low=distinct.min(initial=np.inf),
        high=distinct.max(initial=-np.inf),
        whole=bool((distinct == distinct.round()).all()),
        codes=tuple(int(one) for one in negative if np.isfinite(one) and (values == one).sum() >= 10) if coded else (),
    )


def _of_dates(reader: ColumnReader, name: str) -> Sketch:
    try:
        return Sketch(name=name, kind="date", rows=reader.table.rows, gaps=int(np.isnan(reader.days(name)).sum()))
    except InputError as error:
        return Sketch(name=name, kind="date", rows=reader.table.rows, trouble=str(error))


def _with_words(reader: ColumnReader, name: str, trouble: str) -> Sketch:
    """A column of numbers that could not be read: it has words among them, or another fault."""
    text = reader.text(name)
    words = text.values.filter(~are_numbers(text.values, months=False) & ~text.among(MISSING_MARKERS)).to_pylist()
    if 0 < len(words) <= _MOST_STRAY_WORDS:
        return Sketch(
            name=name, kind="number", rows=len(text.codes), distinct=len(text.values), codes=tuple(sorted(words))
        )
    return Sketch(name=name, kind="unreadable", rows=len(text.codes), trouble=trouble)
