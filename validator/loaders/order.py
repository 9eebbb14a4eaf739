"""One order of rows, whatever order the file had."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from validator.column_names import column_key
from validator.portfolio import Column, NumericColumn
from validator.stats.arrays import Floats, Ints


def canonical_order(rows: Ints, keys: Iterable[Ints | Floats]) -> Ints:
    """The rows sorted by each key in turn. A key is only asked for while some rows are still tied."""
    order = rows.copy()
    tied = np.arange(len(rows))
    group = np.zeros(len(rows), np.int64)
    for key in keys:
        values = key[order[tied]]
        by_key = np.lexsort((values, group))
        order[tied] = order[tied[by_key]]
        values = values[by_key]
        differs = (values[1:] != values[:-1]) & ~(np.isnan(values[1:]) & np.isnan(values[:-1]))
        starts = np.concatenate([[True], differs | (group[1:] != group[:-1]), [True]])
        still_tied = ~(starts[:-1] & starts[1:])
        tied, group = tied[still_tied], np.cumsum(starts[:-1])[still_tied]
        if not len(tied):
            break
    return order


def feature_keys(names: Iterable[str], read: Callable[[str], Column]) -> Iterator[Ints | Floats]:
    """Each feature as a key to sort rows by, in order of name, and read only when asked for."""
    for column in map(read, sorted(names, key=column_key)):
        yield column.values if isinstance(column, NumericColumn) else column.codes


def dense_codes(ranks: Ints) -> Ints:
    """Codes from 0 in order of rank. Each gap (-1) then gets a code of its own."""
    known = ranks >= 0
    codes = np.empty(len(ranks), np.intp)
    distinct, codes[known] = np.unique(ranks[known], return_inverse=True)
    codes[~known] = len(distinct) + np.arange((~known).sum())
    return codes
