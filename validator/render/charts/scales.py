"""An axis's range and labels, and the way from a value to a place on the canvas."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from validator.language import Language
from validator.render import fonts
from validator.render.style import CHART_SIZE
from validator.results import Axis, Unit

Floats = NDArray[np.float64]
Numbers = ArrayLike | Sequence[float | None]
MOST_LABEL_LINES = 3
"""The lines that a label may take before it is shortened."""
_LABEL_GAP = 5.0
"""The least gap between neighbouring labels of an axis, in points."""
_AXIS_MARGIN_SHARE = 0.04
"""The room left beyond the data at each end of an axis, as a share of the data's range."""


@dataclass
class Scale:
    """An axis's range, ticks and labels. Called with values, it gives their places on the canvas."""

    low: float
    """The value at the axis's lower end."""
    high: float
    """The value at the axis's upper end."""
    ticks: list[float]
    labels: list[str]
    categorical: bool = False
    start: float = 0.0
    """Where `low` lies on the canvas, in points."""
    end: float = 1.0
    """Where `high` lies on the canvas, in points."""

    def __call__(self, values: Numbers) -> Floats:
        return self.start + (floats(values) - self.low) * (self.end - self.start) / (self.high - self.low)

    @property
    def step(self) -> float:
        """The length on the canvas of one unit of the axis, such as a category."""
        return abs(self.end - self.start) / (self.high - self.low)


def floats(values: Numbers) -> Floats:
    """The values as an array, with NaN for None."""
    return np.asarray(values, dtype=float)


def scale_for(axis: Axis, values: Numbers, language: Language, *, intervals: int, from_zero: bool = False) -> Scale:
    """The scale that holds the values, with round ticks that make at most so many intervals."""
    if axis.categories is not None:
        names = [language.text(name) for name in axis.categories]
        return Scale(-0.5, max(len(names), 1) - 0.5, list(range(len(names))), names, categorical=True)
    low, high = _axis_range(axis, floats(values), from_zero)
    locator = MaxNLocator(intervals, steps=[1, 2, 5, 10], integer=axis.unit is Unit.COUNT)
    slack = (high - low) * 1e-9
    ticks = [float(tick) for tick in locator.tick_values(low, high) if low - slack <= tick <= high + slack]
    ticks = ticks if len(ticks) > 1 else [low, high]
    return Scale(low, high, ticks, language.ticks(ticks, axis.unit))


def _axis_range(axis: Axis, values: Floats, from_zero: bool) -> tuple[float, float]:
    """The ends of a numeric axis: those that the chart fixes, or else the data's with a margin."""
    fixed = [end for end in axis.span if end is not None]
    known = [*values[np.isfinite(values)].tolist(), *fixed, *([0.0] if from_zero else [])] or [0.0, 1.0]
    least, most = min(known), max(known)
    margin = (most - least) * _AXIS_MARGIN_SHARE or abs(most) * 0.1 or 1.0
    # The margin does not carry an axis below zero, nor a rate above 100%, unless the data goes there.
    low = max(least - margin, 0) if least >= 0 else least - margin
    high = min(most + margin, 1) if axis.unit is Unit.PERCENT and most <= 1 else most + margin
    low, high = (free if end is None else end for end, free in zip(axis.span, (low, high), strict=True))
    return (low, high) if high > low else (low, low + margin)


def fit_label(label: str, room: float, most_lines: int = MOST_LABEL_LINES) -> list[str]:
    """Wrap a label to `room`, and shorten what does not fit in `most_lines`."""
    lines = fonts.wrap(label, room, CHART_SIZE)
    if len(lines) > most_lines:
        lines[most_lines - 1 :] = [" ".join(lines[most_lines - 1 :])]
    return [fonts.shorten(line, room, CHART_SIZE) for line in lines]


def widest_label(labels: Sequence[str]) -> float:
    """The width of the widest label, in points."""
    return max((fonts.width(label, CHART_SIZE) for label in labels), default=0.0)


def wrapped_labels(labels: Sequence[str], step: float) -> list[list[str]] | None:
    """Every label wrapped to its own slot, if that can be done without cutting any."""
    wrapped = [fonts.wrap(label, step - _LABEL_GAP / 2, CHART_SIZE) for label in labels]
    fits = all(len(lines) <= MOST_LABEL_LINES and widest_label(lines) <= step - _LABEL_GAP / 2 for lines in wrapped)
    return wrapped if fits else None


def without_crowded_ticks(scale: Scale) -> Scale:
    """The scale less the ticks whose labels would touch. A tick at zero stays."""
    every = math.ceil((widest_label(scale.labels) + _LABEL_GAP) / np.ptp(scale(scale.ticks[:2])))
    kept = slice(scale.ticks.index(0) % every if 0 in scale.ticks else 0, None, every)
    return replace(scale, ticks=scale.ticks[kept], labels=scale.labels[kept])


def thinned_labels(labels: Sequence[str], step: float) -> list[list[str]]:
    """Every so many labels, as lines, so that none touch. The others are empty."""
    every = math.ceil((widest_label(labels) + 2 * _LABEL_GAP) / step)
    return [[] if position % every else [label] for position, label in enumerate(labels)]
