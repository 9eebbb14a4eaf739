"""Text as codes into its distinct values: categories and ids. Work is done once for each distinct value."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from validator.loaders.table import value_type
from validator.portfolio import RARE_LABEL_ROWS, CategoricalColumn
from validator.spec import Label
from validator.stats.arrays import Flags, Ints

MISSING_MARKERS = (
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "<na>",
    "nan",
    "-nan",
    "nat",
    "null",
    "none",
    "missing",
    "\\n",
    *".?-–—",
)
_EMAIL_ADDRESS = r"\S@[^\s@]+\.\pL"


@dataclass(frozen=True)
class CodedText:
    """Each row's code into `values`, an Arrow array of strings. A gap is -1."""

    codes: Ints
    values: pa.Array

    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    def rows_with(self, chosen: Flags) -> Flags:
        rows: Flags = np.append(chosen, False)[self.codes]
        return rows

    def among(self, labels: Iterable[Label]) -> Flags:
        """Which values are one of these labels, letter case aside."""
        wanted = pa.array([label_key(label) for label in labels], pa.large_string())
        return np.asarray(pc.is_in(pc.utf8_lower(self.values), wanted))

    def recoded(self, codes: Ints, values: pa.Array) -> "CodedText":
        return CodedText(np.append(codes, -1).astype(np.int32)[self.codes], values)

    def mapped(self, values: pa.Array) -> "CodedText":
        """With each value replaced. Those that become equal merge, and those that become empty are gaps."""
        distinct = pc.if_else(pc.equal(values, ""), None, values).dictionary_encode()
        return self.recoded(np.asarray(distinct.indices.fill_null(-1)), distinct.dictionary)

    def to_arrow(self) -> pa.Array:
        return self.values.take(pa.array(self.codes, mask=self.codes < 0))


def as_text(column: pa.ChunkedArray) -> CodedText:
    """Any flat column as trimmed text. Every value is in use."""
    if pa.types.is_null(value_type(column.type)):
        column = pa.chunked_array([pa.nulls(len(column), pa.large_string())])
    encoded = column.dictionary_encode().combine_chunks()
    text = CodedText(np.asarray(encoded.indices.cast(pa.int32()).fill_null(-1)), _written(encoded.dictionary))
    return text.mapped(pc.if_else(text.counts() > 0, _tidy(text.values), None))


def _written(values: pa.Array) -> pa.Array:
    if not pa.types.is_floating(values.type):
        return values.cast(pa.large_string())
    numbers = np.asarray(values, np.float64)
    whole = (np.abs(numbers) < 2**63) & (numbers == np.trunc(numbers))
    digits = pa.array(np.where(whole, numbers, 0).astype(np.int64)).cast(pa.large_string())
    return pc.if_else(np.isnan(numbers), None, pc.if_else(whole, digits, values.cast(pa.large_string())))


def _tidy(values: pa.Array) -> pa.Array:
    if not pc.all(pc.string_is_ascii(values), min_count=0).as_py():
        values = pc.utf8_normalize(pc.replace_substring(values, "\xa0", " "), "NFC")
    return pc.utf8_trim_whitespace(values)


def without_point_zero(text: CodedText, decimal: str | None) -> CodedText:
    """A gap in a column of whole numbers makes many programs write 7 as 7.0."""
    mark = decimal or "."
    if not pc.any(pc.match_substring(text.values, mark + "0")).as_py():
        return text
    return text.mapped(pc.replace_substring_regex(text.values, rf"^(-?\d+)[{mark}]0+$", r"\1"))


def label_text(label: Label) -> str:
    """A label from the spec, as it would be read from the data."""
    text = without_point_zero(as_text(pa.chunked_array([[label if isinstance(label, float) else str(label)]])), None)
    return "".join(text.values.to_pylist())


def label_key(label: Label) -> str:
    return str(pc.utf8_lower(label_text(label)).as_py())


