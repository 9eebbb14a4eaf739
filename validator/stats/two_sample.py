"""The two-sample KS distance, for many pairs at once: one by one, the calls would take most of the time."""

import math
from collections.abc import Sequence

import numpy as np

from validator.stats.arrays import Floats, Ints
from validator.stats.distribution import Distribution


def two_sample_ks(samples: Sequence[Distribution], pairs: Sequence[tuple[int, int]]) -> Floats:
    """The KS distance for each pair of positions in `samples`; NaN where either is empty."""
    sizes = np.array([len(sample.values) for sample in samples])
    # The gap is widest just before or just after a step of either one, so the shorter one's steps are enough.
    short, long = np.array([sorted(pair, key=sizes.__getitem__) for pair in pairs], np.intp).reshape(-1, 2).T
    # All end to end. A NaN closes each one's values, and so keeps them level with its shares.
    values = np.concatenate([part for sample in samples for part in (sample.values, [np.nan])])
    below, origin = np.concatenate([sample.below for sample in samples]), np.cumsum(sizes + 1) - sizes - 1
    widest = np.where(sizes[short] > 0, 0.0, np.nan)

    def gaps(pair: Ints, steps: Ints) -> tuple[Floats, Floats]:
        """How far the longer one is ahead just before each of these steps, and behind just after."""
        stepped_at = values[steps]
        by_pair = np.split(stepped_at, np.searchsorted(pair, np.arange(1, len(long))))
        places = [samples[other].values.searchsorted(some) for other, some in zip(long, by_pair, strict=True)]
        before = origin[long][pair] + np.concatenate(places)
        ahead, behind = below[before] - below[steps], below[steps + 1] - below[before + (values[before] == stepped_at)]
        np.maximum.at(widest, pair, np.maximum(ahead, behind))
        return ahead, behind

    if not len(pairs):
        return widest
    stretch, last = 4 + math.isqrt(int(np.median(sizes))) // 10, sizes[short] - 1
    counts = np.where(last < 0, 0, last // stretch + 2)
    pair = np.repeat(np.arange(len(counts)), counts)
    nth = np.arange(len(pair)) - (np.cumsum(counts) - counts)[pair]
    marks = origin[short][pair] + np.minimum(nth * stretch, last[pair])
    ahead, behind = gaps(pair, marks)
    # Between two marks the gap can grow by no more than the share between them, which rules out most stretches.
    reach = np.maximum(ahead[1:], behind[:-1]) + np.diff(below[marks])
    promising = np.flatnonzero((reach > widest[pair[1:]]) & (nth[1:] > 0))
    between = np.minimum(marks[promising, np.newaxis] + np.arange(1, stretch), marks[promising + 1, np.newaxis])
    gaps(np.repeat(pair[promising], stretch - 1), between.ravel())
    return widest
