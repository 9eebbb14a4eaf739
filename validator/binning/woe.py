"""Each feature's count table on its bins, with WoE, IV and the overlap of neighbouring bins."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from validator.binning.bins import Bins, declared_bins
from validator.binning.optimal_bins import optimal_bins
from validator.binning.scorecard_bins import scorecard_bins, scorecard_of
from validator.binning.segments import like_segments
from validator.binning.shown_bins import pooled_bins
from validator.stats.arrays import Floats, ratio
from validator.stats.divergence import Divergence, Histogram, divergence
from validator.stats.proportions import GroupRates, group_rates
from validator.stats.ranking import Ranking, gini
from validator.study import Study, shared

_TableKey = tuple[str, str | None]
"""What identifies a WoE table: its feature, and the model whose own bins it is on, or None for shared bins."""


@dataclass(frozen=True)
class Neighbours:
    """Two neighbouring bins, and how their default rates compare in one sample."""

    first: int
    """The position of the first bin of the pair."""
    second: int
    """The position of the bin that follows it."""
    overlap: bool
    """Whether the intervals of their default rates overlap."""
    p_value: float
    """The two-sided p-value of the test that their default rates are equal."""
    reversed: bool
    """Whether the riskier of the two is not the one that was riskier on the reference sample."""


@dataclass(frozen=True)
class WoeTable:
    """One feature's bins and their counts in each sample, from which come its WoE and IV."""

    feature: str
    model: str | None
    """The model whose own bins these are; None for those that all models share."""
    declared: bool
    """Whether the bins come from the spec or a scorecard, and were not fitted here."""
    bins: Bins
    counts: dict[str, GroupRates]
    """The loans and defaults in each bin, for each sample. The first is the reference."""
    pooled: dict[str, GroupRates] = field(default_factory=dict)
    """The counts of each sample in which a bin of too few people is counted with another."""

    @property
    def shown(self) -> "WoeTable":
        """The table whose bins may be shown one by one. Figures of the whole feature come from this one instead."""
        return replace(self, counts=self.counts | self.pooled)

    @property
    def reference(self) -> GroupRates:
        """The counts of the reference sample."""
        return next(iter(self.counts.values()))

    def information(self, sample: str) -> Divergence:
        """The divergence of goods from bads in a sample: its value is the IV, and its log ratios are the WoE."""
        counts = self.counts[sample]
        design_effect = ratio(counts.weight.sum(), counts.effective.sum())
        classes = (
            np.maximum(counts.weight - counts.event_weight, 0) * (counts.events < counts.rows),
            counts.event_weight,
        )
        return divergence(*(Histogram(weights, ratio(design_effect, weights.sum())) for weights in classes))

    @property
    def woe(self) -> Floats:
        """Each bin's weight of evidence on the reference sample."""
        return self.information(next(iter(self.counts))).log_ratio

    def gini(self, sample: str) -> float:
        """The Gini on this sample of the reference's WoE, used as a score."""
        counts, ranking = self.counts[sample], Ranking.of(-self.woe)
        return gini(ranking.totals(counts.weight - counts.event_weight), ranking.totals(counts.event_weight))

    @property
    def order(self) -> list[int]:
        """The bins as shown: intervals as they stand, categories by their default rate, then those set apart."""
        regular = np.arange(self.bins.regular)
        if not self.bins.are_intervals:
            regular = np.argsort(self.reference.rate[regular], kind="stable")
        return [*regular.tolist(), *range(self.bins.regular, len(self.bins))]

    def neighbours(self, sample: str, tail: float) -> list[Neighbours]:
        """Each pair of neighbouring regular bins with rows in the sample, on intervals that leave out `tail`."""
        counts, expected = self.counts[sample], self.reference.rate
        occupied = [place for place in self.order[: self.bins.regular] if counts.rows[place]]
        ends = {place: counts.estimate(place).between(tail) for place in occupied}
        return [
            Neighbours(
                a,
                b,
                overlap=max(ends[a][0], ends[b][0]) <= min(ends[a][1], ends[b][1]),
                p_value=counts.p_value(a, b),
                reversed=bool((counts.rate[a] - counts.rate[b]) * (expected[a] - expected[b]) < 0),
            )
            for a, b in pairwise(occupied)
        ]


