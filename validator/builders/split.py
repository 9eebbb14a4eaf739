"""Dividing the loans into samples or folds. Borrowers stay whole, and no outcome is read unless one is asked for."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from validator.builders.recipe.sample import SplitRecipe
from validator.errors import InputError
from validator.spec import SAMPLE_ORDER
from validator.stats.arrays import Flags, Ints, sum_by


def linked_units(rows: int, keys: Sequence[Ints]) -> Ints:
    """A code for each row, equal for rows linked through any of the keys. A key of -1 links nothing."""
    starts, ends = [np.arange(rows)], [np.arange(rows)]
    for key in keys:
        known = np.flatnonzero(key >= 0)
        _, first, code = np.unique(key[known], return_index=True, return_inverse=True)
        starts.append(known)
        ends.append(known[first][code])
    links = np.concatenate(starts), np.concatenate(ends)
    graph = sparse.csr_array((np.ones(len(links[0])), links), shape=(rows, rows))
    return np.asarray(connected_components(graph, directed=False)[1], np.intp)


def assign_parts(unit: Ints, shares: Sequence[float], seed: Sequence[int], strata: Sequence[Ints] = ()) -> Ints:
    """Deal the rows into parts with these shares, and give each row's part.

    Units are shuffled and dealt out whole, inside each stratum.
    """
    unit = np.unique(unit, return_inverse=True)[1]
    size = np.bincount(unit)
    stratum = np.zeros(len(size), np.intp)
    if strata:
        np.maximum.at(stratum, unit, np.unique(np.column_stack(strata), axis=0, return_inverse=True)[1])
    rng = np.random.default_rng(seed)
    order = np.lexsort((rng.permutation(len(size)), stratum))
    size, stratum = size[order], stratum[order]
    total = sum_by(stratum, size.astype(np.float64), 0)
    before = np.cumsum(size) - size - (np.cumsum(total) - total)[stratum]
    # With a fixed offset, every stratum of one unit would land in the same part.
    place = (before + rng.random(len(total))[stratum] * size) / total[stratum]
    part = np.empty(len(size), np.intp)
    part[order] = np.searchsorted(np.cumsum(shares)[:-1] / sum(shares), place, side="right")
    return part[unit]


def samples(split: SplitRecipe, unit: Ints, strata: Sequence[Ints], moment: Ints | None, seed: int) -> Ints:
    """Each row's sample under a split, as a code into `SAMPLE_ORDER`."""
    sample = np.full(len(unit), SAMPLE_ORDER.index("oot"))
    in_time = ~_out_of_time(split, moment) if split.kind == "out_of_time" else np.ones(len(unit), bool)
    part = assign_parts(unit[in_time], list(split.intended.values()), [seed], [stratum[in_time] for stratum in strata])
    if empty := [name for at, name in enumerate(split.intended) if at not in part]:
        raise InputError(
            f"The split leaves no loan in '{empty[0]}': there are too few loans, borrowers or groups for its share. "
            "Change split.shares or split.by."
        )
    sample[in_time] = np.array([SAMPLE_ORDER.index(name) for name in split.intended])[part]
    return sample


def _out_of_time(split: SplitRecipe, moment: Ints | None) -> Flags:
    """The rows from the start of the out-of-time sample on."""
    assert moment is not None
    if split.oot_from is None:
        values, counts = np.unique(moment, return_counts=True)
        miss = np.abs(np.cumsum(counts[::-1])[::-1] / len(moment) - split.oot_share)[1:]
        start = values[1 + miss.argmin()] if len(miss) else values[0]
    else:
        start = split.oot_from if isinstance(split.oot_from, int) else np.datetime64(split.oot_from).astype(np.int64)
    later: Flags = moment >= start
    if later.all() or not later.any():
        raise InputError(
            f"The out-of-time split leaves no loan {'in' if later.all() else 'out of'} time. "
            "Set split.oot_from to a date or period inside the data's span, or choose another kind of split."
        )
    return later
