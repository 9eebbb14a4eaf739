"""Sampling weights and repeated borrowers, and the variances that allow for them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from validator.stats.arrays import Floats, Ints, sum_by

_FEWEST_EFFECTIVE_ROWS = 20
"""The size, by Kish's formula, under which a few heavy rows are all that a weighted sample shows."""


@dataclass(frozen=True)
class SamplingDesign:
    """A sample's weights and repeated borrowers. Its independent *units* are borrowers, or else rows."""

    weight: Floats
    """Each row's sampling weight, rescaled to mean 1."""
    weighted: bool
    """Whether the rows' weights differ."""
    borrower: Ints | None
    """Each row's borrower, coded from 0 with no gaps; None where no borrower has two rows."""

    @classmethod
    def of(cls, rows: int, weight: Floats | None = None, borrower: Ints | None = None) -> "SamplingDesign":
        """The design of so many rows, from their raw weights and borrower codes, if they have any."""
        if borrower is not None:
            present = np.bincount(borrower) > 0
            borrower = (np.cumsum(present) - 1)[borrower] if present.sum() < rows else None
        if weight is None or rows == 0 or weight.min() == weight.max():
            return cls(np.ones(rows), False, borrower)
        return cls(weight / weight.mean(), True, borrower)

    @property
    def simple(self) -> bool:
        """Whether it is a simple random sample, to which the textbook formulas apply."""
        return not self.weighted and self.borrower is None

    @cached_property
    def is_dominated(self) -> bool:
        """Whether a few rows carry nearly all the weight, so that no interval can be trusted."""
        rows = len(self.weight)
        return self.weighted and rows**2 / np.square(self.weight).sum() < min(_FEWEST_EFFECTIVE_ROWS, rows / 10)

    @cached_property
    def units(self) -> int:
        """How many independent draws the rows amount to: borrowers, or else rows."""
        return len(self.weight) if self.borrower is None else int(self.borrower.max()) + 1

    def folds(self, count: int, seed: int) -> Ints:
        """Each row's fold, at random. A borrower's rows share one."""
        fold = np.random.default_rng([seed, count]).permutation(self.units) % count
        return fold if self.borrower is None else fold[self.borrower]

    def by_unit(self, values: Floats) -> Floats:
        """The sum of the values for each unit."""
        return values if self.borrower is None else sum_by(self.borrower, values, self.units)

    def tally(self, values: Floats, group: Ints, groups: int) -> sparse.csc_array:
        """The sum of `values` for each group (a row) and unit (a column)."""
        if self.borrower is None:
            return sparse.csc_array((values, group, np.arange(len(values) + 1)), shape=(groups, len(values)))
        return sparse.csc_array((values, (group, self.borrower)), shape=(groups, self.units))

    def variance(self, influence: Floats) -> float:
        """The linearised variance of a statistic to which each row adds `influence`."""
        return float(np.square(self.by_unit(influence)).sum())

    def variances(self, influence: Floats, group: Ints, groups: int) -> Floats:
        """The linearised variance of a statistic in each group."""
        if self.borrower is None:
            return sum_by(group, np.square(influence), groups)
        sums = self.tally(influence, group, groups)
        return sum_by(sums.indices, np.square(sums.data), groups)
