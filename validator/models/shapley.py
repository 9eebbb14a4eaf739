"""Shapley values by sampling, for a model that can only be called."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from validator.models.columns import splice_columns, stack_frames
from validator.stats.arrays import Floats, Ints

if TYPE_CHECKING:
    import pandas as pd

_TYPICAL_LOANS = 24
"""How many background loans each row is compared with."""
EVALUATIONS_PER_FEATURE = 2 * _TYPICAL_LOANS
"""About how many predictions it takes to sample one feature's Shapley value for one row."""
_CELLS_AT_ONCE = 2_000_000
"""About how many cells of made-up loans are scored in one batch."""


def representative_rows(values: Floats, rows: int) -> Ints:
    """The places of a few values that stand for all: the middle one of each equal part, in order of value."""
    return np.argsort(values, kind="stable")[((np.arange(rows) + 0.5) / rows * len(values)).astype(np.intp)]


def sampled_shapley(
    margin: Callable[[pd.DataFrame], Floats], frame: pd.DataFrame, background: pd.DataFrame, seed: int
) -> tuple[float, Floats]:
    """The base and each row's sampled Shapley values, which add up to its margin however few orders are tried.

    A few typical loans are each turned into the row one feature at a time, in a random order and in its reverse.
    """
    width, margins = frame.shape[1], margin(background)
    typical = representative_rows(margins, _TYPICAL_LOANS)
    pool, starts = stack_frames(background, frame), np.tile(typical, 2)
    forward = np.random.default_rng(seed).permuted(np.tile(np.arange(width), (_TYPICAL_LOANS, 1)), axis=1)
    switch_step = np.vstack([forward, width - 1 - forward])
    """[walk, feature]: the step at which the feature takes the row's own value."""

    def values_of(rows: Ints) -> Floats:
        def source(feature: int) -> Ints:
            switched = switch_step[:, feature, np.newaxis] < np.arange(width + 1)
            return np.where(switched, rows[:, np.newaxis, np.newaxis], starts[:, np.newaxis]).ravel()

        steps = np.diff(margin(splice_columns(pool, source)).reshape(len(rows), len(switch_step), width + 1))
        return np.asarray(np.take_along_axis(steps, switch_step[np.newaxis], axis=2).mean(axis=1))

    batches = min(len(frame), 1 + len(frame) * switch_step.size * width // _CELLS_AT_ONCE)
    values = [values_of(rows) for rows in np.array_split(len(background) + np.arange(len(frame)), batches)]
    return float(margins[typical].mean()), np.vstack(values)
