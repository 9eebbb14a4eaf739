"""Decisions that differ for too few people to be told apart: the gap between their profits would be those people's."""

from collections.abc import Iterable

import numpy as np

from validator.loans import Loans
from validator.stats.arrays import Flags, Floats

_ROUNDING = 1e-9
_PROBE = slice(None, None, 50)
"""The rows that are compared first. Most decisions differ for enough people among these alone."""


def differing(first: Floats, second: Floats | float = 0.0) -> Flags:
    """The loans on which two decisions differ, by more than the rounding of a pro-rata share."""
    return np.abs(first - second) > _ROUNDING


def _few_between(loans: Loans, first: Floats, second: Floats) -> Loans | None:
    """The loans with an outcome on which two decisions differ; None if they are enough people's."""
    for rows in (_PROBE, slice(None)):
        differs = differing(first[rows], second[rows]) & ~np.isnan(loans.outcome[rows])
        if np.count_nonzero(differs) >= loans.portfolio.people.enough_rows:
            return None
    between = loans.where(differs)
    return between if between.are_few or not len(between) else None


def differ_for_few(loans: Loans, first: Floats, second: Floats) -> bool:
    """Whether two decisions on these loans differ for some of the people with an outcome, but for too few."""
    return bool(_few_between(loans, first, second))


def made_alike(loans: Loans, decision: Floats, others: Iterable[Floats]) -> Floats:
    """The decision, made the same as the first of the others that it cannot be told apart from."""
    if loans.known.are_few:  # Only in a table of too few people in all, where nobody can be hidden.
        return decision
    for other in others:
        if (between := _few_between(loans, decision, other)) is None:
            continue
        is_unknown = np.isnan(loans.outcome)
        if loans.where(is_unknown & differing(decision, other)).are_few:  # What is inferred for them is theirs too.
            return other
        return np.where(is_unknown, decision, other) if len(between) else decision
    return decision
