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


def unusable(material: TrainingData, max_missing: float = 1.0, max_same: float = 1.0) -> list[Removal | None]:
    """Features that are marked technical, mostly missing or all but constant on the training sample."""
    train = material.train

    def fault(feature: str) -> Removal | None:
        if feature in material.technical:
            return Removal(feature=feature, reason="technical")
        column = material.read(feature)
        values = (column.values if isinstance(column, NumericColumn) else column.codes)[train.rows]
        gaps = np.isnan(values) if isinstance(column, NumericColumn) else values == column.missing
        if (missing := weighted_mean(gaps, train.weight)) > max_missing:
            return Removal(feature=feature, reason="missing", value=missing, limit=max_missing)
        shares = Ranking.of(values).totals(train.weight) / train.weight.sum()
        if shares.max() > max_same or len(shares) == 1:
            return Removal(feature=feature, reason="constant", value=shares.max(), limit=max_same)
        return None

    return material.workers.map(fault, material.candidates, material.label("basic filters"))


def counted(feature: str, column: Column, bins: Bins, samples: dict[str, Loans]) -> WoeTable:
    bin_of = bins.assign(column)
    counts = {name: group_rates(one.outcome, one.design, bin_of[one.rows], len(bins)) for name, one in samples.items()}
    return WoeTable(feature, None, False, bins, counts)


def correlated(strongest_first: Sequence[str], columns: Floats, weight: Floats, limit: float) -> Iterator[Removal]:
    """Of two features that correlate above the limit, the stronger stays."""
    sizes, kept = np.abs(correlations(standardise(columns, weight)[0], weight)), list[int]()
    for position, feature in enumerate(strongest_first):
        if (size := sizes[position, kept].max(initial=0)) > limit:
            rival = strongest_first[kept[sizes[position, kept].argmax()]]
            yield Removal(feature=feature, reason="correlation", value=size, limit=limit, other=rival)
        else:
            kept.append(position)


def without_special(column: NumericColumn) -> Floats:
    """Special values are codes and not quantities, so they count as gaps."""
    return np.where(is_ordinary(column), column.values, np.nan)


def special_of(column: NumericColumn) -> list[float | str]:
    """The special values as the data has them: numbers or words."""
    return [column.special_names.get(value, value) for value in column.special]
