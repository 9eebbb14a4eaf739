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
from validator.stats.draws import Draws

LOTS = 10_000
"""The most groups of borrowers that are resampled separately."""
_BATCH_CELLS = 3_000_000
"""Borrowers times replicates in one batch, as aimed for. It sets how many replicates are drawn at once."""
_BATCH_SIZES = (25, 250)
"""The fewest and the most replicates in one batch."""
_LOOKUP_CHUNK = 1 << 16
"""How many Poisson weights are generated at a time."""
_DENSE_SPEEDUP = 5
"""How many times faster a dense matrix product is than a sparse one, cell for cell."""

Tally = sparse.csc_array | sparse.csr_array | Floats
"""A matrix that turns resampling weights into weighted sums."""
Runner = Callable[[Callable[[int], list[Floats]], Sequence[int]], Iterable[list[Floats]]]
"""A function like `map` that runs the batches of replicates, perhaps in parallel."""


@dataclass(frozen=True)
class Statistic:
    """Figures that are a function of weighted sums, and so can be resampled by matrix products."""

    tallies: Sequence[Tally]
    """The matrices that turn resampling weights into sums: a row for each sum, a column for each unit."""
    reduce: Callable[..., Floats]
    """The function from each tally's sums to the figures; all have a column for each replicate."""

    def under(self, weights: Floats) -> Floats:
        """The figures under each column of resampling weights."""
        return self.reduce(*(tally @ weights for tally in self.tallies))

    def estimate(self) -> list[float]:
        """The figures on the sample itself."""
        return [*map(float, self.under(np.ones((self.tallies[0].shape[1], 1)))[:, 0])]


@dataclass(frozen=True)
class Bootstrap:
    """The Poisson bootstrap of one sample. The same seed gives the same resamples to every statistic."""

    design: SamplingDesign
    replicates: int
    """The number of resamples."""
    seed: tuple[int, ...]
    run: Runner = map
    """The function, like `map`, that runs the batches of replicates."""

    def draws(self, statistics: Sequence[Statistic]) -> list[list[Draws]]:
        """For each statistic, the draws of each of its figures."""
        return self._draws([Statistic([*map(self._by_lot, stat.tallies)], stat.reduce) for stat in statistics])

    def means(self, columns: Iterable[Floats]) -> list[Draws]:
        """The draws of each column's weighted mean."""
        weight, borrower = self.design.weight, self.design.borrower
        lot = self._lot if borrower is None else self._lot[borrower]
        weighted = chain([weight], (weight * column for column in columns))
        tally = np.array([sum_by(lot, column, self._lots) for column in weighted])
        return self._draws([Statistic([tally], lambda sums: divide(sums[1:], sums[0]))])[0]

    @property
    def _lots(self) -> int:
        """The number of lots: groups of borrowers that are each resampled whole."""
        return min(len(self._lot), LOTS)

    @cached_property
    def _lot(self) -> Ints:
        """The lot, a group that is resampled whole, that each borrower or else each row is dealt into."""
        units = self.design.units
        if units <= LOTS:
            return np.arange(units)
        # A stream of its own: `seed` alone would give the same bits as the first batch of weights.
        dealer = np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(1,)))
        return dealer.permutation(units) % LOTS

    def _by_lot(self, tally: Tally) -> Tally:
        """A matrix of sums with a column for each resampled group of borrowers, in place of each borrower."""
        if isinstance(tally, np.ndarray):
            return np.array([sum_by(self._lot, row, self._lots) for row in tally])
        cells = tally.tocsr()
        by_lot: sparse.csr_array = sparse.csr_array(
            (cells.data, self._lot[cells.indices], cells.indptr), (cells.shape[0], self._lots)
        )
        return by_lot.toarray() if by_lot.nnz > math.prod(by_lot.shape) / _DENSE_SPEEDUP else by_lot

    def _draws(self, statistics: Sequence[Statistic]) -> list[list[Draws]]:
        """Compute each statistic on the sample and on every resample, a batch of replicates at a time."""
        width = int(np.clip(_BATCH_CELLS // max(len(self._lot), 1), *_BATCH_SIZES))

        def batch(first: int) -> list[Floats]:
            weights = _poisson_weights((*self.seed, first), self._lots, min(width, self.replicates - first))
            return [statistic.under(weights) for statistic in statistics]

        batches = self.run(batch, range(0, self.replicates, width))
        return [
            list(map(Draws, statistic.estimate(), np.hstack(parts)))
            for statistic, *parts in zip(statistics, *batches, strict=True)
        ]


@cache
def _poisson_table() -> Floats:
    """Poisson(1)'s quantiles at 65,536 even steps: looking up 16 random bits is 10 times faster than drawing."""
    steps = (np.arange(1 << 16) + 0.5) / (1 << 16)
    return np.searchsorted(pdtr(np.arange(16), 1.0), steps).astype(np.float64)


def _poisson_weights(seed: tuple[int, ...], lots: int, replicates: int) -> Floats:
    """Poisson(1) weights, with a row for each lot and a column for each replicate."""
    generator, table = np.random.PCG64(seed), _poisson_table()
    weights = np.empty(lots * replicates)
    for start in range(0, len(weights), _LOOKUP_CHUNK):
        chunk = weights[start : start + _LOOKUP_CHUNK]
        bits = generator.random_raw(-(-len(chunk) // 4)).view(np.uint16)
        table.take(bits[: len(chunk)], out=chunk, mode="wrap")
    return weights.reshape(lots, replicates)