def _woe_table(study: Study, feature: str, model: str | None) -> WoeTable:
    """Count a feature in each sample: on the model's own bins, else on the spec's, else on bins fitted here."""
    bins: Bins
    if model and scorecard_of(study, model):
        bins = scorecard_bins(study, model, feature)
        bin_of, is_declared = bins.bin_of, True
    else:
        column = study.portfolio.read_feature(feature)
        declared = study.spec.models[model].bins[feature] if model else study.spec.bins.get(feature)
        bins = declared_bins(column, declared) if declared else optimal_bins(column, study.reference.known)
        bin_of, is_declared = bins.assign(column), bool(declared)
    counts, pooled, people = {}, {}, study.portfolio.people
    for loans in (sample.known for sample in study.samples.values()):
        own = bin_of[loans.rows]
        counts[loans.name] = group_rates(loans.outcome, loans.design, own, len(bins))
        shown = like_segments(study, feature, loans, own) if loans.name == study.headline else own
        rows = counts[loans.name].rows
        if shown is not own or ((rows > 0) & (rows < people.enough_rows)).any():
            shown = pooled_bins(bins, people, [(loans.rows, shown)])[shown]
        if shown is not own and (shown != own).any():
            pooled[loans.name] = group_rates(loans.outcome, loans.design, shown, len(bins))
    return WoeTable(feature, model, is_declared, bins, counts, pooled)


def _woe_tables_of(study: Study, wanted: Sequence[_TableKey]) -> dict[_TableKey, WoeTable]:
    """The WoE tables of these features, each on a model's own bins or on the shared ones, made in parallel."""
    tables = study.workers.spread(lambda key: _woe_table(study, *key), wanted, "Binning features")
    return dict(zip(wanted, tables, strict=True))


def _factor_key(study: Study, feature: str, model: str) -> _TableKey:
    """What identifies the WoE table of a model's factor: the feature, and the model if it has its own bins for it."""
    return feature, model if feature in _features_with_own_bins(study, model) else None


@shared
def _factor_tables(study: Study) -> dict[_TableKey, WoeTable]:
    """The WoE tables of the models' factors alone, for checks that need not bin every feature."""
    keys = (_factor_key(study, name, model) for model in study.models for name in study.spec.models[model].all_factors)
    return _woe_tables_of(study, list(dict.fromkeys(keys)))


def factor_table(study: Study, feature: str, model: str) -> WoeTable:
    """A feature's WoE table on the bins that this model uses."""
    return _factor_tables(study)[_factor_key(study, feature, model)]


@shared
def _features_with_own_bins(study: Study, model: str) -> Collection[str]:
    """The features that the model bins in its own way, in its scorecard or in the spec."""
    return dict.fromkeys(study.features_of(model)) if scorecard_of(study, model) else study.spec.models[model].bins


@shared
def _factors_of(study: Study, model: str) -> frozenset[str]:
    return frozenset(study.spec.models[model].all_factors)


def models_using(study: Study, table: WoeTable) -> list[str]:
    """The models that have the table's feature, on these bins, as a factor."""
    return [
        name
        for name in study.models
        if table.feature in _factors_of(study, name) and factor_table(study, table.feature, name) is table
    ]


@shared
def woe_tables(study: Study) -> list[WoeTable]:
    """A WoE table for each feature and for each model's own bins: the models' factors first, then by falling IV."""
    wanted: list[_TableKey] = [(feature, None) for feature in study.portfolio.features]
    wanted += [(feature, model) for model in study.models for feature in _features_with_own_bins(study, model)]
    tables = _factor_tables(study) | _woe_tables_of(study, [key for key in wanted if key not in _factor_tables(study)])

    def factors_then_strongest(table: WoeTable) -> tuple[bool, float]:
        return not models_using(study, table), -np.nan_to_num(table.information(study.reference.name).distance.value)

    return sorted((tables[key] for key in wanted), key=factors_then_strongest)
