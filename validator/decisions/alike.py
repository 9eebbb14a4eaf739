"""Decisions that differ for too few people to be told apart: the gap between their profits would be those people's."""

from collections.abc import Iterable

import numpy as np

from validator.loans import Loans
from validator.stats.arrays import Floats

_PROBE = slice(None, None, 50)
"""The rows that are compared first. Most decisions differ for enough people among these alone."""


def differ_for_few(loans: Loans, first: Floats, second: Floats) -> bool:
    """Whether two decisions on these loans differ for some of the people with an outcome, but for too few."""
    for rows in (_PROBE, slice(None)):
        differs = (first[rows] != second[rows]) & ~np.isnan(loans.outcome[rows])
        if np.count_nonzero(differs) >= loans.portfolio.people.enough_rows:
            return False
    return loans.where(differs).are_few


def made_alike(loans: Loans, decision: Floats, others: Iterable[Floats]) -> Floats:
    """The decision, made the same as the first of the others from which it differs for too few people."""
    if loans.known.are_few:  # Only a table of too few people in all, where nobody can be hidden.
        return decision
    for other in others:
        if differ_for_few(loans, decision, other):
            is_unknown = np.isnan(loans.outcome)
            return (
                other
                if loans.where(is_unknown & (decision != other)).are_few
                else np.where(is_unknown, decision, other)
            )
    return decision
