"""Text as codes into its distinct values: categories and ids. Work is done once for each distinct value."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from string import ascii_lowercase

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from validator.loaders.cells.time_zones import on_own_clock
from validator.loaders.table import value_type
from validator.spec import Label
from validator.stats.arrays import Flags, Ints

_MISSING_WORDS = ("na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "nat", "null", "none", "missing", "\\n")
"""The words that files write for a missing value, in lower case."""
COMMON_MARKERS = (*_MISSING_WORDS, ".", "?", "-", "–", "—")
"""The usual ways to write a gap, in lower case."""
_IN_BRACKETS = ("na", "n/a", "nan", "null", "none", "missing", "blank", "empty")
"""The words that database tools and pivot tables put in brackets for a gap."""
MISSING_MARKERS = (
    *COMMON_MARKERS,
    *(left + word + right for left, right in ("()", "[]", "<>", "{}") for word in _IN_BRACKETS),
    "<nil>",  # Go's null. A bare "nil" may be a zero.
    *("." + letter for letter in ascii_lowercase + "_"),  # SAS and Stata tell kinds of gap apart.
)
"""What files write for a gap among numbers, ids or dates, in lower case."""
SAME_ANSWERS = ({"1", "true", "yes", "y"}, {"0", "false", "no", "n"})
"""The ways to write yes, and the ways to write no, in lower case."""


@dataclass(frozen=True)
class CodedText:
    """A column of text, stored as each row's code into its distinct values. A gap is -1."""

    codes: Ints
    """Each row's place in `values`; -1 for a gap."""
    values: pa.Array
    """The distinct texts, as an Arrow array of strings."""

    def counts(self) -> Ints:
        """The number of rows that hold each value."""
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    def per_row(self, per_value: np.ndarray, gap: float) -> np.ndarray:
        """Spread an array with an entry for each distinct value over the rows. An empty row gets `gap`."""
        return np.append(per_value, gap)[self.codes]

    def rows_with(self, chosen: Flags) -> Flags:
        """Which rows hold one of the chosen values."""
        return self.per_row(chosen, False)

    def selected(self, chosen: Flags) -> list[str]:
        """The chosen values, as a list."""
        return list(self.values.filter(chosen).to_pylist())

    def among(self, labels: Iterable[Label]) -> Flags:
        """Which values are one of these labels, letter case aside."""
        wanted = pa.array([label_key(label) for label in labels], pa.large_string())
        return np.asarray(pc.is_in(pc.utf8_lower(self.values), wanted))

    def recoded(self, codes: Ints, values: pa.Array) -> "CodedText":
        """The same rows with new values, given the new code of each old value."""
        return CodedText(np.append(codes, -1).astype(np.int32)[self.codes], values)

    def mapped(self, values: pa.Array) -> "CodedText":
        """The text with each value replaced. Those that become equal merge, and those that become empty are gaps."""
        distinct = pc.if_else(pc.equal(values, ""), None, values).dictionary_encode()
        return self.recoded(np.asarray(distinct.indices.fill_null(-1)), distinct.dictionary)

    def without_markers(self) -> "CodedText":
        """The text with NA, null and the like as gaps."""
        return self.mapped(pc.if_else(self.among(MISSING_MARKERS), None, self.values))

    def to_arrow(self) -> pa.Array:
        """Each row's text, with null for a gap."""
        return self.values.take(pa.array(self.codes, mask=self.codes < 0))


def as_text(column: pa.ChunkedArray) -> CodedText:
    """Any flat column as trimmed text. Every value is in use."""
    if pa.types.is_null(value_type(column.type)):
        column = pa.chunked_array([pa.nulls(len(column), pa.large_string())])
    encoded = on_own_clock(column).dictionary_encode().combine_chunks()
    text = CodedText(np.asarray(encoded.indices.cast(pa.int32()).fill_null(-1)), _as_strings(encoded.dictionary))
    return text.mapped(pc.if_else(text.counts() > 0, _trim_and_normalise(text.values), None))


def _as_strings(values: pa.Array) -> pa.Array:
    """Values of any flat type as text, with whole numbers written without a point."""
    if not pa.types.is_floating(values.type):
        return values.cast(pa.large_string())
    numbers = np.asarray(values, np.float64)
    whole = (np.abs(numbers) < 2**63) & (numbers == np.trunc(numbers))
    digits = pa.array(np.where(whole, numbers, 0).astype(np.int64)).cast(pa.large_string())
    return pc.if_else(np.isnan(numbers), None, pc.if_else(whole, digits, values.cast(pa.large_string())))


def _trim_and_normalise(values: pa.Array) -> pa.Array:
    """The texts without outer spaces, and in one Unicode form."""
    if not pc.all(pc.string_is_ascii(values), min_count=0).as_py():
        values = pc.utf8_normalize(pc.replace_substring(values, "\xa0", " "), "NFC")
    return pc.utf8_trim_whitespace(values)


def without_point_zero(text: CodedText, decimal: str | None) -> CodedText:
    """The text with 7.0 as 7: a gap in a column of whole numbers makes many programs write the former."""
    mark = decimal or "."
    if not pc.any(pc.match_substring(text.values, mark + "0")).as_py():
        return text
    return text.mapped(pc.replace_substring_regex(text.values, rf"^(-?\d+)[{mark}]0+$", r"\1"))


def label_text(label: Label) -> str:
    """A label from the spec, as it would be read from the data."""
    text = without_point_zero(as_text(pa.chunked_array([[label if isinstance(label, float) else str(label)]])), None)
    return "".join(text.values.to_pylist())


@lru_cache(maxsize=1024, typed=True)  # Each column of text is searched for the same markers.
def label_key(label: Label) -> str:
    """A label from the spec in lower case, for matching with the data's."""
    return str(pc.utf8_lower(label_text(label)).as_py())


def merge_cases(text: CodedText) -> CodedText:
    """The text with values that differ only in letter case merged, in the commonest spelling."""
    folded = pc.utf8_lower(text.values).dictionary_encode()
    if len(folded.dictionary) == len(text.values):
        return text
    group = np.asarray(folded.indices)
    best_first = np.lexsort((np.asarray(pc.rank(text.values)), -text.counts()))
    return text.recoded(group, text.values.take(best_first[np.unique(group[best_first], return_index=True)[1]]))


def natural_order(label: str) -> tuple[float, str, str]:
    """A sort key: numbers by size, then words, with A2 before A10, and "< 1 year" before "1 year"."""
    size = float(label) if re.fullmatch(r"-?\d+(\.\d+)?(e[-+]?\d+)?", label) else np.inf
    return (
        size,
        re.sub(r"\d+", lambda digits: digits[0].zfill(20), re.sub(r"^[<≤]\s*(\d+)\s?", r"\1\t", label.casefold())),
        label,
    )


def id_ranks(text: CodedText) -> Ints:
    """Each row's rank among the ids, shorter ones first so that digits sort as numbers do. A gap is -1."""
    keys = pa.table({"length": pc.binary_length(text.values), "text": text.values})
    order = pc.sort_indices(keys, [("length", "ascending"), ("text", "ascending")])
    ranks = np.empty(len(order), np.int32)
    ranks[np.asarray(order)] = np.arange(len(order))
    return text.recoded(ranks, text.values).codes
