"""The columns that the tables of profit share: what a decision approves, and what that earns."""

import numpy as np

from validator.results import Cell, Figure, money, percent, say
from validator.stats.arrays import Floats, ratio, weighted_sum
from validator.study import Study

RETURN_COLUMNS = [say("Bad rate"), say("Volume"), say("Profit"), say("Return on volume")]
"""The headings for what an approval rule yields: bad rate, volume, profit and return on volume."""


def return_cells(study: Study, approved: Floats, profit: Figure) -> list[Cell]:
    """A table's cells for the bad rate, volume, profit and return of the approved loans with a known outcome."""
    known, amount, taken = study.reviewed.known, study.portfolio.amount, approved[study.reviewed.known_positions]
    bad_rate = ratio(weighted_sum(taken * known.outcome, known.weight), weighted_sum(taken, known.weight))
    volume = np.nan if amount is None else weighted_sum(taken * amount[known.rows], known.weight)
    return [percent(bad_rate), money(volume), profit, percent(ratio(profit.value or 0, volume))]
