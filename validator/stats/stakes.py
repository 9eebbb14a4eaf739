"""How far a sum of money can be out when it hangs on a few defaults, or on a few large loans."""

import math
from dataclasses import dataclass

import numpy as np

from validator.stats.arrays import Floats, Ints, ratio, weighted_mean, weighted_sum
from validator.stats.estimate import Estimate
from validator.stats.proportions import wilson


def effective_count(sizes: Floats) -> float:
    """How many equal amounts would weigh as evenly as these: the square of their sum over their sum of squares."""
    return float(sizes.sum() ** 2 / np.square(sizes).sum()) if sizes.any() else 0.0


@dataclass(frozen=True)
class MoneyAtStake:
    """What defaults take from a profit, for the loans that are taken on and for those that are given up.

    A bootstrap knows only the defaults that happened, so it misses the large loan that could have defaulted.
    Wilson's interval for the share of the money that defaults does not. Newcombe's method joins the two sets.
    """

    costs: list[Estimate]
    """What the defaults of each set of loans do to the profit."""

    @classmethod
    def of(cls, stake: Floats, outcome: Floats, weight: Floats, borrower: Ints | None) -> "MoneyAtStake":
        """`stake` is what each loan's default would cost; it is negative for a loan that is given up."""
        costs = []
        for sign in (1, -1):
            if len(rows := np.flatnonzero(sign * stake > 0)):
                theirs = None if borrower is None else borrower[rows]
                costs.append(_defaulted(sign * stake[rows], outcome[rows], weight[rows], theirs).scaled(-sign))
        return cls(costs)

    def margins(self, tail: float) -> tuple[float, float]:
        """How far the profit may lie below its estimate, and above it."""
        ends = [(cost.value, *cost.between(tail)) for cost in self.costs]
        return (
            math.hypot(*(value - low for value, low, _ in ends)),
            math.hypot(*(high - value for value, _, high in ends)),
        )

    def widen(self, profit: Estimate) -> Estimate:
        """The profit with an interval that is nowhere narrower than these margins."""

        def bounds(tail: float) -> tuple[float, float]:
            (low, high), (below, above) = profit.between(tail), self.margins(tail)
            return min(low, profit.value - below), max(high, profit.value + above)

        return Estimate(profit.value, bounds)


def _defaulted(stake: Floats, outcome: Floats, weight: Floats, borrower: Ints | None) -> Estimate:
    """The money at stake in the loans that defaulted, with Wilson's interval."""
    total = weighted_sum(stake, weight)
    rate = weighted_sum(stake * outcome, weight) / total
    # Where good loans were undersampled, a default stands for fewer loans than a good one does.
    good, bad = (weighted_mean(weight, weight * side) for side in (1 - outcome, outcome))
    typical_weight = (1 - rate) * bad + rate * good if 0 < outcome.sum() < len(outcome) else np.fmax(good, bad)
    size = total**2 / (weighted_sum(np.square(stake), weight) * typical_weight)
    if borrower is not None:
        surprise = outcome - outcome.mean() if np.ptp(outcome) else np.ones(len(outcome))
        size /= max(1, ratio(np.square(np.bincount(borrower, surprise)).sum(), np.square(surprise).sum()))
    return wilson(rate, size).scaled(total)
