"""Rows that are identical to each other."""

from collections.abc import Iterator

import numpy as np

from validator.portfolio import CategoricalColumn, Portfolio
from validator.stats.arrays import Floats, Ints
from validator.study import Study, shared


def _compared_columns(portfolio: Portfolio) -> Iterator[Floats | Ints]:
    """The columns in which two rows must agree to be identical.

    Scores only stand in for features: out of fold, they differ between copies.
    """
    for name in portfolio.features:
        feature = portfolio.read_feature(name)
        yield feature.codes if isinstance(feature, CategoricalColumn) else feature.values
    yield from (column for column in (portfolio.amount, portfolio.term_months) if column is not None)
    if not portfolio.features:
        yield from (score.risk for score in portfolio.scores.values())
    yield portfolio.outcome


@shared
def identical_row_codes(study: Study) -> Ints:
    """A code for each row, equal where the rows are. Each column thins out the rows that are still in question."""
    size = study.portfolio.rows
    rows, group = np.arange(size), np.zeros(size, np.int64)
    for column in _compared_columns(study.portfolio):
        value = np.unique(column[rows], return_inverse=True)[1]
        group = np.unique(group * (value.max() + 1) + value, return_inverse=True)[1]
        alike = np.bincount(group)[group] > 1
        rows, group = rows[alike], group[alike]
        if not len(rows):
            break
    codes = np.arange(size)
    codes[rows] = size + group
    return codes
