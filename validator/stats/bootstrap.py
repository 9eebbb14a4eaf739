"""One set of resampling weights for every model and metric, so that all differences are paired.

Each borrower, or else each row, gets a Poisson(1) weight in each replicate. Every statistic here is a function of
weighted sums, so a batch of replicates is one matrix product and nothing is sorted or copied again.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np
from scipy import sparse
from scipy.special import pdtr

from validator.stats.arrays import Floats, divide
from validator.stats.design import Design

_BATCH_CELLS = 3_000_000
_BATCH_SIZES = (8, 250)
_LOOKUP_CHUNK = 1 << 16

Runner = Callable[[Callable[[int], list[Floats]], Sequence[int]], Iterable[list[Floats]]]


@dataclass(frozen=True)
class Statistic:
    tallies: Sequence[sparse.csc_array | Floats]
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

    design: Design
    replicates: int
    seed: tuple[int, ...]
    run: Runner = map

    def draws(self, statistics: Sequence[Statistic]) -> list[Floats]:
        units = self.design.units
        width = int(np.clip(_BATCH_CELLS // max(units, 1), *_BATCH_SIZES))

        def batch(first: int) -> list[Floats]:
            weights = _poisson_weights((*self.seed, first), units, min(width, self.replicates - first))
            return [statistic.under(weights) for statistic in statistics]

        batches = [[one.estimate() for one in statistics], *self.run(batch, range(0, self.replicates, width))]
        return [np.concatenate(parts, axis=-1) for parts in zip(*batches, strict=True)]

    def means(self, columns: Iterable[Floats]) -> Floats:
        """The draws of each column's weighted mean."""
        weight = self.design.weight
        tally = self.design.totals(chain([weight], (weight * one for one in columns)))
        return self.draws([Statistic([tally], lambda sums: divide(sums[1:], sums[0]))])[0]


@cache
def _poisson_table() -> Floats:
    """Poisson(1)'s quantiles at 65,536 even steps: looking up 16 random bits is 10 times faster than drawing."""
    steps = (np.arange(1 << 16) + 0.5) / (1 << 16)
    return np.searchsorted(pdtr(np.arange(16), 1.0), steps).astype(np.float64)


def _poisson_weights(seed: tuple[int, ...], units: int, replicates: int) -> Floats:
    generator, table = np.random.PCG64(seed), _poisson_table()
    weights = np.empty(units * replicates)
    for start in range(0, len(weights), _LOOKUP_CHUNK):
        chunk = weights[start : start + _LOOKUP_CHUNK]
        bits = generator.random_raw(-(-len(chunk) // 4)).view(np.uint16)
        table.take(bits[: len(chunk)], out=chunk, mode="wrap")
    return weights.reshape(units, replicates)
