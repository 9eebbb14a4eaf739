"""One set of resampling weights for every model and metric, so that all differences are paired.

Each borrower, or else each row, gets a Poisson(1) weight in each replicate. Every statistic here is a function of
weighted sums, so a batch of replicates is one matrix product and nothing is sorted or copied again.

More than `LOTS` of them are first dealt at random into that many lots, and each lot is resampled whole. Random lots
are as independent as their members, so the variance is the same on average. The deal moves a standard error by about
1 / sqrt(2 LOTS), or 0.7%, where the luck of 1,000 replicates moves it by 2.2%.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain

import numpy as np
from scipy import sparse
from scipy.special import pdtr

from validator.stats.arrays import Floats, Ints, divide, sum_by
from validator.stats.design import SamplingDesign

LOTS = 10_000
_BATCH_CELLS = 3_000_000
_BATCH_SIZES = (25, 250)
_LOOKUP_CHUNK = 1 << 16
_DENSE_SPEED = 5  # a dense product against a sparse one, cell for cell

Tally = sparse.csc_array | sparse.csr_array | Floats
Runner = Callable[[Callable[[int], list[Floats]], Sequence[int]], Iterable[list[Floats]]]


@dataclass(frozen=True)
class Statistic:
    tallies: Sequence[Tally]
    """Each has one row for each sum, and one column for each of the design's units."""
    reduce: Callable[..., Floats]
    """From each tally's sums to the figures; all have a column for each replicate."""

    def under(self, weights: Floats) -> Floats:
        return self.reduce(*(tally @ weights for tally in self.tallies))

    def estimate(self) -> Floats:
        """The figures on the sample itself."""
        return self.under(np.ones((self.tallies[0].shape[1], 1)))


@dataclass(frozen=True)
class Bootstrap:
    """Results are *draws*: along the last axis, the estimate itself and then its replicates."""

    design: SamplingDesign
    replicates: int
    seed: tuple[int, ...]
    run: Runner = map

    def draws(self, statistics: Sequence[Statistic]) -> list[Floats]:
        return self._draws([Statistic([*map(self._by_lot, one.tallies)], one.reduce) for one in statistics])

    def means(self, columns: Iterable[Floats]) -> Floats:
        """The draws of each column's weighted mean."""
        weight, borrower = self.design.weight, self.design.borrower
        lot = self._lot if borrower is None else self._lot[borrower]
        tally = np.array([sum_by(lot, one, self._lots) for one in chain([weight], (weight * one for one in columns))])
        return self._draws([Statistic([tally], lambda sums: divide(sums[1:], sums[0]))])[0]

    @property
    def _lots(self) -> int:
        return min(len(self._lot), LOTS)

    @cached_property
    def _lot(self) -> Ints:
        """Each unit's lot."""
        units = self.design.units
        if units <= LOTS:
            return np.arange(units)
        # A stream of its own: `seed` alone would give the same bits as the first batch of weights.
        dealer = np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(1,)))
        return dealer.permutation(units) % LOTS

    def _by_lot(self, tally: Tally) -> Tally:
        if isinstance(tally, np.ndarray):
            return np.array([sum_by(self._lot, row, self._lots) for row in tally])
        cells = tally.tocsr()
        by_lot: sparse.csr_array = sparse.csr_array(
            (cells.data, self._lot[cells.indices], cells.indptr), (cells.shape[0], self._lots)
        )
        return by_lot.toarray() if by_lot.nnz > math.prod(by_lot.shape) / _DENSE_SPEED else by_lot

    def _draws(self, statistics: Sequence[Statistic]) -> list[Floats]:
        width = int(np.clip(_BATCH_CELLS // max(len(self._lot), 1), *_BATCH_SIZES))

        def batch(first: int) -> list[Floats]:
            weights = _poisson_weights((*self.seed, first), self._lots, min(width, self.replicates - first))
            return [statistic.under(weights) for statistic in statistics]

        batches = [[one.estimate() for one in statistics], *self.run(batch, range(0, self.replicates, width))]
        return [np.concatenate(parts, axis=-1) for parts in zip(*batches, strict=True)]


@cache
def _poisson_table() -> Floats:
    """Poisson(1)'s quantiles at 65,536 even steps: looking up 16 random bits is 10 times faster than drawing."""
    steps = (np.arange(1 << 16) + 0.5) / (1 << 16)
    return np.searchsorted(pdtr(np.arange(16), 1.0), steps).astype(np.float64)


def _poisson_weights(seed: tuple[int, ...], lots: int, replicates: int) -> Floats:
    generator, table = np.random.PCG64(seed), _poisson_table()
    weights = np.empty(lots * replicates)
    for start in range(0, len(weights), _LOOKUP_CHUNK):
        chunk = weights[start : start + _LOOKUP_CHUNK]
        bits = generator.random_raw(-(-len(chunk) // 4)).view(np.uint16)
        table.take(bits[: len(chunk)], out=chunk, mode="wrap")
    return weights.reshape(lots, replicates)
