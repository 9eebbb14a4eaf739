"""What each column of an unknown file seems to be."""

import re
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import numpy as np

from validator.errors import InputError
from validator.loaders import ColumnReader
from validator.loaders.cells.labels import MISSING_MARKERS, CodedText
from validator.loaders.cells.numerals import are_numbers
from validator.people import FEWEST_PEOPLE
from validator.portfolio import NumericColumn
from validator.stats.arrays import Floats

_MOST_LABELS = 12
"""The most distinct values that a column may have to count as a list of labels."""
_STATUS_WORD = re.compile(
    r"\w{1,3}|(default|charge|writ|paid|repa|late|days|grace|period|current|full|good|arrear|delinq|declin|reject|clos"
    r"|open|settl|perform|unknown|pending|record|file|never|none|thin|true|false|missing)\w*",
    re.IGNORECASE,
)
"""A pattern for a word that names nobody, in a label such as "Charged Off" or "no record"."""
_MOST_STRAY_WORDS = 3
"""The most words among numbers that are taken for special values."""


@dataclass(frozen=True, kw_only=True)
class ColumnSummary:
    """What one column holds, as far as is needed to guess its role."""

    name: str
    kind: Literal["number", "text", "date", "unreadable"]
    rows: int
    gaps: int = 0
    """The number of missing values."""
    distinct: int = 0
    """The number of different values."""
    labels: dict[str, int] = field(default_factory=dict)
    """The number of rows with each value, the commonest first; empty where there are many values."""
    low: float = np.nan
    """The smallest number in the column."""
    high: float = np.nan
    """The largest number in the column."""
    whole: bool = False
    """Whether all its numbers are whole."""
    codes: tuple[float | str, ...] = ()
    """Values that seem to be special codes: words among numbers, and negative numbers that stand apart."""
    trouble: str | None = None
    """Why it cannot be read as it stands."""

    @property
    def words(self) -> list[str]:
        """The words of its name: `LoanNr_id` has loan, nr and id."""
        return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name).lower())

    def named(self, hints: str) -> bool:
        """Whether the name has any of these words, which are set off by spaces."""
        return any(word in self.words for word in hints.split())

    @property
    def varied(self) -> bool:
        """Whether it has too many different values to be a list of labels."""
        return self.distinct > _MOST_LABELS

    @property
    def unique(self) -> bool:
        """Whether every row has a value of its own."""
        return self.distinct == self.rows


def summarise_column(reader: ColumnReader, name: str) -> ColumnSummary:
    """Summarise one column. One that cannot be read is summarised too, with the reason."""
    summary = partial(ColumnSummary, name=name, rows=reader.table.rows)
    try:
        column = reader.typed(name)
    except InputError as error:
        text = reader.text(name)
        is_word = ~are_numbers(text.values) & ~text.among(MISSING_MARKERS)
        words = text.selected(is_word)
        if 0 < len(words) <= _MOST_STRAY_WORDS and all(map(may_quote, words, text.counts()[is_word])):
            return summary(kind="number", distinct=len(text.values), codes=tuple(sorted(words)))
        return summary(kind="unreadable", trouble=re.sub(r" holds '.*'(?= where a number)", " holds text", str(error)))
    if isinstance(column, NumericColumn):
        return _summarise_numbers(reader, name, column.values)
    if column == "nested":
        return summary(kind="unreadable", trouble="It holds nested values.")
    if column == "date":
        try:
            return summary(kind="date", gaps=int(np.isnan(reader.days(name)).sum()))
        except InputError as error:
            return summary(kind="date", trouble=str(error))
    gaps = int((column.codes < 0).sum())
    return summary(kind="text", gaps=gaps, distinct=len(column.values), labels=_label_counts(column))


def may_quote(label: str, rows: int) -> bool:
    """Whether a draft may hold a label: many rows share it, or it is a short code or the usual words for a status."""
    return rows >= FEWEST_PEOPLE or all(map(_STATUS_WORD.fullmatch, re.findall(r"\w+", label)))


def _label_counts(text: CodedText) -> dict[str, int]:
    """Each label's rows, the commonest first; nothing where there are many labels."""
    if len(text.values) > _MOST_LABELS:
        return {}
    counts = zip(text.values.to_pylist(), text.counts().tolist(), strict=True)
    return dict(sorted(counts, key=lambda pair: (-pair[1], pair[0])))


def _summarise_numbers(reader: ColumnReader, name: str, values: Floats) -> ColumnSummary:
    """Summarise a numeric column, with any negative numbers that look like special codes."""
    distinct = np.unique(values[~np.isnan(values)])
    negative = distinct[distinct < 0]
    # -1 and -2 are usually the start of a scale, where -7, -9 or -999 stand apart from it.
    stand_apart = ((negative < -2) & (negative == negative.round())).all()
    codes = negative if stand_apart and len(negative) <= 3 < len(distinct) - len(negative) else ()
    return ColumnSummary(
        name=name,
        kind="number",
        rows=len(values),
        gaps=int(np.isnan(values).sum()),
        distinct=len(distinct),
        labels=_label_counts(reader.labels(name)) if len(distinct) <= _MOST_LABELS else {},
        low=distinct.min(initial=np.inf),
        high=distinct.max(initial=-np.inf),
        whole=bool((distinct == distinct.round()).all()),
        codes=tuple(int(code) for code in codes if np.isfinite(code) and (values == code).sum() >= 10),
    )
