"""Whether a series slides downwards towards its end, as default rates do while loans are still young."""

from typing import NamedTuple

import numpy as np

from validator.stats.arrays import Floats, ratio, weighted_mean, weighted_sum
from validator.stats.estimate import Estimate, normal_estimate

_STEP_ADVANTAGE = 2.0
"""How much better a step must fit than a slide, in chi-square, for a fall to count as one sudden change."""
_SAME_DEPTH = 0.5
"""The share of the last fall that an earlier dip must reach, to show that such swings are ordinary."""


class TailOff(NamedTuple):
    """Where a series starts to fall, by how much, and whether it falls in one step."""

    start: int
    """The first point below the earlier level."""
    fall: Estimate
    """How far the last point lies below the earlier level, as a share of that level."""
    sudden: bool
    """Whether one step down explains the series better than a slide."""
    seen_before: bool
    """Whether the series has been about as low for some time before, and rose again."""


class _ShapeFit(NamedTuple):
    """A least-squares fit of a level followed by a fall of one shape. Fits sort by `misfit`, their chi-square."""

    misfit: float
    """The fit's chi-square: its weighted sum of squared residuals."""
    start: int
    """The position of the first point of the fall."""
    level: float
    """The fitted value before the fall."""
    drop: float
    """How far the fitted last point lies below the earlier level."""
    drop_variance: float


def tail_off(values: Floats, variance: Floats) -> TailOff:
    """The best weighted fit of "level, then a straight slide", over every possible start. Needs three points."""
    position, precision = np.arange(len(values)), 1 / variance

    def fit(start: int, shape: Floats) -> _ShapeFit:
        offset = shape - weighted_mean(shape, precision)
        information = weighted_sum(offset**2, precision)
        slope = weighted_sum(offset * values, precision) / information
        misfit = weighted_sum((values - weighted_mean(values, precision) - slope * offset) ** 2, precision)
        return _ShapeFit(misfit, start, weighted_mean(values - slope * shape, precision), -slope, 1 / information)

    starts = range(1, len(values))
    slide = min(fit(start, np.maximum(position - start + 1, 0) / (len(values) - start)) for start in starts)
    step = min(fit(start, (position >= start).astype(np.float64)) for start in starts)
    # Real cohorts scatter more than chance alone would have them.
    dispersion = max(1.0, min(slide.misfit, step.misfit) / (len(values) - 2))
    sudden = slide.misfit - step.misfit > _STEP_ADVANTAGE * dispersion
    best = step if sudden else slide
    error = ratio(np.sqrt(best.drop_variance * dispersion), abs(best.level))
    fall = normal_estimate(ratio(best.drop, best.level), error).clipped(high=1)
    low_stretch = _lowest_stretch(values[: best.start], precision[: best.start], len(values))
    return TailOff(best.start, fall, sudden, low_stretch <= best.level - _SAME_DEPTH * best.drop)


def _lowest_stretch(values: Floats, precision: Floats, points: int) -> float:
    """The lowest level that the values surely kept for a stretch: a sixth of `points` long, and two errors added."""
    window = np.ones(max(points // 6, 1))
    if len(values) <= len(window):
        return np.inf
    information = np.convolve(precision, window, "valid")
    return float((np.convolve(values * precision, window, "valid") / information + 2 / np.sqrt(information)).min())
