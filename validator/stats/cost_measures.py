"""Ranking measures that weigh errors by their cost, averaged over a distribution of costs.

Both follow the ROC curve's convex hull, on which the best cut-off for any cost lies. `good` and `bad` are
weights at each distinct score, safest first.
"""

import math

import numpy as np
from scipy.special import betainc

from validator.stats.arrays import Floats

_CHANCE_OF_NO_LOSS, _CHANCE_OF_FULL_LOSS, _RETURN_ON_INVESTMENT = 0.55, 0.10, 0.2644
"""What Verbraken and others assume for EMP: the chances of an LGD of 0 and of 1, and a good loan's return."""


def _hull(good: Floats, bad: Floats) -> tuple[Floats, Floats]:
    """The shares of all loans that are good and bad in each segment of the ROC curve's convex hull."""
    from scipy.optimize import isotonic_regression

    mass = good + bad
    starts = isotonic_regression(bad / mass, weights=mass).blocks[:-1]
    return np.add.reduceat(good, starts) / mass.sum(), np.add.reduceat(bad, starts) / mass.sum()


def h_measure(good: Floats, bad: Floats) -> float:
    """Hand's H-measure (2009), with a Beta(2, 2) prior on the cost c of declining a good loan; a bad costs 1 - c."""
    if not (good.any() and bad.any()):
        return math.nan

    def loss(goods: Floats, bads: Floats) -> float:
        # A segment is declined while c is below its default rate. c and 1 - c turn Beta(2, 2) into (3, 2) and (2, 3).
        rate = bads / (goods + bads)
        return float((goods * betainc(3, 2, rate) + bads * (1 - betainc(2, 3, rate))).sum())

    goods, bads = _hull(good, bad)
    return 1 - loss(goods, bads) / loss(goods.sum(keepdims=True), bads.sum(keepdims=True))


def expected_maximum_profit(good: Floats, bad: Floats) -> float:
    """EMP (Verbraken and others, 2014): the best gain over approving all, as a share of the amount lent."""
    if not (good.any() and bad.any()):
        return math.nan
    goods, bads = _hull(good, bad)
    # Declining a segment saves this much at a full loss, and falls in a line to 0 as the loss fraction falls.
    saving = np.maximum(bads - _RETURN_ON_INVESTMENT * goods, 0)
    worthwhile = saving > 0
    uniform = (saving[worthwhile] ** 2 / (2 * bads[worthwhile])).sum()
    return float(_CHANCE_OF_FULL_LOSS * saving.sum() + (1 - _CHANCE_OF_NO_LOSS - _CHANCE_OF_FULL_LOSS) * uniform)
