"""Bins for a feature that has no declared ones. optbinning proposes the splits; all counting is ours."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PositiveInt

from validator.binning.bins import Bins, CategoryGroups, Intervals, each_category, is_ordinary, quantile_bins
from validator.loans import Loans
from validator.portfolio import CategoricalColumn, Column, NumericColumn
from validator.settings import Section
from validator.spec.values import AnyCase, Fraction, InnerFraction
from validator.stats.arrays import Floats, Ints, sum_by
from validator.stats.distribution import roundest_between
from validator.stats.ranking import Ranking

_FEW_CATEGORIES = 10
"""Up to this many categories each keep a bin of their own."""
_CART_LEAF_SHARE = 0.05
"""The least share of the loans in a leaf of the tree that makes pre-bins, unless the settings give one."""
_LEAST_CLASS_WEIGHT = 0.5
"""The floor on a pre-bin's weight of good loans, or of defaults, so that neither is ever 0."""


class BinningSettings(Section):
    """optbinning's settings. Sizes are shares of the training sample; gaps and special values are exempt."""

    prebinning: Annotated[Literal["quantile", "uniform", "cart"], AnyCase] = "quantile"
    """How a number is first cut into the fine bins (pre-bins) that are then merged."""
    prebins: Annotated[int, Field(ge=2, le=100)] = 20
    """About how many fine bins a feature is cut into before they are merged."""
    min_prebin_size: InnerFraction | None = None
    divergence: Annotated[Literal["iv", "js", "hellinger", "triangular"], AnyCase] = "iv"
    """The measure of separation between good loans and defaults that the bins maximise."""
    trend: Annotated[
        Literal["auto", "monotonic", "ascending", "descending", "peak", "valley", "concave", "convex", "none"], AnyCase
    ] = "auto"
    """The shape that the default rate must have across the bins."""
    min_bins: PositiveInt | None = None
    max_bins: Annotated[int, Field(ge=2)] = 8
    min_bin_size: Annotated[InnerFraction, Field(le=0.5)] | None = None
    max_bin_size: InnerFraction | None = None
    min_bin_defaults: PositiveInt | None = None
    max_bin_defaults: PositiveInt | None = None
    min_bin_goods: PositiveInt | None = None
    max_bin_goods: PositiveInt | None = None
    min_rate_difference: Fraction = 0.0
    """The least difference in default rate between neighbouring bins."""
    max_p_value: InnerFraction | None = None
    """The largest p-value allowed for the difference in default rate between two bins."""
    p_value_policy: Annotated[Literal["consecutive", "all"], AnyCase] = "consecutive"
    """Whether `max_p_value` applies to neighbouring bins only, or to all pairs."""
    digits: Annotated[int, Field(ge=-12, le=12)] | None = None
    """The decimals to which the edges of the bins are rounded."""

    @property
    def constrains_bins(self) -> bool:
        """Whether the settings constrain the bins beyond the defaults, so that even a few must go to the solver."""
        changed = self.model_dump(exclude_defaults=True, exclude={"min_prebin_size"})
        return any(key.startswith(("min_", "max_", "trend")) for key in changed)


class UnsolvedError(RuntimeError):
    """optbinning found no optimal bins within the settings."""

    def __init__(self, status: str) -> None:
        super().__init__(f"optbinning ended with the status {status}")
        self.status = status


_DEFAULT_SETTINGS = BinningSettings()


def optimal_bins(column: Column, train: Loans, settings: BinningSettings = _DEFAULT_SETTINGS) -> Bins:
    """The bins that best separate defaults from good loans on `train`, within the settings."""
    if isinstance(column, CategoricalColumn):
        return _group_categories(column, train, settings)
    fine = _pre_bins(column, train, settings)
    trend = {"auto": "auto_heuristic", "monotonic": "auto_asc_desc", "none": None}.get(settings.trend, settings.trend)
    return Intervals.of(
        column, fine.edges[_choose_splits(*_goods_and_bads(fine, column, train), trend, settings, len(train))]
    )


