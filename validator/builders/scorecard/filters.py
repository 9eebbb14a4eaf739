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
from validator.builders.screening import counted
from validator.builders.training import TrainingData
from validator.development import Removal
from validator.loans import Loans
from validator.profiling.drift import Drift, measure_drift
from validator.profiling.roll_up import comparison_weights, rolled_up
from validator.spec.schema import Stability
from validator.stats.arrays import Floats, divide, weighted_mean


def tuning_samples(material: TrainingData) -> dict[str, Loans]:
    return {"train": material.tuning[0], "validation": material.tuning[1]}


def binned(
    material: TrainingData, features: Sequence[str], settings: BinningSettings
) -> tuple[dict[str, WoeTable], list[Removal]]:
    """The recipe's top-level bins are the developer's own, and are taken as they are."""
    samples = tuning_samples(material)

    def task(feature: str) -> WoeTable | Removal:
        column, declared = material.read(feature), material.spec.bins.get(feature)
        try:
            bins = declared_bins(column, declared) if declared else optimal_bins(column, samples["train"], settings)
        except UnsolvedError as failure:
            return Removal(feature=feature, reason="unbinned", other=failure.status)
        return counted(feature, column, bins, samples)

    results = material.workers.map(task, features, material.label("binning"))
    tables = {one.feature: one for one in results if isinstance(one, WoeTable)}
    return tables, [one for one in results if isinstance(one, Removal)]


def weak(tables: Sequence[WoeTable], limits: Filters) -> Iterator[Removal]:
    """Places count among all the binned features."""
    ivs = {table.feature: table.information("train").distance.value for table in tables}
    ginis = {table.feature: table.gini("train") for table in tables}
    for feature, iv in ivs.items():
        # With one bin in use there is nothing to fit, whatever the limit.
        if iv < limits.min_iv or iv < 1e-12:
            yield Removal(
                feature=feature, reason="iv" if iv < limits.min_iv else "constant", value=iv, limit=limits.min_iv
            )
        elif ginis[feature] < limits.min_gini:
            yield Removal(feature=feature, reason="gini", value=ginis[feature], limit=limits.min_gini)
    yield from _below_the_top("iv_rank", ivs, limits.top_iv, limits.top_iv_share)
    yield from _below_the_top("gini_rank", ginis, limits.top_gini, limits.top_gini_share)


def _below_the_top(
    reason: Literal["iv_rank", "gini_rank"], values: dict[str, float], number: int | None, share: float | None
) -> Iterator[Removal]:
    most = min(number or len(values), math.ceil(round((share or 1) * len(values), 9)))
    for place, feature in enumerate(sorted(values, key=lambda name: -values[name])[most:], most + 1):
        yield Removal(feature=feature, reason=reason, value=place, limit=most)


def unstable(material: TrainingData, features: Sequence[str], limits: Filters) -> list[Removal | None]:
    """Train against validation and, where there are dates, period by period. Noise alone removes nothing."""
    samples, settings = tuning_samples(material), material.spec.stability
    cohorts, labels = _periods(material)
    if cohorts:
        weighted = {label: weight for label, weight in settings.period_weights.items() if label in labels}
        known = settings.model_copy(update={"period_weights": weighted})
        weight = comparison_weights(known, labels, [float(loans.weight.sum()) for loans in cohorts], 1)
    else:
        weight = np.ones(1)

    def task(feature: str) -> Removal | None:
        drift = measure_drift(material.read(feature), material.spec.bins.get(feature), samples, cohorts)
        found = rolled_up(drift, weight, settings)
        if found.psi.estimate.between(0.05 / found.comparisons)[0] > limits.max_psi:
            return Removal(feature=feature, reason="psi", value=found.psi.value, limit=limits.max_psi)
        if found.ks > limits.max_ks and found.ks > _ks_noise(drift, weight, settings):
            return Removal(feature=feature, reason="ks", value=found.ks, limit=limits.max_ks)
        return None

    return material.workers.map(task, features, material.label("stability"))


def _ks_noise(drift: Drift, weight: Floats, settings: Stability) -> float:
    """What chance alone gives one time in twenty, rolled up like the KS itself. PSI's scale is 1/n + 1/m."""
    shifts = [*drift.from_reference, *drift.from_previous, *drift.samples.values()]
    ordinary = drift.histograms["train"].shares[: drift.bins.regular].sum()
    scale = np.sqrt(divide([shift.psi.scale for shift in shifts], ordinary))
    if settings.roll_up == "mean":
        return float(kolmogi(0.05)) * weighted_mean(scale, weight)
    widest = np.nanargmax(np.where(weight > 0, [shift.ks for shift in shifts], np.nan))
    return float(kolmogi(0.05 / np.count_nonzero(weight)) * scale[widest])


def _periods(material: TrainingData) -> tuple[list[Loans], list[str]]:
    """Of the training and validation samples alone."""
    portfolio = material.train.portfolio
    if not portfolio.calendar:
        return [], []
    loans = Loans(portfolio, np.r_[tuple(one.rows for one in material.tuning)])
    present, period = np.unique(portfolio.calendar.codes[loans.rows], return_inverse=True)
    if len(present) < 2:
        return [], []
    return loans.split(period, len(present)), [portfolio.calendar.labels[code] for code in present]
