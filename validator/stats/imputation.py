"""Filling the gaps in a column from the rows with the nearest scores."""

from collections.abc import Iterable

import numpy as np

from validator.stats.arrays import Floats, divide, sum_by
from validator.stats.ranking import Ranking

_MOST_BANDS = 20
_FEWEST_IN_BAND = 100


def filled_from_nearest(values: Floats, risk: Floats, weight: Floats, samples: Iterable[slice]) -> Floats:
    """The values, each gap filled from rows of like risk: in its own sample, as amounts drift, or else in any."""
    filled = _filled(values, risk, weight)
    for rows in samples if filled is not values else ():
        if np.count_nonzero(~np.isnan(values[rows])) >= _FEWEST_IN_BAND:
            filled[rows] = _filled(values[rows], risk[rows], weight[rows])
    return filled


def _filled(values: Floats, risk: Floats, weight: Floats) -> Floats:
    """The values, each gap filled with the mean of those in its band of risk, or in the nearest band that has any."""
    is_given = ~np.isnan(values)
    if is_given.all() or not is_given.any():
        return values
    order, weight = Ranking.of(risk[is_given]), weight[is_given]
    band, bands = order.equal_parts(weight, int(np.clip(len(weight) // _FEWEST_IN_BAND, 1, _MOST_BANDS)))
    means = divide(sum_by(band, weight * values[is_given], bands), sum_by(band, weight, bands))
    riskiest = np.full(bands, -np.inf)
    np.maximum.at(riskiest, band, risk[is_given])
    return np.where(is_given, values, means[np.searchsorted(riskiest[:-1], risk)])
