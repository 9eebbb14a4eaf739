"""Bins for a feature that has no declared ones. optbinning proposes the splits; all counting is ours."""

import numpy as np

from validator.analyses.bins import Bins, Groups, Intervals, each_category, quantile_bins
from validator.portfolio import Categories, Column
from validator.stats.arrays import Floats, Ints, sum_by
from validator.stats.ranking import Ranking
from validator.study import Loans

_PRE_BINS = 20
_MOST_BINS = 8
_FEW_CATEGORIES = 10


def optimal_bins(column: Column, train: Loans) -> Bins:
    if isinstance(column, Categories):
        return _grouped(column, train)
    fine = quantile_bins(column, train, _PRE_BINS)
    return Intervals.of(column, fine.edges[_splits(*_classes(fine, column, train), "auto_heuristic")])


def _grouped(column: Categories, train: Loans) -> Groups:
    fine = each_category(column)
    good, bad = _classes(fine, column, train)
    seen = np.flatnonzero(good + bad)
    codes = np.flatnonzero(np.isin(fine.bin_of_code, seen))
    if len(seen) <= _FEW_CATEGORIES:
        return Groups.of(column, codes[:, np.newaxis].tolist())
    good, bad = good[seen], bad[seen]
    part, parts = Ranking.of(bad / (good + bad)).equal_parts(good + bad, _PRE_BINS)
    group = np.searchsorted(_splits(sum_by(part, good, parts), sum_by(part, bad, parts), "ascending"), part)
    largest_first = np.argsort(-(good + bad), kind="stable")
    return Groups.of(column, [codes[largest_first][group[largest_first] == one].tolist() for one in np.unique(group)])


def _classes(bins: Bins, column: Column, train: Loans) -> tuple[Floats, Floats]:
    bin_of, weight = bins.assign(column)[train.rows], train.design.weight
    bad = sum_by(bin_of, weight * train.outcome, len(bins))
    return (sum_by(bin_of, weight, len(bins)) - bad)[: bins.regular], bad[: bins.regular]


def _splits(good: Floats, bad: Floats, trend: str) -> Ints:
    """Which of the boundaries between neighbouring pre-bins to keep."""
    boundaries = np.arange(len(good) - 1)
    if len(good) <= 2:
        return boundaries
    if not (good.any() and bad.any()):
        return boundaries[:0]
    from optbinning import OptimalBinning

    # optbinning truncates weights to whole numbers, and merges away a one-class bin, which is where a leak shows.
    counts = np.r_[good, bad] * (1 if np.allclose(np.r_[good, bad] % 1, 0) else 100)
    solver = OptimalBinning(user_splits=boundaries + 0.5, monotonic_trend=trend, max_n_bins=_MOST_BINS)
    solver.fit(np.tile(np.arange(len(good)), 2), np.repeat([0, 1], len(good)), np.maximum(counts.round(), 1))
    if solver.status != "OPTIMAL":
        raise RuntimeError(f"optbinning ended with the status {solver.status}")
    return np.array(solver.splits, np.intp)
