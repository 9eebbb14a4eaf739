"""LIME: a small weighted regression that mimics a model around one loan."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from validator.models import Predictor
from validator.models.columns import splice_columns, stack_frames
from validator.models.shapley import representative_rows
from validator.stats.arrays import Flags, Floats, Ints

if TYPE_CHECKING:
    import pandas as pd

_NEIGHBOURS = 400
"""The fewest altered copies of a loan that LIME fits its regression to."""
_TYPICAL_LOANS = 32
"""How many typical loans LIME takes replacement values from; each altered copy is averaged over them."""
_BACKGROUND_ROWS = 1_000
"""The most loans from which LIME's typical ones are chosen."""
_CELLS_AT_ONCE = 30_000_000
"""About how many cells of altered copies are scored in one batch."""
_KERNEL_WIDTH = 0.75
"""The width of the kernel that weighs LIME's altered copies by how much of the loan they keep."""


@dataclass(frozen=True)
class Surrogate:
    """The local linear model that LIME fits around one loan."""

    features: Ints
    """The positions of the features that it keeps, the strongest first."""
    effects: Floats
    """What each feature adds to the model's raw output by having the loan's own value and not a typical one."""
    r_squared: float
    """How well it mimics the model around the loan, as a weighted R²; NaN where the model is flat there."""


def lime(
    predictor: Predictor, loan: pd.DataFrame, background: pd.DataFrame, varied: Ints, features: int, seed: int
) -> Surrogate:
    """Fit a surrogate of up to this many features to the model's output around one loan.

    A neighbour keeps some of the loan's values and takes the rest from typical loans, over which it is averaged.
    Only the features in the positions `varied` are ever replaced.
    """
    from sklearn.linear_model import Ridge

    width, background = len(varied), background.iloc[:_BACKGROUND_ROWS]
    kept = np.random.default_rng(seed).random((max(_NEIGHBOURS, 2 * width), width)) < 0.5
    typical = 1 + representative_rows(predictor.margin(background), _TYPICAL_LOANS)
    pool, keeps = stack_frames(loan, background), np.ones((len(kept), loan.shape[1]), bool)
    keeps[:, varied] = kept

    def mean_margins(batch: Flags) -> Floats:
        neighbours = splice_columns(pool, lambda feature: np.where(batch[:, [feature]], 0, typical).ravel())
        return np.asarray(predictor.margin(neighbours).reshape(len(batch), -1).mean(axis=1))

    batches = np.array_split(keeps, 1 + keeps.size * len(typical) // _CELLS_AT_ONCE)
    margins = np.concatenate([*map(mean_margins, batches)])
    nearness = np.exp(-(~kept).mean(axis=1) / _KERNEL_WIDTH**2)

    switches = kept.astype(np.float64)
    full = Ridge(alpha=1e-3).fit(switches, margins, nearness)
    chosen = np.argsort(-np.abs(full.coef_), kind="stable")[:features]
    small = Ridge(alpha=1e-3).fit(switches[:, chosen], margins, nearness)
    fit = small.score(switches[:, chosen], margins, nearness)
    order = np.argsort(-np.abs(small.coef_), kind="stable")
    return Surrogate(varied[chosen[order]], small.coef_[order], fit if np.ptp(margins) > 1e-12 else np.nan)
