"""PSI and KS of one column: between samples, from period to period, and rolled up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from validator.binning.bins import Bins, declared_bins, distribution, each_category, stability_bins
from validator.loans import Loans
from validator.performance.periods import periods
from validator.portfolio import CategoricalColumn, Column, NumericColumn
from validator.spec import DeclaredBins
from validator.stats.arrays import Floats
from validator.stats.divergence import Distance, Histogram, divergences, histogram
from validator.stats.two_sample import two_sample_ks
from validator.study import Study, shared


@dataclass(frozen=True)
class Shift:
    psi: Distance
    ks: float
    """NaN for categories."""
    one_sided_bins: int


@dataclass(frozen=True)
class Drift:
    bins: Bins
    histograms: dict[str, Histogram]
    samples: dict[str, Shift]
    """Each other sample against the reference."""
    from_reference: list[Shift]
    """Each period against the reference sample."""
    from_previous: list[Shift]
    """Each period but the first against the one before."""
    gaps: Floats
    """The share of each period that is missing."""


def measure_drift(
    column: Column, declared: DeclaredBins | None, samples: Mapping[str, Loans], cohorts: Sequence[Loans]
) -> Drift:
    """The first of `samples` is the reference, on which the bins are frozen."""
    groups = [*samples.values(), *cohorts]
    parts = [(column.take(loans.rows), loans.design) for loans in groups]
    spreads = [distribution(part, design) for part, design in parts if isinstance(part, NumericColumn)]
    if declared:
        bins = declared_bins(column, declared)
    else:
        bins = each_category(column) if isinstance(column, CategoricalColumn) else stability_bins(column, spreads[0])
    counts = [histogram(bins.assign(part), len(bins), design) for part, design in parts]

    in_time = range(len(samples), len(groups))
    pairs = [*((0, other) for other in range(1, len(groups))), *pairwise(in_time)]
    psis = divergences([(counts[first], counts[second]) for first, second in pairs])
    kss = two_sample_ks(spreads, pairs).tolist() if spreads else [np.nan] * len(pairs)
    shifts = {pair: Shift(psi.distance, ks, len(psi.one_sided)) for pair, psi, ks in zip(pairs, psis, kss, strict=True)}
    return Drift(
        bins=bins,
        histograms=dict(zip(samples, counts, strict=False)),
        samples={name: shifts[0, position] for position, name in enumerate(samples) if position},
        from_reference=[shifts[0, position] for position in in_time],
        from_previous=[shifts[pair] for pair in pairwise(in_time)],
        gaps=np.array([counts[position].shares[-1] for position in in_time]),
    )


@shared
def score_drift(study: Study) -> dict[str, Drift]:
    def column(model: str) -> NumericColumn:
        risk = study.portfolio.scores[model].risk
        return NumericColumn(-risk if study.spec.models[model].higher_is == "safer" else risk)

    return {model: measure_drift(column(model), None, study.populations, periods(study)) for model in study.models}


@shared
def feature_drift(study: Study) -> dict[str, Drift]:
    features, cohorts = study.portfolio.features, periods(study)

    def task(name: str) -> Drift:
        return measure_drift(study.portfolio.read_feature(name), study.spec.bins.get(name), study.populations, cohorts)

    return dict(zip(features, study.workers.spread(task, features, "Stability of features"), strict=True))
