"""PSI and KS of one column: between samples, and from period to period."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from validator.binning.bins import Bins, declared_bins, distribution, each_category, stability_bins
from validator.loans import Loans
from validator.performance.periods import periods
from validator.performance.selection import selection_among
from validator.portfolio import CategoricalColumn, Column, NumericColumn
from validator.spec import DeclaredBins
from validator.stats.arrays import Floats
from validator.stats.divergence import Distance, Histogram, divergences, histogram
from validator.stats.two_sample import two_sample_ks
from validator.study import Study, shared


@dataclass(frozen=True)
class Shift:
    """How far a column's distribution differs between two sets of loans."""

    psi: Distance
    ks: float
    """The Kolmogorov-Smirnov distance between the two distributions; NaN for categories."""
    one_sided_bins: int
    """How many bins are empty in one of the two sets of loans but not in the other."""


@dataclass(frozen=True)
class Drift:
    """How one column's distribution shifts between samples and periods, on bins fixed on the reference sample."""

    bins: Bins
    histograms: dict[str, Histogram]
    """Each sample's distribution over the bins."""
    samples: dict[str, Shift]
    """The shift of each other sample from the reference."""
    from_reference: list[Shift]
    """The shift of each period from the reference sample."""
    from_previous: list[Shift]
    """The shift of each period but the first from the one before."""
    periods: list[Histogram]
    """Each period's distribution over the bins."""

    @property
    def gaps(self) -> Floats:
        """The share of the column's values that are missing in each period."""
        return np.array([period.shares[-1] for period in self.periods])


def measure_drift(
    column: Column, declared: DeclaredBins | None, samples: Mapping[str, Loans], cohorts: Sequence[Loans]
) -> Drift:
    """Compare a column between samples and between periods. The first of `samples` is the reference."""
    groups = [*samples.values(), *cohorts]
    parts = [(column.take(loans.rows), loans.design) for loans in groups]
    distributions = [distribution(part, design) for part, design in parts if isinstance(part, NumericColumn)]
    if declared:
        bins = declared_bins(column, declared)
    else:
        bins = (
            each_category(column) if isinstance(column, CategoricalColumn) else stability_bins(column, distributions[0])
        )
    counts = [histogram(bins.assign(part), len(bins), design) for part, design in parts]

    # The reference against each other sample, then against each period, then each period against the one before.
    first_period, first_step = len(samples), len(groups) - 1
    pairs = [*((0, other) for other in range(1, len(groups))), *pairwise(range(first_period, len(groups)))]
    psis = divergences([(counts[first], counts[second]) for first, second in pairs])
    ks_values = two_sample_ks(distributions, pairs).tolist() if distributions else [np.nan] * len(pairs)
    shifts = [Shift(psi.distance, ks, len(psi.one_sided)) for psi, ks in zip(psis, ks_values, strict=True)]
    return Drift(
        bins=bins,
        histograms=dict(zip(samples, counts, strict=False)),
        samples=dict(zip(list(samples)[1:], shifts, strict=False)),
        from_reference=shifts[first_period - 1 : first_step],
        from_previous=shifts[first_step:],
        periods=counts[first_period:],
    )


def scores_as_declared(study: Study, model: str) -> NumericColumn:
    """The model's scores, the way up that it gives them."""
    risk = study.portfolio.scores[model].risk
    return NumericColumn(-risk if study.spec.models[model].higher_is == "safer" else risk)


@shared
def score_drift(study: Study) -> dict[str, Drift]:
    """The drift of each model's scores."""
    return {
        model: measure_drift(scores_as_declared(study, model), None, study.populations, periods(study))
        for model in study.models
    }


@shared
def within_cutoff(study: Study, earlier: Loans, later: Loans) -> tuple[Loans, Loans] | None:
    """The earlier and the later loans within the cut-off at which the later scores stop; None unless they do."""
    found = selection_among(study, later, earlier)
    if not (found and found.absent and found.model):
        return None
    uptake = found.uptakes[found.model]
    within = study.portfolio.scores[found.model].risk < uptake.scores[uptake.cut]
    return earlier.where(within[earlier.rows]), later.where(within[later.rows])


def psi_under_cutoff(column: Column, declared: DeclaredBins | None, within: tuple[Loans, Loans]) -> Distance:
    """A column's PSI between the earlier and the later loans within a cut-off."""
    return measure_drift(column, declared, {"earlier": within[0], "later": within[1]}, []).samples["later"].psi


@shared
def feature_drift(study: Study) -> dict[str, Drift]:
    """The drift of each feature."""
    features, cohorts = study.portfolio.features, periods(study)

    def task(name: str) -> Drift:
        return measure_drift(study.portfolio.read_feature(name), study.spec.bins.get(name), study.populations, cohorts)

    return dict(zip(features, study.workers.spread(task, features, "Stability of features"), strict=True))
