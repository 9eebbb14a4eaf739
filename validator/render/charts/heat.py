"""A heat map's cells and the colour scale that explains them."""

from collections import defaultdict
from itertools import pairwise

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_hex

from validator.language import Language
from validator.render.charts.looks import is_dark
from validator.render.charts.scales import MOST_LINES, Scale, fitted, floats, scale_for, widest
from validator.render.charts.sheet import LINE_HEIGHT, Sheet, box
from validator.render.charts.wording import axis_title
from validator.render.style import DIVERGING_SHADES, INK, SHADES
from validator.results import Axis, Chart, Figure, say

_STEPS = 21  # odd, so that a diverging scale has a neutral middle
_MOST_PRINTED = 170
_BAR = 150.0


def without_empty_first_row(chart: Chart) -> Chart:
    """The first row of a lower triangle has no cells. It goes, provided that a column still bears its name."""
    rows = chart.y.categories or []
    is_empty = all(series.style == "cells" and 0 not in series.y for series in chart.series)
    if len(rows) < 2 or not is_empty or rows[0] not in (chart.x.categories or []):
        return chart
    series = [one.model_copy(update={"y": (floats(one.y) - 1).tolist()}) for one in chart.series]
    return chart.model_copy(update={"y": chart.y.model_copy(update={"categories": rows[1:]}), "series": series})


class HeatMap:
    def __init__(self, chart: Chart, language: Language, width: float) -> None:
        self._language = language
        self._axis = chart.shade or Axis()
        self._cells = [
            (x, y, shade)
            for series in chart.series
            if series.style == "cells"
            for x, y, shade in np.column_stack(np.broadcast_arrays(*map(floats, (series.x, series.y, series.shade))))
            if np.isfinite(x + y + shade)
        ]
        shades = floats([shade for _, _, shade in self._cells])
        self._scale = scale = scale_for(self._axis, shades, language, intervals=5)
        if (shades > scale.high).any():
            # A fixed span gives one colour to all that lies beyond it, and must say so.
            scale.ticks = [tick for tick in scale.ticks if tick < scale.high - (scale.high - scale.low) / 6] + [
                scale.high
            ]
            scale.labels = language.ticks(scale.ticks, self._axis.unit)
            scale.labels[-1] = f"≥\N{NO-BREAK SPACE}{scale.labels[-1]}"
        scale.end = width - widest(scale.labels) / 2 - 1
        scale.start = scale.end - min(_BAR, 0.6 * width)
        self._title = fitted(
            language.text(axis_title(self._axis, language) or say("Value")), scale.start - 18, MOST_LINES
        )
        self.height = (len(self._title) + 1) * LINE_HEIGHT + 8
        self._diverges = self._scale.low < 0 < self._scale.high
        self._colours = LinearSegmentedColormap.from_list("", DIVERGING_SHADES if self._diverges else SHADES, _STEPS)

    def draw_cells(self, sheet: Sheet, x: Scale, y: Scale) -> None:
        by_colour = defaultdict(list)
        half_width, half_height = x.step * 0.5 - min(0.4, x.step / 20), y.step * 0.5 - 0.4
        cells = [(float(x(column)), float(y(row)), self._colour(shade)) for column, row, shade in self._cells]
        for left, top, colour in cells:
            by_colour[colour].append(box(left - half_width, top - half_height, left + half_width, top + half_height))
        for colour, boxes in by_colour.items():
            sheet.fill(boxes, colour)
        if len(cells) > _MOST_PRINTED:
            return
        largest = max((abs(shade) for _, _, shade in self._cells), default=0)
        figures = [Figure(value=shade, unit=self._axis.unit) for _, _, shade in self._cells]
        labels = [self._language.figure(figure, largest=largest) for figure in figures]
        if widest(labels) + 2 <= x.step:
            for (left, top, colour), label in zip(cells, labels, strict=True):
                sheet.text(left, top, label, "centre", "white" if is_dark(colour) else INK)

    def draw(self, sheet: Sheet, top: float) -> None:
        """The colour scale."""
        scale, top = self._scale, top + (len(self._title) - 1) * LINE_HEIGHT / 2
        edges = np.linspace(scale.low, scale.high, _STEPS + 1)
        for low, high in pairwise(edges):
            step = box(float(scale(low)), top + 7, min(float(scale(high)) + 0.5, scale.end), top + 13)
            sheet.fill([step], self._colour((low + high) / 2))
        sheet.lines(scale.start - 16, top + 10 - len(self._title) * LINE_HEIGHT / 2, self._title, "right")
        for tick, text in zip(scale.ticks, scale.labels, strict=True):
            sheet.text(float(scale(tick)), top + 20, text, "centre")

    def _colour(self, shade: float) -> str:
        low, high = self._scale.low, self._scale.high
        if self._diverges:
            high = max(-low, high)
            low = -high
        return to_hex(self._colours(float((shade - low) / (high - low))))
