"""Labels as the categories that a dossier may show: those that could name a person are pooled."""

from collections.abc import Iterable

import numpy as np
import pyarrow.compute as pc

from validator.loaders.cells.labels import CodedText, natural_order
from validator.people import People, Rows
from validator.portfolio import CategoricalColumn
from validator.spec import Label
from validator.stats.arrays import Flags

_EMAIL_ADDRESS = r"\S@[^\s@]+\.\pL"
"""A pattern for text that holds an e-mail address."""


def as_categories(
    text: CodedText, common: Flags, spelled_out: Iterable[Label], special: Iterable[Label]
) -> CategoricalColumn:
    """Labels in natural order, with those pooled that are neither `common` nor in the spec."""
    counts, is_special = text.counts(), text.among(special)
    in_spec = (counts > 0) & (is_special | text.among(spelled_out))
    kept = np.flatnonzero(common | in_spec)
    code_of = dict(zip(text.values.take(kept).to_pylist(), kept.tolist(), strict=True))
    labels = tuple(sorted(code_of, key=natural_order))
    codes = np.full(len(counts) + 1, len(labels), np.intp)
    codes[[code_of[label] for label in labels]] = np.arange(len(labels))
    codes[-1] = len(labels) + 1
    special_labels = tuple(label for label in labels if is_special[code_of[label]])
    return CategoricalColumn(codes[text.codes], labels, special_labels, int(np.count_nonzero(counts)) - len(labels))


def common_labels(text: CodedText, people: People, rows: Rows, least_rows: int) -> Flags:
    """Which labels can name nobody: those on enough of these rows, of enough people, that are no e-mail address."""
    counts = text.counts()
    common = counts >= least_rows
    common[common] = ~np.asarray(pc.match_substring_regex(text.values.filter(common), _EMAIL_ADDRESS))
    if (doubtful := common & (counts < people.enough_rows)).any():
        inside, place = text.rows_with(doubtful), np.cumsum(doubtful) - 1
        grouping = np.arange(len(people.person))[rows][inside], place[text.codes[inside]]
        common[doubtful] = ~people.are_few_in(grouping, int(doubtful.sum()))
    return common
