"""Whether a score's distribution shows by itself that a cut-off took its risky end away."""

import numpy as np

from validator.stats.arrays import Floats
from validator.stats.recalibration import log_odds

_EDGE_SHARE, _EDGE_LOANS = 0.03, 100
"""The least share and number of the loans in a stretch of scores that shows how dense they are."""
_MOST_OVERRIDES = 0.05
"""The greatest share of the loans that may lie beyond an edge."""
_LEVEL_UP_TO_EDGE = 1.35
"""How many times wider than the stretch before it the last one may be. A tail that ends by itself thins faster."""
_LEFT_BEYOND_EDGE = 0.2
"""The most that an equal stretch beyond an edge may hold, as a share of the last one."""
_SKEWED = 0.4
"""The share of the highest PDs under which their median must lie, for PDs not to be spread evenly."""


def is_cut_off(ascending: Floats, *, are_pds: bool) -> bool:
    """Whether these sorted risks end at an edge, and taper at the safe end. Percentiles have an edge at both."""
    risk = log_odds(ascending) if are_pds else ascending
    if not _ends_at_an_edge(risk) or _ends_at_an_edge(-risk[::-1]):
        return False
    # PDs that are spread evenly seem to taper in log-odds.
    median, top = np.quantile(ascending, [0.5, 1 - _MOST_OVERRIDES])
    return not are_pds or bool(median < _SKEWED * top) or not _ends_at_an_edge(-ascending[::-1])


def _ends_at_an_edge(ascending: Floats) -> bool:
    """Whether these sorted values are dense up to a point near their top, and all but stop there."""
    stretch = max(_EDGE_LOANS, int(_EDGE_SHARE * len(ascending)))
    if len(ascending) < 10 * stretch:
        return False
    ends = len(ascending) - 1 - np.arange(int(_MOST_OVERRIDES * len(ascending)))
    edge, inside = ascending[ends], ascending[ends - stretch]
    last, before = edge - inside, inside - ascending[ends - 2 * stretch]
    beyond = np.searchsorted(ascending, edge + last, "right") - 1 - ends
    # A heap of one value is a grade or a cap, and says nothing of who is missing.
    is_spread = (ascending[ends - stretch // 2] < edge) & (ascending[ends - stretch // 2] > inside)
    return bool((is_spread & (last < _LEVEL_UP_TO_EDGE * before) & (beyond < _LEFT_BEYOND_EDGE * stretch)).any())