def _pre_bins(column: NumericColumn, train: Loans, settings: BinningSettings) -> Intervals:
    """The fine bins from whose edges the splits are chosen."""
    if settings.prebinning == "quantile":
        edges = quantile_bins(column, train, settings.prebins).edges
    else:
        edges = _uniform_or_cart_edges(column, train, settings)
    if settings.digits is not None:
        edges = np.unique(edges.round(settings.digits))
    if settings.min_prebin_size or settings.digits is not None or settings.prebinning == "uniform":
        sizes = np.add(*_goods_and_bads(Intervals.of(column, edges), column, train))
        edges = edges[_merge_small_bins(sizes, (settings.min_prebin_size or 0) * len(train))]
    return Intervals.of(column, edges)


def _uniform_or_cart_edges(column: NumericColumn, train: Loans, settings: BinningSettings) -> Floats:
    """The edges of pre-bins that are of equal width, or are the leaves of a decision tree."""
    usable = is_ordinary(column) & np.isfinite(column.values)
    values = np.unique(column.values[train.rows][usable[train.rows]])
    if len(values) < 2:
        return values[:0]
    if settings.prebinning == "uniform":
        starts = np.searchsorted(values, np.linspace(values[0], values[-1], settings.prebins + 1)[1:-1])
    else:
        from sklearn.tree import DecisionTreeClassifier

        loans = train.where(usable[train.rows])
        leaf = min(settings.min_prebin_size or _CART_LEAF_SHARE, 0.5)
        tree = DecisionTreeClassifier(max_leaf_nodes=settings.prebins, min_weight_fraction_leaf=leaf, random_state=0)
        # On ranks, because the tree works in single precision.
        tree.fit(np.searchsorted(values, column.values[loans.rows])[:, np.newaxis], loans.outcome, loans.weight)
        starts = np.ceil(tree.tree_.threshold[tree.tree_.feature >= 0]).astype(np.intp)
    return np.array(
        [roundest_between(float(values[start - 1]), float(values[start])) for start in np.unique(starts[starts > 0])]
    )


def _merge_small_bins(sizes: Floats, least: float) -> list[int]:
    """The boundaries to keep so that no pre-bin is empty or smaller than `least`."""
    kept, pooled = [], 0.0
    for boundary, size in enumerate(sizes[:-1]):
        pooled += size
        if min(pooled, sizes[boundary + 1 :].sum()) >= max(least, 1e-9):
            kept.append(boundary)
            pooled = 0.0
    return kept


def _group_categories(column: CategoricalColumn, train: Loans, settings: BinningSettings) -> CategoryGroups:
    """Group categories of like default rate, unless they are few."""
    fine = each_category(column)
    good, bad = _goods_and_bads(fine, column, train)
    seen = np.flatnonzero(good + bad)
    codes = np.flatnonzero(np.isin(fine.bin_of_code, seen))
    if len(seen) <= (1 if settings.constrains_bins else _FEW_CATEGORIES):
        return CategoryGroups.of(column, codes[:, np.newaxis].tolist())
    good, bad, size = good[seen], bad[seen], (good + bad)[seen]
    by_rate = Ranking.of(bad / size)
    few = len(seen) <= _FEW_CATEGORIES
    part, parts = (by_rate.level, len(by_rate.values)) if few else by_rate.equal_parts(size, settings.prebins)
    splits = _choose_splits(sum_by(part, good, parts), sum_by(part, bad, parts), "ascending", settings, len(train))
    largest_first = np.argsort(-size, kind="stable")
    codes, group = codes[largest_first], np.searchsorted(splits, part[largest_first])
    return CategoryGroups.of(column, [codes[group == place].tolist() for place in np.unique(group)])


def _goods_and_bads(bins: Bins, column: Column, train: Loans) -> tuple[Floats, Floats]:
    """The weight of good loans, and of defaults, in each regular bin."""
    bin_of, weight = bins.assign(column.take(train.rows)), train.design.weight
    bad = sum_by(bin_of, weight * train.outcome, len(bins))
    return (sum_by(bin_of, weight, len(bins)) - bad)[: bins.regular], bad[: bins.regular]


