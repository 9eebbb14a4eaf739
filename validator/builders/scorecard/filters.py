"""Steps 3 and 4: binning, the filter on IV and Gini, and the filter on stability."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from scipy.special import kolmogi

from validator.binning.bins import declared_bins
from validator.binning.optimal_bins import BinningSettings, UnsolvedError, optimal_bins
from validator.binning.woe import WoeTable
from validator.builders.recipe.scorecard import Filters
from validator.builders.screening import woe_table
from validator.builders.training import TrainingData
from validator.development import Removal
from validator.loans import Loans
from validator.profiling.drift import Drift, measure_drift
from validator.profiling.roll_up import comparison_weights, roll_up_drift
from validator.spec.schema import Stability
from validator.stats.arrays import Floats, divide, weighted_mean


def bin_features(
    training: TrainingData, features: Sequence[str], settings: BinningSettings
) -> tuple[dict[str, WoeTable], list[Removal]]:
    """Each feature's WoE table, and the features that could not be binned.

    The recipe's top-level bins are the developer's own, and are taken as they are.
    """
    samples = training.tuning._asdict()

    def bin_feature(feature: str) -> WoeTable | Removal:
        column, declared = training.read(feature), training.spec.bins.get(feature)
        try:
            bins = declared_bins(column, declared) if declared else optimal_bins(column, samples["train"], settings)
        except UnsolvedError as failure:
            return Removal(feature=feature, reason="unbinned", other=failure.status)
        return woe_table(feature, column, bins, samples)

    results = training.workers.map(bin_feature, features, training.label("binning"))
    tables = {result.feature: result for result in results if isinstance(result, WoeTable)}
    return tables, [result for result in results if isinstance(result, Removal)]


def weak_features(tables: Sequence[WoeTable], limits: Filters) -> Iterator[Removal]:
    """Features whose IV or Gini is under its limit, or ranks too low among all the binned features."""
    ivs = {table.feature: table.information("train").distance.value for table in tables}
    ginis = {table.feature: table.gini("train") for table in tables}
    for feature, iv in ivs.items():
        # With one bin in use there is nothing to fit, whatever the limit.
        if (is_weak := iv < limits.min_iv) or iv < 1e-12:
            yield Removal(feature=feature, reason="iv" if is_weak else "constant", value=iv, limit=limits.min_iv)
        elif ginis[feature] < limits.min_gini:
            yield Removal(feature=feature, reason="gini", value=ginis[feature], limit=limits.min_gini)
    yield from _below_the_top("iv_rank", ivs, limits.top_iv, limits.top_iv_share)
    yield from _below_the_top("gini_rank", ginis, limits.top_gini, limits.top_gini_share)


def _below_the_top(
    reason: Literal["iv_rank", "gini_rank"], values: dict[str, float], number: int | None, share: float | None
) -> Iterator[Removal]:
    """Features outside the best `number` of them, or the best `share`."""
    most = min(number or len(values), math.ceil(round((share or 1) * len(values), 9)))
    for place, feature in enumerate(sorted(values, key=lambda name: -values[name])[most:], most + 1):
        yield Removal(feature=feature, reason=reason, value=place, limit=most)


def unstable_features(training: TrainingData, features: Sequence[str], limits: Filters) -> list[Removal | None]:
    """Features whose PSI or KS is over its limit by more than noise.

    Train is compared with validation and, where there are dates, period by period.
    """
    samples, settings = training.tuning._asdict(), training.spec.stability
    cohorts, labels = _periods(training)
    if cohorts:
        weighted = {label: weight for label, weight in settings.period_weights.items() if label in labels}
        with_periods = settings.model_copy(update={"period_weights": weighted})
        weight = comparison_weights(with_periods, labels, [float(loans.weight.sum()) for loans in cohorts], 1)
    else:
        weight = np.ones(1)

    def instability(feature: str) -> Removal | None:
        drift = measure_drift(training.read(feature), training.spec.bins.get(feature), samples, cohorts)
        overall = roll_up_drift(drift, weight, settings)
        if overall.psi.estimate.between(0.05 / overall.comparisons)[0] > limits.max_psi:
            return Removal(feature=feature, reason="psi", value=overall.psi.value, limit=limits.max_psi)
        if overall.ks > limits.max_ks and overall.ks > _ks_noise(drift, weight, settings):
            return Removal(feature=feature, reason="ks", value=overall.ks, limit=limits.max_ks)
        return None

    return training.workers.map(instability, features, training.label("stability"))


def _ks_noise(drift: Drift, weight: Floats, settings: Stability) -> float:
    """The KS that chance alone gives one time in twenty, rolled up like the KS itself. PSI's scale is 1/n + 1/m."""
    shifts = [*drift.from_reference, *drift.from_previous, *drift.samples.values()]
    ordinary = drift.histograms["train"].shares[: drift.bins.regular].sum()
    scale = np.sqrt(divide([shift.psi.scale for shift in shifts], ordinary))
    if settings.roll_up == "mean":
        return float(kolmogi(0.05)) * weighted_mean(scale, weight)
    widest = np.nanargmax(np.where(weight > 0, [shift.ks for shift in shifts], np.nan))
    return float(kolmogi(0.05 / np.count_nonzero(weight)) * scale[widest])


def _periods(training: TrainingData) -> tuple[list[Loans], list[str]]:
    """The training and validation loans by period, and the periods' labels; none unless there are two."""
    portfolio = training.train.portfolio
    if not portfolio.calendar:
        return [], []
    loans = Loans(portfolio, np.r_[tuple(sample.rows for sample in training.tuning)])
    present, period = np.unique(portfolio.calendar.codes[loans.rows], return_inverse=True)
    if len(present) < 2:
        return [], []
    return loans.split(period, len(present)), [portfolio.calendar.labels[code] for code in present]
