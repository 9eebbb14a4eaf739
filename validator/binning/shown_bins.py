"""Bins as a dossier shows them: one that too few people fall in is counted with another."""

from collections.abc import Sequence

from validator.binning.bins import Bins, CategoryGroups
from validator.loans import Loans
from validator.people import Grouping, People
from validator.portfolio import Column
from validator.stats.arrays import Floats, Ints, sum_by
from validator.stats.divergence import Histogram


def pooled_bins(bins: Bins, people: People, groupings: Sequence[Grouping]) -> Ints:
    """For each bin, the one that it is counted with, given some sets of rows and each row's bin.

    An interval joins its neighbour. Small categories join the rare ones, and those the largest bin if they must.
    """
    spare = len(bins) - 2 if isinstance(bins, CategoryGroups) else None
    return people.pooled(groupings, len(bins), ordered=bins.regular if bins.are_intervals else 0, spare=spare)


def shown_shares(bins: Bins, column: Column, loans: Loans, counts: Histogram) -> Floats:
    """The loans' share in each bin, once the small bins are counted with others."""
    host = pooled_bins(bins, loans.portfolio.people, [(loans.rows, bins.assign(column.take(loans.rows)))])
    return sum_by(host, counts.shares, len(bins))
