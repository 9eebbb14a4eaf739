"""How loans spread over grades and move between them, by the ECB's reporting instructions of 2019."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, ndtr

from validator.stats.arrays import Flags, Floats, Ints, divide, ratio, sum_by
from validator.stats.design import SamplingDesign
from validator.stats.distribution import Distribution
from validator.stats.estimate import Estimate, normal_estimate

_NOISE_TAIL = 0.001
"""The probability with which chance alone takes a Herfindahl index above its noise level."""
_NOTCHES_OF_A_CYCLE = 2
"""The most notches by which the economy is taken to move all the borrowers together."""
_CLEAR_PULL = 1.25
"""How many times more often than its neighbour, for its size, a far grade must be reached for the move to be a jump."""


def coefficient_of_variation(shares: Floats) -> float:
    """The coefficient of variation of the grades' shares."""
    return math.sqrt(len(shares) * np.square(shares - 1 / len(shares)).sum())


def herfindahl(grade: Ints, grades: int, design: SamplingDesign, size: Floats | float = 1.0) -> Estimate:
    """The ECB's Herfindahl index: 0 for an even spread, 1 for a single grade. `size` weighs the loans further."""
    mass = divide(design.weight * size, (design.weight * size).sum())
    shares = sum_by(grade, mass, grades)
    squares = float(np.square(shares).sum())
    error = math.sqrt(design.variance(2 * mass * (shares[grade] - squares)))
    if not (squares > 0 and grades > 1):
        return Estimate(math.nan)
    return normal_estimate(1 + math.log(squares) / math.log(grades), error / squares / math.log(grades)).clipped(0, 1)


def effective_units(design: SamplingDesign, size: Floats | float = 1.0) -> float:
    """How many equal borrowers would spread over grades as evenly as these, each counted by its loans' `size`."""
    mass = design.by_unit(design.weight * size)
    return float(divide(mass.sum() ** 2, np.square(mass).sum()))


def herfindahl_noise(grades: int, units: float) -> float:
    """The Herfindahl index that so many borrowers, spread evenly at random, exceed one time in a thousand."""
    return ratio(math.log1p(ratio(float(chdtri(max(grades - 1, 1), _NOISE_TAIL)), units)), math.log(grades))


def concentration_p(current: float, initial: float, grades: int) -> float:
    """One-sided p-value that the grades' coefficient of variation has risen from its initial value."""
    return float(ndtr(-divide(math.sqrt(grades - 1) * (current - initial), current * math.sqrt(0.5 + current**2))))


@dataclass(frozen=True)
class Migration:
    """A migration matrix: a row for each earlier grade and a column for each later one, safest first."""

    weight: Floats
    """The weighted number of moves from each earlier grade to each later one."""
    rise: Floats
    """Each cell's share of its row, less that of its neighbour nearer the diagonal. NaN on the diagonal."""
    rise_error: Floats
    """The standard error of each cell's `rise` over its neighbour nearer the diagonal."""

    @classmethod
    def of(cls, before: Ints, after: Ints, grades: int, design: SamplingDesign) -> "Migration":
        """The matrix of the moves from each row's grade `before` to its grade `after`."""
        cell, every = before * grades + after, np.arange(grades)
        weight = sum_by(cell, design.weight, grades**2).reshape(grades, grades)
        tally = design.tally(design.weight, cell, grades**2).tocsr()
        rise, error = np.full((2, grades, grades), np.nan)
        for row in map(int, np.flatnonzero(weight.sum(axis=1))):
            whole, by_unit = weight[row].sum(), tally[row * grades : (row + 1) * grades]
            contrast = np.eye(grades) - np.eye(grades)[every + np.sign(row - every)]
            rise[row] = contrast @ weight[row] / whole
            influence = (contrast - rise[row, :, np.newaxis]) / whole
            error[row] = np.sqrt(((influence @ (by_unit @ by_unit.T).toarray()) * influence).sum(axis=1).clip(0))
        np.fill_diagonal(rise, np.nan)
        return cls(weight, rise, error)

    @property
    def shares(self) -> Floats:
        """Each cell's share of its row."""
        return divide(self.weight, self.weight.sum(axis=1, keepdims=True))

    @property
    def z(self) -> Floats:
        """The ECB's z statistic for each cell: negative where it holds more than its neighbour nearer the diagonal."""
        return divide(-self.rise, self.rise_error)

    def second_peaks(self) -> Flags:
        """The cells whose excess over their neighbour would be a jump.

        They lie two occupied grades or more from the diagonal, and from where the common move leads. And they outdo
        the neighbour even for the size of their grade, since a wide grade rightly takes more.
        """
        size = self.weight.sum(axis=0) + self.weight.sum(axis=1)
        used = np.flatnonzero(size)
        moves, place = self.weight[np.ix_(used, used)], np.arange(len(used))
        notches = place - place[:, np.newaxis]
        common = Distribution.of(notches.ravel().astype(np.float64), moves.ravel()).quantile(0.5)
        common = np.clip(common, -_NOTCHES_OF_A_CYCLE, _NOTCHES_OF_A_CYCLE)
        pull = moves / size[used]
        neighbour = np.take_along_axis(pull, place - np.sign(notches), axis=1)
        is_far = (notches >= max(common, 0) + 2) | (notches <= min(common, 0) - 2)
        peaks = np.zeros(self.weight.shape, bool)
        peaks[np.ix_(used, used)] = is_far & (pull > _CLEAR_PULL * neighbour)
        return peaks

    def bandwidths(self) -> tuple[float, float]:
        """The matrix weighted bandwidth (MWB) of downgrades and of upgrades."""
        column = np.arange(len(self.weight))
        row = column[:, np.newaxis]
        steps, farthest = np.abs(column - row) * self.weight, np.maximum(row, len(row) - 1 - row) * self.weight
        upper, lower = (ratio(steps[side].sum(), farthest[side].sum()) for side in (column > row, column < row))
        return upper, lower


def rows_a_lag_apart(borrower: Ints, time: Ints, grade: Ints, lag: int) -> tuple[Ints, Ints]:
    """The earlier and the later of each borrower's rows that lie `lag` apart. Of rows at one time, the worst stands."""
    elapsed = time.astype(np.int64) - time.min()
    if lag > elapsed.max():
        return np.empty(0, np.intp), np.empty(0, np.intp)
    key = borrower.astype(np.int64) * (2 * elapsed.max() + 1) + elapsed
    worst_first = np.lexsort((-grade, key))
    keys, first = np.unique(key[worst_first], return_index=True)
    _, earlier, later = np.intersect1d(keys + lag, keys, assume_unique=True, return_indices=True)
    return worst_first[first[earlier]], worst_first[first[later]]
