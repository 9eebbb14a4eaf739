"""The filters that several builders share."""

from collections.abc import Iterator, Sequence

import numpy as np

from validator.analyses.bins import Bins, ordinary
from validator.analyses.development import Removal
from validator.analyses.logit import correlations, standardised
from validator.analyses.woe import WoeTable
from validator.builders.material import Material
from validator.portfolio import Column, Numbers
from validator.spec import SampleName
from validator.stats.arrays import Floats, mean
from validator.stats.proportions import rates
from validator.stats.ranking import Ranking
from validator.study import Loans


def unusable(material: Material, max_missing: float = 1.0, max_same: float = 1.0) -> list[Removal | None]:
    """Features that are marked technical, mostly missing or all but constant on the training sample."""
    train = material.train

    def fault(feature: str) -> Removal | None:
        if feature in material.technical:
            return Removal(feature=feature, reason="technical")
        column = material.read(feature)
        values = (column.values if isinstance(column, Numbers) else column.codes)[train.rows]
        gaps = np.isnan(values) if isinstance(column, Numbers) else values == column.missing
        if (missing := mean(gaps, train.weight)) > max_missing:
            return Removal(feature=feature, reason="missing", value=missing, limit=max_missing)
        shares = Ranking.of(values).totals(train.weight) / train.weight.sum()
        if shares.max() > max_same or len(shares) == 1:
            return Removal(feature=feature, reason="constant", value=shares.max(), limit=max_same)
        return None

    return material.workers.map(fault, material.candidates, material.label("basic filters"))


def counted(feature: str, column: Column, bins: Bins, samples: dict[SampleName, Loans]) -> WoeTable:
    bin_of = bins.assign(column)
    counts = {name: rates(one.outcome, one.design, bin_of[one.rows], len(bins)) for name, one in samples.items()}
    return WoeTable(feature, None, False, bins, counts)


def correlated(strongest_first: Sequence[str], columns: Floats, weight: Floats, limit: float) -> Iterator[Removal]:
    """Of two features that correlate above the limit, the stronger stays."""
    sizes, kept = np.abs(correlations(standardised(columns, weight)[0], weight)), list[int]()
    for position, feature in enumerate(strongest_first):
        if (size := sizes[position, kept].max(initial=0)) > limit:
            rival = strongest_first[kept[sizes[position, kept].argmax()]]
            yield Removal(feature=feature, reason="correlation", value=size, limit=limit, other=rival)
        else:
            kept.append(position)


def without_special(column: Numbers) -> Floats:
    """Special values are codes and not quantities, so they count as gaps."""
    return np.where(ordinary(column), column.values, np.nan)


def special_of(column: Numbers) -> list[float | str]:
    """The special values as the data has them: numbers or words."""
    return [column.special_names.get(value, value) for value in column.special]
