"""The columns that the tables of profit share: what a decision approves, and what that earns."""

import numpy as np

from validator.decisions.alike import differ_for_few
from validator.decisions.inference import reject_inference
from validator.results import Cell, Figure, money, percent, say
from validator.stats.arrays import Floats, ratio, weighted_sum
from validator.study import Study

RETURN_COLUMNS = [say("Bad rate"), say("Volume"), say("Profit"), say("Return on volume")]
"""The headings for what an approval rule yields: bad rate, volume, profit and return on volume."""


def return_cells(study: Study, approved: Floats, profit: Figure, *, inferred: bool = False) -> list[Cell]:
    """A table's cells for the bad rate, volume, profit and return of the approved loans with a known outcome.

    With `inferred`, the profit takes in any declined applicants, and so do the other cells.
    """
    loans, amount, outcome = study.reviewed, study.portfolio.amount, study.reviewed.outcome
    if differ_for_few(loans, approved, np.ones(len(loans))):  # Taken from the sample's, these would be the few's.
        return [None, None, profit, None]
    if inferred and (inference := reject_inference(study)):
        outcome = outcome.copy()
        outcome[inference.positions] = inference.pd
    else:
        approved, loans = approved[loans.known_positions], loans.known
        outcome = loans.outcome
    bad_rate = ratio(weighted_sum(approved * outcome, loans.weight), weighted_sum(approved, loans.weight))
    volume = np.nan if amount is None else weighted_sum(approved * amount[loans.rows], loans.weight)
    return [percent(bad_rate), money(volume), profit, percent(ratio(profit.value or 0, volume))]
