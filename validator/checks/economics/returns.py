"""The columns that the tables of profit share: what a decision approves, and what that earns."""

import numpy as np

from validator.decisions.alike import differ_for_few
from validator.decisions.book import amounts_lent
from validator.decisions.inference import filled_outcome
from validator.decisions.rules import RULE_TITLES
from validator.decisions.strategy import eligible
from validator.results import Cell, Figure, Message, money, percent, say
from validator.stats.arrays import Floats, ratio, weighted_mean, weighted_sum
from validator.study import Study

RETURN_COLUMNS = [say("Bad rate"), say("Volume"), say("Profit"), say("Return on volume")]
"""The headings for what an approval rule yields: bad rate, volume, profit and return on volume."""


def rule_title(study: Study, model: str, rule: str) -> Message:
    """What a table calls one of the rules that are tried on a model."""
    if rule == "approve_all" and not eligible(study, model).all():
        return say("All but hard declines")
    return RULE_TITLES[rule]


def return_cells(study: Study, model: str, approved: Floats, profit: Figure, *, inferred: bool = False) -> list[Cell]:
    """A table's cells for the bad rate, volume, profit and return of the approved loans with a known outcome.

    With `inferred`, the profit takes in any declined applicants, and so do the other cells.
    """
    loans, amount = study.reviewed, amounts_lent(study, model)
    if differ_for_few(loans, approved, np.ones(len(loans))):  # Taken from the sample's, these would be the few's.
        return [None, None, profit, None]
    outcome = filled_outcome(study) if inferred else loans.outcome
    weight = approved * loans.weight * ~np.isnan(outcome)
    volume = np.nan if amount is None else weighted_sum(amount, weight)
    return [
        percent(weighted_mean(np.nan_to_num(outcome), weight)),
        money(volume),
        profit,
        percent(ratio(profit.value or 0, volume)),
    ]
