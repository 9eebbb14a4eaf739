"""Each feature's count table on its bins, with WoE, IV and the overlap of neighbouring bins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from validator.binning.bins import Bins, CategoryGroups, declared_bins
from validator.binning.optimal_bins import optimal_bins
from validator.binning.scorecard_bins import ScorecardBins, scorecard_bins, scorecard_of
from validator.loans import Loans
from validator.portfolio import Column
from validator.spec import DeclaredBins
from validator.stats.arrays import Floats, Ints, ratio
from validator.stats.divergence import Divergence, Histogram, divergence
from validator.stats.proportions import GroupRates, group_rates
from validator.stats.ranking import Ranking, gini
from validator.study import Study, shared

_Key = tuple[str, str | None]
"""A feature, and the model whose own bins are meant."""


@dataclass(frozen=True)
class Neighbours:
    first: int
    second: int
    overlap: bool
    p_value: float
    reversed: bool
    """The riskier of the two is not the one that was riskier on the reference sample."""


@dataclass(frozen=True)
class WoeTable:
    feature: str
    model: str | None
    """The model whose own bins these are; None for those that all models share."""
    declared: bool
    bins: Bins
    counts: dict[str, GroupRates]
    """The first is the reference sample's."""
    _pairs: dict[tuple[str, float], list[Neighbours]] = field(default_factory=dict, compare=False, repr=False)

    @property
    def reference(self) -> GroupRates:
        return next(iter(self.counts.values()))

    def information(self, sample: str) -> Divergence:
        """Goods against bads: its value is the IV, and its log ratios are the WoE."""
        counts = self.counts[sample]
        design_effect = ratio(counts.weight.sum(), counts.effective.sum())
        classes = (
            np.maximum(counts.weight - counts.event_weight, 0) * (counts.events < counts.rows),
            counts.event_weight,
        )
        return divergence(*(Histogram(one, ratio(design_effect, one.sum())) for one in classes))

    @property
    def woe(self) -> Floats:
        return self.information(next(iter(self.counts))).log_ratio

    def gini(self, sample: str) -> float:
        """Of the reference sample's WoE, used as a score on this sample."""
        counts, ranking = self.counts[sample], Ranking.of(-self.woe)
        return gini(ranking.totals(counts.weight - counts.event_weight), ranking.totals(counts.event_weight))

    @property
    def order(self) -> list[int]:
        """Every bin: intervals as they stand, categories by their reference default rate, then those set apart."""
        regular = np.arange(self.bins.regular)
        if isinstance(self.bins, CategoryGroups) or (
            isinstance(self.bins, ScorecardBins) and not self.bins.are_intervals
        ):
            regular = np.argsort(self.reference.rate[regular], kind="stable")
        return [*regular.tolist(), *range(self.bins.regular, len(self.bins))]

    def neighbours(self, sample: str, tail: float) -> list[Neighbours]:
        if (sample, tail) not in self._pairs:
            self._pairs[sample, tail] = self._compared(sample, tail)
        return self._pairs[sample, tail]

    def _compared(self, sample: str, tail: float) -> list[Neighbours]:
        counts, rate, expected = self.counts[sample], self.counts[sample].rate, self.reference.rate
        ends = {one: counts.estimate(one).between(tail) for one in self.order[: self.bins.regular] if counts.rows[one]}
        return [
            Neighbours(
                a,
                b,
                overlap=max(ends[a][0], ends[b][0]) <= min(ends[a][1], ends[b][1]),
                p_value=counts.p_value(a, b),
                reversed=bool((rate[a] - rate[b]) * (expected[a] - expected[b]) < 0),
            )
            for a, b in pairwise(ends)
        ]


def woe_table(
    feature: str, model: str | None, column: Column, declared: DeclaredBins | None, samples: Mapping[str, Loans]
) -> WoeTable:
    """The first of `samples` is the one that bins are fitted on."""
    bins = declared_bins(column, declared) if declared else optimal_bins(column, next(iter(samples.values())).known)
    return WoeTable(feature, model, bool(declared), bins, _counts(bins, bins.assign(column), samples))


def _counts(bins: Bins, bin_of: Ints, samples: Mapping[str, Loans]) -> dict[str, GroupRates]:
    known = {name: loans.known for name, loans in samples.items()}
    return {
        name: group_rates(loans.outcome, loans.design, bin_of[loans.rows], len(bins)) for name, loans in known.items()
    }


def _woe_table(study: Study, feature: str, model: str | None) -> WoeTable:
    if model and scorecard_of(study, model):
        bins = scorecard_bins(study, model, feature)
        return WoeTable(feature, model, True, bins, _counts(bins, bins.bin_of, study.samples))
    declared = study.spec.models[model].bins[feature] if model else study.spec.bins.get(feature)
    return woe_table(feature, model, study.portfolio.read_feature(feature), declared, study.samples)


def _tables(study: Study, wanted: Sequence[_Key]) -> dict[_Key, WoeTable]:
    tables = study.workers.spread(lambda key: _woe_table(study, *key), wanted, "Binning features")
    return dict(zip(wanted, tables, strict=True))


def _factor_key(study: Study, feature: str, model: str) -> _Key:
    return feature, model if feature in _with_own_bins(study, model) else None


@shared
def _factor_tables(study: Study) -> dict[_Key, WoeTable]:
    keys = (_factor_key(study, one, model) for model in study.models for one in study.spec.models[model].all_factors)
    return _tables(study, list(dict.fromkeys(keys)))


def factor_table(study: Study, feature: str, model: str) -> WoeTable:
    """The table on the bins that this model uses."""
    return _factor_tables(study)[_factor_key(study, feature, model)]


def _with_own_bins(study: Study, model: str) -> Sequence[str]:
    return study.features_of(model) if scorecard_of(study, model) else list(study.spec.models[model].bins)


def models_using(study: Study, table: WoeTable) -> list[str]:
    """The models that have the table's feature, on these bins, as a factor."""
    return [
        name
        for name in study.models
        if table.feature in study.spec.models[name].all_factors and factor_table(study, table.feature, name) is table
    ]


@shared
def woe_tables(study: Study) -> list[WoeTable]:
    """One for each feature and for each model's own bins: the models' factors first, then by falling IV."""
    wanted: list[_Key] = [(feature, None) for feature in study.portfolio.features]
    wanted += [(feature, model) for model in study.models for feature in _with_own_bins(study, model)]
    found = _factor_tables(study) | _tables(study, [key for key in wanted if key not in _factor_tables(study)])
    tables = [found[key] for key in wanted]
    return sorted(
        tables,
        key=lambda one: (
            not models_using(study, one),
            -np.nan_to_num(one.information(study.reference.name).distance.value),
        ),
    )
