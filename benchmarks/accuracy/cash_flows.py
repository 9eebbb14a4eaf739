"""What loans truly earn, by following each one month by month. Nothing here comes from the validator."""

from collections.abc import Sequence
from typing import Any

import numpy as np


def expected_cash_flows(
    amount: Any,
    term: Any,
    rate: Any,
    pd: Any,
    economics: dict[str, Any],
    horizon: int = 12,
    hazard_by_year: Sequence[float] = (1,),
) -> np.ndarray:
    """Each loan's expected profit, given its true chance of default within the horizon.

    `hazard_by_year` is the hazard in each year on book, relative to the first. The last holds from then on.
    """
    instalment = amount * rate / 12 / (1 - (1 + rate / 12) ** -term)
    balance, running, profit = amount * 1.0, np.ones(len(pd)), np.zeros(len(pd))
    for month in range(int(np.max(term))):
        times = hazard_by_year[min(month // 12, len(hazard_by_year) - 1)]
        defaulting = running * (1 - (1 - pd) ** (times / np.minimum(term, horizon))) * (month < term)
        running = (running - defaulting) * (month < term)
        interest = balance * rate / 12
        profit += (
            running * (interest - balance * economics["funding_rate"] / 12) - defaulting * balance * economics["lgd"]
        )
        balance = balance + interest - instalment
    return profit


def default_curve(pd: np.ndarray, hazard_by_year: Sequence[float]) -> dict[int, float]:
    """The cumulative default rate of these loans after each year on book, as older vintages would show it."""
    return {
        12 * year: float(np.mean(1 - (1 - pd) ** hazard)) for year, hazard in enumerate(np.cumsum(hazard_by_year), 1)
    }
