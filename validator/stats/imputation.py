"""Filling the gaps in a column from the rows with the nearest scores."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import ndtri

from validator.stats.arrays import Floats, divide, sum_by, weighted_mean
from validator.stats.ranking import Ranking

FEWEST_IN_BAND = 100
"""The fewest rows whose mean stands in for a gap, where there are as many."""
_MOST_BANDS = 20
_CLEAR_CHI_SQUARE = 9
"""The chi-square for each score from which its slope moves the value that is filled in."""


def filled_from_nearest(values: Floats, risks: Sequence[Floats], weight: Floats, samples: Iterable[slice]) -> Floats:
    """The values, each gap filled from rows of like risk: in its own sample, as amounts drift, or else in any.

    A gap takes the mean in its band of the first score, moved by any clear slope on the other scores. Past the
    riskiest row with a value, any clear trend on the first goes on.
    """
    is_given = ~np.isnan(values)
    if is_given.all() or not is_given.any():
        return values
    scores = np.array([_normal_scores(risk) for risk in risks])
    filled = values.copy()
    for rows in samples:
        if np.count_nonzero(is_given[rows]) >= FEWEST_IN_BAND:
            filled[rows] = _filled(values[rows], scores[:, rows], weight[rows])
    if np.isnan(filled).any():
        filled = np.where(np.isnan(filled), _filled(values, scores, weight), filled)
    return filled


def _normal_scores(risk: Floats) -> Floats:
    """The normal quantile of each row's rank."""
    order = Ranking.of(risk)
    shares = order.totals(np.ones(len(risk))) / len(risk)
    return np.asarray(ndtri(np.cumsum(shares) - shares / 2)[order.level])


def _filled(values: Floats, scores: Floats, weight: Floats) -> Floats:
    """The values, each gap filled from its band of risk, or from the nearest band that has any."""
    given, risk, others = np.flatnonzero(~np.isnan(values)), scores[0], scores[1:]
    weight, parts = weight[given], int(np.clip(len(given) // FEWEST_IN_BAND, 1, _MOST_BANDS))
    band, bands = Ranking.of(risk[given]).equal_parts(weight, parts)
    riskiest = np.full(bands, -np.inf)
    np.maximum.at(riskiest, band, risk[given])
    nearest = np.searchsorted(riskiest[:-1], risk)

    def band_means(column: Floats) -> Floats:
        return np.asarray(divide(sum_by(band, weight * column[given], bands), sum_by(band, weight, bands))[nearest])

    usual = band_means(values)
    if len(given) >= FEWEST_IN_BAND:
        # Those whom a challenger would add are the ones whose scores disagree, so one score alone misplaces them.
        apart = np.array([score - band_means(score) for score in scores])
        slopes = _clear_slopes(apart[1:, given], (values - usual)[given], weight)
        unexplained = (values - slopes @ others)[given]
        own, rest = (column - weighted_mean(column, weight) for column in (risk[given], unexplained))
        (trend,) = _clear_slopes(own[np.newaxis], rest, weight)
        moved = usual + slopes @ apart[1:] + trend * apart[0] * (risk > riskiest[-1])
        low, high = np.quantile(values[given], [0.05, 0.95])
        usual = np.clip(moved, np.minimum(low, usual), np.maximum(high, usual))
    return np.where(np.isnan(values), usual, values)


def _clear_slopes(terms: Floats, residuals: Floats, weight: Floats) -> Floats:
    """The least-squares slopes of the residuals on the terms, or zeros if chance could explain them."""
    moments = terms @ (weight * residuals)
    slopes = np.linalg.lstsq((terms * weight) @ terms.T, moments)[0]
    is_clear = len(residuals) * (slopes @ moments) > _CLEAR_CHI_SQUARE * len(terms) * (weight @ np.square(residuals))
    return np.asarray(slopes * is_clear)
