"""A heat map's cells and the colour scale that explains them."""

from collections import defaultdict
from itertools import pairwise

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_hex

from validator.language import Language
from validator.render.charts.canvas import LINE_HEIGHT, Canvas, rectangle
from validator.render.charts.looks import is_dark
from validator.render.charts.scales import Scale, fit_label, floats, scale_for, widest_label
from validator.render.charts.wording import axis_title
from validator.render.style import DIVERGING_SHADES, INK, SHADES
from validator.results import Axis, Chart, Figure, say

_COLOUR_STEPS = 21
"""The number of colours in a heat map's scale: odd, so that a diverging one has a neutral middle."""
_MOST_CELLS_LABELLED = 170
"""A heat map with more cells than this prints no values in them."""
_COLOUR_BAR_WIDTH = 150.0


def without_empty_first_row(chart: Chart) -> Chart:
    """The chart less the empty first row of a lower triangle, if a column still bears that row's name."""
    rows = chart.y.categories or []
    is_empty = all(series.style == "cells" and 0 not in series.y for series in chart.series)
    if len(rows) < 2 or not is_empty or rows[0] not in (chart.x.categories or []):
        return chart
    series = [cells.model_copy(update={"y": (floats(cells.y) - 1).tolist()}) for cells in chart.series]
    return chart.model_copy(update={"y": chart.y.model_copy(update={"categories": rows[1:]}), "series": series})


class HeatMap:
    """A chart of shaded cells. Its colour scale stands where other charts have a legend."""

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
        self._shades = shades = floats([shade for _, _, shade in self._cells])
        self._scale = scale = scale_for(self._axis, shades, language, intervals=5)
        if (shades > scale.high).any():
            # A fixed span gives one colour to all that lies beyond it, and must say so.
            last_clear = scale.high - (scale.high - scale.low) / 6
            scale.ticks = [*(tick for tick in scale.ticks if tick < last_clear), scale.high]
            scale.labels = language.ticks(scale.ticks, self._axis.unit)
            scale.labels[-1] = f"≥\N{NO-BREAK SPACE}{scale.labels[-1]}"
        scale.end = width - widest_label(scale.labels) / 2 - 1
        scale.start = scale.end - min(_COLOUR_BAR_WIDTH, 0.6 * width)
        title = language.text(axis_title(self._axis, language) or say("Value"))
        self._title = fit_label(title, scale.start - 18)
        self.height = (len(self._title) + 1) * LINE_HEIGHT + 8
        self._range, colours = (scale.low, scale.high), SHADES
        if scale.low < 0 < scale.high:  # Zero takes the neutral middle.
            reach = max(-scale.low, scale.high)
            self._range, colours = (-reach, reach), DIVERGING_SHADES
        self._colours = LinearSegmentedColormap.from_list("", colours, _COLOUR_STEPS)

    def draw_cells(self, canvas: Canvas, x: Scale, y: Scale) -> None:
        """Shade the cells, and print their values if those fit."""
        by_colour = defaultdict(list)
        half_x, half_y = x.step * 0.5 - min(0.4, x.step / 20), y.step * 0.5 - 0.4
        cells = [(float(x(column)), float(y(row)), self._colour(shade)) for column, row, shade in self._cells]
        for left, top, colour in cells:
            by_colour[colour].append(rectangle(left - half_x, top - half_y, left + half_x, top + half_y))
        for colour, boxes in by_colour.items():
            canvas.fill(boxes, colour)
        if len(cells) > _MOST_CELLS_LABELLED:
            return
        largest = np.abs(self._shades).max(initial=0)
        figures = (Figure(value=shade, unit=self._axis.unit) for shade in self._shades)
        labels = [self._language.figure(figure, largest=largest) for figure in figures]
        if widest_label(labels) + 2 <= x.step:
            for (left, top, colour), label in zip(cells, labels, strict=True):
                canvas.text(left, top, label, "centre", "white" if is_dark(colour) else INK)

    def draw(self, canvas: Canvas, top: float) -> None:
        """Draw the colour scale, from the height `top` down."""
        scale, top = self._scale, top + (len(self._title) - 1) * LINE_HEIGHT / 2
        edges = np.linspace(scale.low, scale.high, _COLOUR_STEPS + 1)
        for low, high in pairwise(edges):
            step = rectangle(float(scale(low)), top + 7, min(float(scale(high)) + 0.5, scale.end), top + 13)
            canvas.fill([step], self._colour((low + high) / 2))
        canvas.lines(scale.start - 16, top + 10 - len(self._title) * LINE_HEIGHT / 2, self._title, "right")
        for place, text in zip(scale(scale.ticks), scale.labels, strict=True):
            canvas.text(place, top + 20, text, "centre")

    def _colour(self, shade: float) -> str:
        """The colour of a cell with this value."""
        low, high = self._range
        return to_hex(self._colours(float((shade - low) / (high - low))))
