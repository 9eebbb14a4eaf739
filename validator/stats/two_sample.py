"""The two-sample KS distance, for many pairs at once: one by one, the calls would take most of the time."""

import math
from collections.abc import Sequence

import numpy as np

from validator.stats.arrays import Floats, Ints
from validator.stats.distribution import Distribution


def two_sample_ks(spreads: Sequence[Distribution], pairs: Sequence[tuple[int, int]]) -> Floats:
    """For each pair of positions in `spreads`; NaN where either is empty."""
    sizes = np.array([len(one.values) for one in spreads])
    # The gap is widest just before or just after a step of either one, so the shorter one's steps are enough.
    short, long = np.array([sorted(pair, key=sizes.__getitem__) for pair in pairs], np.intp).reshape(-1, 2).T
    # All end to end. A NaN closes each one's values, and so keeps them level with its shares.
    values = np.concatenate([part for one in spreads for part in (one.values, [np.nan])])
    below, origin = np.concatenate([one.below for one in spreads]), np.cumsum(sizes + 1) - sizes - 1
    widest = np.where(sizes[short] > 0, 0.0, np.nan)

    def measure(pair: Ints, steps: Ints) -> tuple[Floats, Floats]:
        """How far the longer one is ahead just before each of these steps, and behind just after."""
        at = values[steps]
        by_pair = np.split(at, np.searchsorted(pair, np.arange(1, len(long))))
        places = [spreads[other].values.searchsorted(some) for other, some in zip(long, by_pair, strict=True)]
        before = origin[long][pair] + np.concatenate(places)
        ahead, behind = below[before] - below[steps], below[steps + 1] - below[before + (values[before] == at)]
        np.maximum.at(widest, pair, np.maximum(ahead, behind))
        return ahead, behind

    if not len(pairs):
        return widest
    stretch, last = 4 + math.isqrt(int(np.median(sizes))) // 10, sizes[short] - 1
    counts = np.where(last < 0, 0, last // stretch + 2)
    pair = np.repeat(np.arange(len(counts)), counts)
    nth = np.arange(len(pair)) - (np.cumsum(counts) - counts)[pair]
    marks = origin[short][pair] + np.minimum(nth * stretch, last[pair])
    ahead, behind = measure(pair, marks)
    # Between two marks the gap can grow by no more than the share between them, which rules out most stretches.
    reach = np.maximum(ahead[1:], behind[:-1]) + np.diff(below[marks])
    promising = np.flatnonzero((reach > widest[pair[1:]]) & (nth[1:] > 0))
    between = np.minimum(marks[promising, np.newaxis] + np.arange(1, stretch), marks[promising + 1, np.newaxis])
    measure(np.repeat(pair[promising], stretch - 1), between.ravel())
    return widest