def _choose_splits(good: Floats, bad: Floats, trend: str | None, settings: BinningSettings, rows: int) -> Ints:
    """Which of the boundaries between neighbouring pre-bins to keep."""
    boundaries = np.arange(len(good) - 1)
    if len(good) <= (1 if settings.constrains_bins else 2):
        return boundaries
    if not (good.any() and bad.any()):
        return boundaries[:0]
    if settings.constrains_bins:
        return _solve(good, bad, trend, settings, rows)
    # The best bins with a trend never part neighbours that go against it. Once those are pooled, every choice has
    # the trend, and the solver is spared the constraints that take most of its time.
    kept = _pool_against_trend(_round_weights(good), _round_weights(bad), trend)
    if len(kept) < settings.max_bins:
        return kept
    starts = np.r_[0, kept + 1]
    return kept[_solve(np.add.reduceat(good, starts), np.add.reduceat(bad, starts), None, settings, rows)]


def _round_weights(weights: Floats) -> Floats:
    """Weights rounded and never 0, so that equal rates stay equal whatever their scale."""
    return np.maximum(weights.round(2), _LEAST_CLASS_WEIGHT)


def _pool_against_trend(good: Floats, bad: Floats, trend: str | None) -> Ints:
    """The boundaries that are left when neighbours that go against the trend are pooled."""
    from optbinning.binning.auto_monotonic import auto_monotonic
    from scipy.optimize import isotonic_regression

    rate, size, last = bad / (good + bad), good + bad, len(good) - 1
    with np.errstate(invalid="ignore"):  # It divides 0 by 0 when the rates are all alike.
        shape = auto_monotonic(good, bad, trend) if trend == "auto_heuristic" else trend
    turn = {"peak": int(rate.argmax()), "valley": int(rate.argmin())}.get(shape or "", last)
    rising = shape in ("ascending", "peak")
    before = isotonic_regression(rate[: turn + 1], weights=size[: turn + 1], increasing=rising).blocks
    after = isotonic_regression(rate[turn:], weights=size[turn:], increasing=not rising).blocks
    return np.concatenate([before[1:-1], turn + after[1:-1]]) - 1


def _solve(good: Floats, bad: Floats, trend: str | None, settings: BinningSettings, rows: int) -> Ints:
    """The boundaries that optbinning's solver keeps."""
    from optbinning import OptimalBinning

    boundaries = np.arange(len(good) - 1)
    # optbinning truncates weights to whole numbers, and merges away a one-class bin, which is where a leak shows.
    # Its p-values take the counts at face value, so they cannot be scaled up then.
    classes = np.r_[good, bad]
    scale = 1 if np.allclose(classes % 1, 0) or settings.max_p_value else 100
    binned = (good + bad).sum() / rows
    if settings.min_bin_size and settings.min_bin_size > binned / 2:
        return boundaries[:0]
    solver = OptimalBinning(
        user_splits=boundaries + 0.5,
        monotonic_trend=trend,
        divergence=settings.divergence,
        min_n_bins=settings.min_bins,
        max_n_bins=settings.max_bins,
        min_bin_size=settings.min_bin_size and settings.min_bin_size / binned,
        max_bin_size=settings.max_bin_size and min(settings.max_bin_size / binned, 1),
        min_bin_n_event=settings.min_bin_defaults and settings.min_bin_defaults * scale,
        max_bin_n_event=settings.max_bin_defaults and settings.max_bin_defaults * scale,
        min_bin_n_nonevent=settings.min_bin_goods and settings.min_bin_goods * scale,
        max_bin_n_nonevent=settings.max_bin_goods and settings.max_bin_goods * scale,
        min_event_rate_diff=settings.min_rate_difference,
        max_pvalue=settings.max_p_value,
        max_pvalue_policy=settings.p_value_policy,
    )
    counts = np.maximum((classes * scale).round(), 1)
    with np.errstate(invalid="ignore"):  # Its choice of a trend divides 0 by 0 when the rates are all alike.
        solver.fit(np.tile(np.arange(len(good)), 2), np.repeat([0, 1], len(good)), counts)
    if solver.status != "OPTIMAL":
        raise UnsolvedError(solver.status)
    return np.array(solver.splits, np.intp)
