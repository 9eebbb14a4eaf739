"""Approving the best share of a sample, with rows tied at the boundary approved pro rata."""

import numpy as np

from validator.stats.arrays import Floats, Ints, divide, sum_by, weighted_mean
from validator.stats.ranking import Ranking

_NEAR_THE_CUTOFF = 0.05
"""The share of all loans, on either side of a cut-off, that count as marginal."""


def _approved_shares(mass: Floats, rate: float | Floats) -> Floats:
    """The approved share of each score level, given the levels' weights, safest first."""
    wanted = np.asarray(rate)[..., np.newaxis] * mass.sum()
    shares = np.clip((wanted - (np.cumsum(mass) - mass)) / mass, 0, 1)
    # Rounding error must not leave a sliver of a loan, or a loan of tiny weight, on the wrong side.
    shares = np.where(wanted >= mass.sum(), 1, shares)
    return np.asarray(np.where(np.abs(shares - shares.round()) < 1e-6, shares.round(), shares))


def approve_best(ranking: Ranking, weight: Floats, rate: float) -> Floats:
    """Each row's approved share when the safest `rate` of the weight is approved."""
    return _approved_shares(ranking.totals(weight), rate)[ranking.level]


def approval_bands(ranking: Ranking, weight: Floats, rates: Floats) -> tuple[Ints, Floats]:
    """`approve_best` for many rates at once: each row's score band, and each band's approved share at each rate."""
    mass = ranking.totals(weight)
    boundary = np.searchsorted(np.cumsum(mass), rates * mass.sum())
    starts = np.unique(np.r_[0, boundary, boundary + 1])
    band = np.searchsorted(starts, np.arange(len(mass)), side="right") - 1
    return band[ranking.level], _approved_shares(sum_by(band, mass, 0), rates)


def marginal_profit(ranking: Ranking, weight: Floats, profit: Floats, rates: Floats) -> Floats:
    """At each approval rate, the mean profit of the loans that lie near the cut-off."""
    mass, earned = (np.r_[0, np.cumsum(ranking.totals(weight * column))] for column in (1, profit))
    low, high = (np.clip(rates + step, 0, 1) * mass[-1] for step in (-_NEAR_THE_CUTOFF, _NEAR_THE_CUTOFF))
    return divide(np.interp(high, mass, earned) - np.interp(low, mass, earned), high - low)


def best_cutoff(ranking: Ranking, profit: Floats) -> int:
    """The number of score levels, safest first, whose approval earns the most."""
    return int(np.r_[0, np.cumsum(ranking.totals(profit))].argmax())


def swap_cells(champion: Floats, challenger: Floats) -> dict[str, Floats]:
    """Each row's share approved by both models, one only or neither, given its approved share under each."""
    both = np.minimum(champion, challenger)
    return {
        "both": both,
        "champion_only": champion - both,
        "challenger_only": challenger - both,
        "neither": 1 - np.maximum(champion, challenger),
    }


def default_rate_range(outcome: Floats, weight: Floats) -> tuple[float, float, float]:
    """The observed default rate, and what it would be if every unknown outcome were good, or bad."""
    unknown = np.isnan(outcome)
    good, bad = np.where(unknown, 0, outcome), np.where(unknown, 1, outcome)
    return weighted_mean(good, weight * ~unknown), weighted_mean(good, weight), weighted_mean(bad, weight)
