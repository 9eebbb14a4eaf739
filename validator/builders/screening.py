"""The filters that several builders share."""

from collections.abc import Iterator, Sequence

import numpy as np

from validator.binning.bins import Bins, is_ordinary
from validator.binning.woe import WoeTable
from validator.builders.training import TrainingData
from validator.development import Removal
from validator.loans import Loans
from validator.portfolio import Column, NumericColumn
from validator.stats.arrays import Floats, weighted_mean
from validator.stats.logit import correlations, standardise
from validator.stats.proportions import group_rates
from validator.stats.ranking import Ranking


def unusable_features(training: TrainingData, max_missing: float = 1.0, max_same: float = 1.0) -> list[Removal | None]:
    """Features that are marked technical, mostly missing or all but constant on the training sample."""
    train = training.train

    def fault(feature: str) -> Removal | None:
        if feature in training.technical:
            return Removal(feature=feature, reason="technical")
        column = training.read(feature)
        values = (column.values if isinstance(column, NumericColumn) else column.codes)[train.rows]
        gaps = np.isnan(values) if isinstance(column, NumericColumn) else values == column.missing
        if (missing := weighted_mean(gaps, train.weight)) > max_missing:
            return Removal(feature=feature, reason="missing", value=missing, limit=max_missing)
        shares = Ranking.of(values).totals(train.weight) / train.weight.sum()
        if shares.max() > max_same or len(shares) == 1:
            return Removal(feature=feature, reason="constant", value=shares.max(), limit=max_same)
        return None

    return training.workers.map(fault, training.candidates, training.label("basic filters"))


def woe_table(feature: str, column: Column, bins: Bins, samples: dict[str, Loans]) -> WoeTable:
    """A feature's WoE table: the loans and defaults in each of these bins, for each sample."""
    bin_of, train = bins.assign(column), next(iter(samples.values()))
    # A bin of gaps or special values with too few people gets a neutral WoE: its own would tell their outcomes.
    host = train.pooled_groups(bin_of[train.rows], len(bins))
    host[: bins.regular] = np.arange(bins.regular)
    bin_of = host[bin_of]
    counts = {
        name: group_rates(loans.outcome, loans.design, bin_of[loans.rows], len(bins)) for name, loans in samples.items()
    }
    return WoeTable(feature, None, False, bins, counts)


def correlated_features(
    strongest_first: Sequence[str], columns: Floats, weight: Floats, limit: float
) -> Iterator[Removal]:
    """Features that correlate above the limit with a stronger one that is kept."""
    sizes, kept = np.abs(correlations(standardise(columns, weight)[0], weight)), list[int]()
    for position, feature in enumerate(strongest_first):
        if (size := sizes[position, kept].max(initial=0)) > limit:
            rival = strongest_first[kept[sizes[position, kept].argmax()]]
            yield Removal(feature=feature, reason="correlation", value=size, limit=limit, other=rival)
        else:
            kept.append(position)


def without_special(column: NumericColumn) -> Floats:
    """A column's numbers, with gaps in place of its special values, which are codes and not quantities."""
    return np.where(is_ordinary(column), column.values, np.nan)


def special_values(column: Column) -> list[float | str]:
    """The special values as the data has them: numbers or words."""
    if not isinstance(column, NumericColumn):
        return list(column.special)
    return [column.special_names.get(value, value) for value in column.special]
