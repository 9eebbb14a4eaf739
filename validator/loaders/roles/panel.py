"""A panel, in which an id recurs from date to date."""

from dataclasses import replace

import numpy as np

from validator.portfolio import Portfolio
from validator.results import say
from validator.spec import Data

_PANEL_SHARE = 0.2
"""The share of rows that must bring an id back at a new date, for a panel to be told by that alone."""


def as_panel(portfolio: Portfolio, data: Data) -> Portfolio:
    """The portfolio with each id at each date as a loan, and the id as the borrower, if ids recur by date.

    A few ids that come back with the very same scores are copies under another date, and stay one loan each.
    """
    ids, calendar = portfolio.loan_id, portfolio.calendar
    if ids is None or calendar is None or data.id == data.borrower or ids.max() + 1 == len(ids):
        return portfolio
    order = np.lexsort((calendar.moment, ids))
    same_id, new_date = np.diff(ids[order]) == 0, np.diff(calendar.moment[order]) != 0
    returns = np.flatnonzero(same_id & new_date)
    before, after = order[returns], order[returns + 1]
    unchanged = [(score.risk[before] == score.risk[after]).sum() for score in portfolio.scores.values()]
    if len(returns) < _PANEL_SHARE * len(ids) and 2 * min(unchanged, default=0) >= len(returns):
        return portfolio
    loan_id = np.empty(len(ids), np.intp)
    loan_id[order] = np.r_[0, np.cumsum(~same_id | new_date)]
    if portfolio.borrower is not None:
        return replace(portfolio, loan_id=loan_id)
    note = say(
        "The id {column} recurs from date to date, so it is taken as the borrower: the rows that share it count as "
        "one piece of evidence.",
        column=data.id or "",
    )
    return replace(portfolio, loan_id=loan_id, borrower=ids, notes=(*portfolio.notes, note))
