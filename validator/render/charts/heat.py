"""A heat map's cells and the colour scale that explains them."""

from collections import defaultdict
from itertools import pairwise

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_hex, to_rgb

from validator.language import Language
from validator.render import fonts
from validator.render.charts.scales import Scale, floats, scale_for, widest
from validator.render.charts.sheet import LINE_HEIGHT, Sheet, box
from validator.render.style import CHART_SIZE, DIVERGING_SHADES, INK, SHADES
from validator.results import Axis, Chart, Figure

_STEPS = 21  # odd, so that a diverging scale has a neutral middle
_MOST_PRINTED = 170
_BAR = 150.0


class HeatMap:
    height = 2 * LINE_HEIGHT + 8

    def __init__(self, chart: Chart, language: Language) -> None:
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
        self._scale = scale_for(self._axis, shades, language, intervals=4)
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
                sheet.text(left, top, label, "centre", "white" if sum(to_rgb(colour)) < 1.55 else INK)

    def draw(self, sheet: Sheet, top: float) -> None:
        """The colour scale."""
        scale = self._scale
        label = self._language.text(self._axis.label or "")
        label = fonts.shorten(label, sheet.width - _BAR - 30, CHART_SIZE)
        scale.end = sheet.width - widest(scale.labels) / 2 - 1
        scale.start = scale.end - _BAR
        edges = np.linspace(scale.low, scale.high, _STEPS + 1)
        for low, high in pairwise(edges):
            step = box(float(scale(low)), top + 7, min(float(scale(high)) + 0.5, scale.end), top + 13)
            sheet.fill([step], self._colour((low + high) / 2))
        sheet.text(scale.start - 8, top + 10, label, "right")
        for tick, text in zip(scale.ticks, scale.labels, strict=True):
            sheet.text(float(scale(tick)), top + 20, text, "centre")

    def _colour(self, shade: float) -> str:
        low, high = self._scale.low, self._scale.high
        if self._diverges:
            high = max(-low, high)
            low = -high
        return to_hex(self._colours(float((shade - low) / (high - low))))
