"""Labels as the categories that a dossier may show: those that could name a person are pooled."""

from collections.abc import Iterable

import numpy as np
import pyarrow.compute as pc

from validator.loaders.cells.labels import CodedText, natural_order
from validator.portfolio import RARE_LABEL_ROWS, CategoricalColumn
from validator.spec import Label
from validator.stats.arrays import Flags, Ints

_EMAIL_ADDRESS = r"\S@[^\s@]+\.\pL"
"""A pattern for text that holds an e-mail address."""


def as_categories(
    text: CodedText, spelled_out: Iterable[Label], special: Iterable[Label], holder: Ints | None
) -> CategoricalColumn:
    """Labels in natural order, with the rare ones pooled. `holder` numbers each row's borrower or loan from 0."""
    counts, is_special = text.counts(), text.among(special)
    in_spec = (counts > 0) & (is_special | text.among(spelled_out))
    kept = np.flatnonzero(_labels_safe_to_show(text, counts, holder) | in_spec)
    code_of = dict(zip(text.values.take(kept).to_pylist(), kept.tolist(), strict=True))
    labels = tuple(sorted(code_of, key=natural_order))
    codes = np.full(len(counts) + 1, len(labels), np.intp)
    codes[[code_of[label] for label in labels]] = np.arange(len(labels))
    codes[-1] = len(labels) + 1
    return CategoricalColumn(codes[text.codes], labels, tuple(label for label in labels if is_special[code_of[label]]))


def _labels_safe_to_show(text: CodedText, counts: Ints, holder: Ints | None) -> Flags:
    """Which labels can name nobody: those that enough rows and borrowers share, and are no e-mail address.

    In a panel, one person's name stands on many rows, so the borrowers or loans in `holder` are counted too.
    """
    common = counts >= RARE_LABEL_ROWS
    common[common] = ~np.asarray(pc.match_substring_regex(text.values.filter(common), _EMAIL_ADDRESS))
    if holder is None or not common.any():
        return common
    # One row of each holder settles most labels without a sort.
    label_of_holder = np.full(holder.max() + 1, -1)
    label_of_holder[holder] = text.codes
    doubtful = common & (CodedText(label_of_holder, text.values).counts() < RARE_LABEL_ROWS)
    rows = text.rows_with(doubtful)
    pairs = np.unique(holder[rows] * len(counts) + text.codes[rows])
    return common & (~doubtful | (np.bincount(pairs % len(counts), minlength=len(counts)) >= RARE_LABEL_ROWS))