def merge_cases(text: CodedText) -> CodedText:
    """Values that differ only in letter case become one, in the commonest spelling."""
    folded = pc.utf8_lower(text.values).dictionary_encode()
    if len(folded.dictionary) == len(text.values):
        return text
    group = np.asarray(folded.indices)
    best_first = np.lexsort((np.asarray(pc.rank(text.values)), -text.counts()))
    return text.recoded(group, text.values.take(best_first[np.unique(group[best_first], return_index=True)[1]]))


def _impersonal(text: CodedText, counts: Ints, holder: Ints | None) -> Flags:
    """The labels that can name nobody. In a panel, one person's name stands on many rows, so holders are counted."""
    common = counts >= RARE_LABEL_ROWS
    common[common] = ~np.asarray(pc.match_substring_regex(text.values.filter(common), _EMAIL_ADDRESS))
    if holder is None or not common.any():
        return common
    # One row of each holder settles most labels without a sort.
    one_each = np.full(holder.max() + 1, -1)
    one_each[holder] = text.codes
    doubtful = common & (CodedText(one_each, text.values).counts() < RARE_LABEL_ROWS)
    rows = text.rows_with(doubtful)
    pairs = np.unique(holder[rows] * len(counts) + text.codes[rows])
    return common & (~doubtful | (np.bincount(pairs % len(counts), minlength=len(counts)) >= RARE_LABEL_ROWS))


def as_categories(
    text: CodedText, spelled_out: Iterable[Label] = (), special: Iterable[Label] = (), holder: Ints | None = None
) -> CategoricalColumn:
    """Labels in natural order, with the rare ones pooled. `holder` numbers each row's borrower or loan from 0."""
    counts, is_special = text.counts(), text.among(special)
    kept = np.flatnonzero(_impersonal(text, counts, holder) | ((counts > 0) & (is_special | text.among(spelled_out))))
    code_of = dict(zip(text.values.take(kept).to_pylist(), kept.tolist(), strict=True))
    labels = tuple(sorted(code_of, key=natural_order))
    codes = np.full(len(counts) + 1, len(labels), np.intp)
    codes[[code_of[label] for label in labels]] = np.arange(len(labels))
    codes[-1] = len(labels) + 1
    return CategoricalColumn(codes[text.codes], labels, tuple(label for label in labels if is_special[code_of[label]]))


def natural_order(label: str) -> tuple[float, str, str]:
    """Numbers by size, then words, with A2 before A10, and "< 1 year" before "1 year"."""
    size = float(label) if re.fullmatch(r"-?\d+(\.\d+)?(e[-+]?\d+)?", label) else np.inf
    return (
        size,
        re.sub(r"\d+", lambda digits: digits[0].zfill(20), re.sub(r"^[<≤]\s*(\d+)\s?", r"\1\t", label.casefold())),
        label,
    )


def as_ids(column: pa.ChunkedArray, decimal: str | None) -> CodedText:
    """Ids keep their letter case and leading zeros."""
    text = without_point_zero(as_text(column), decimal)
    return text.mapped(pc.if_else(text.among(MISSING_MARKERS), None, text.values))


def id_ranks(column: pa.ChunkedArray, decimal: str | None) -> Ints:
    """Numbers that are equal where the ids are, and sort alike whether ids are stored as text or not. A gap is -1."""
    if pa.types.is_signed_integer(column.type) and (pc.min(column).as_py() or 0) >= 0:
        return np.asarray(column.fill_null(-1), np.int64)
    text = as_ids(column, decimal)
    keys = pa.table({"length": pc.binary_length(text.values), "text": text.values})
    order = pc.sort_indices(keys, [("length", "ascending"), ("text", "ascending")])
    ranks = np.empty(len(order), np.int32)
    ranks[np.asarray(order)] = np.arange(len(order))
    return text.recoded(ranks, text.values.take(order)).codes
