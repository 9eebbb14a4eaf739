"""Lays a chart out: margins from the size of its text, then grid, data, labels and legend."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.transforms import Bbox

from validator.language import Language
from validator.render import fonts
from validator.render.charts.canvas import LINE_HEIGHT, Canvas, rectangle
from validator.render.charts.heat import HeatMap, without_empty_first_row
from validator.render.charts.legend import ChartLegend
from validator.render.charts.looks import with_looks
from validator.render.charts.marks import SeriesPainter
from validator.render.charts.scales import (
    MOST_LABEL_LINES,
    Scale,
    fit_label,
    scale_for,
    thinned_labels,
    widest_label,
    without_crowded_ticks,
    wrapped_labels,
)
from validator.render.charts.wording import axis_title
from validator.render.style import AXIS, CHART_SIZE, GRID, WASH
from validator.results import Axis, Chart

_PLOT_HEIGHT = 122.0
_TALLEST_PLOT = 520.0
"""The greatest height of a plot with many named rows, in points."""
_TICK_GAP = 5.0
"""The gap between the y axis's labels and the plot, in points."""
_LONGEST_X_LABEL = 85.0
"""The width, in points, to which a slanted or thinned label of the x axis is cut."""
_SLANT_DEGREES = 40
"""The angle of the x axis's labels, where they do not fit level."""


def draw(charts: Sequence[Chart], width: float, language: Language, colours: Mapping[str, str]) -> list[Canvas]:
    """Draw charts that stand side by side, each `width` wide, with plots of one height."""
    charts = [without_empty_first_row(chart) for chart in charts]
    height = max(_plot_height(chart, width, language) for chart in charts)
    return [_draw_chart(chart, width, height, language, colours) for chart in charts]


def _draw_chart(chart: Chart, width: float, height: float, language: Language, colours: Mapping[str, str]) -> Canvas:
    x, y = _axis_scales(chart, width, language)
    y_title = _axis_title_lines(chart.y, language, width)
    top = len(y_title) * LINE_HEIGHT + 7 if y_title else 5.0
    bottom = top + height
    y.start, y.end = (top, bottom) if y.categorical else (bottom, top)
    every = math.ceil(CHART_SIZE * len(y.labels) / height) or 1
    y_labels = [[] if row % every else lines for row, lines in enumerate(_row_labels(y.labels, width))]
    x.start = widest_label([line for lines in y_labels for line in lines]) + _TICK_GAP + 1
    x.end = width - 1
    if not x.categorical:
        x.start, x.end = max(x.start, widest_label(x.labels[:1]) / 2), width - max(widest_label(x.labels[-1:]) / 2, 4)
        x = without_crowded_ticks(x)
    x_labels = _XLabels(x)
    is_heat_map = any(series.style == "cells" for series in chart.series)
    x_title = _axis_title_lines(chart.x, language, x.end - x.start)
    styled = with_looks(chart.series, colours)
    legend = HeatMap(chart, language, width) if is_heat_map else ChartLegend(styled, language, width)
    legend_top = bottom + x_labels.height + len(x_title) * (LINE_HEIGHT + 1)
    canvas = Canvas(width, legend_top + legend.height + 1)

    if isinstance(legend, HeatMap):
        legend.draw_cells(canvas, x, y)
    else:
        _draw_grid(canvas, x, y)
    canvas.window = Bbox.from_extents(x.start, top, x.end, bottom)
    SeriesPainter(canvas, x, y).draw(styled)
    canvas.window = None
    canvas.lines(0, 0, y_title, "left")
    for place, lines in zip(y(y.ticks), y_labels, strict=True):
        canvas.lines(x.start - _TICK_GAP, place - len(lines) * LINE_HEIGHT / 2, lines, "right")
    x_labels.draw(canvas, bottom)
    canvas.lines((x.start + x.end) / 2, bottom + x_labels.height + 1, x_title, "centre")
    legend.draw(canvas, legend_top)
    return canvas


def _axis_scales(chart: Chart, width: float, language: Language) -> tuple[Scale, Scale]:
    """The scales of x and y, wide enough for every value, interval and bar."""
    sideways = chart.y.categories is not None
    bounds = [end for series in chart.series for end in (*series.low, *series.high, *series.start)]
    xs = [value for series in chart.series for value in series.x] + (bounds if sideways else [])
    ys = [value for series in chart.series for value in series.y] + ([] if sideways else bounds)
    bars = [series for series in chart.series if series.style == "bars"]
    grounded = any(series.x and not series.start for series in bars)
    if bars and not sideways:
        # Leave room for the outer halves of the first and the last bar.
        places = np.unique([value for series in bars for value in series.x if value is not None])
        if len(places) > 1:
            half = np.diff(places).min() / 2
            xs += [places[0] - half, places[-1] + half]
    x = scale_for(chart.x, xs, language, intervals=int(width / 60) + 2, from_zero=grounded and sideways)
    return x, scale_for(chart.y, ys, language, intervals=6, from_zero=grounded)


def _axis_title_lines(axis: Axis, language: Language, room: float) -> list[str]:
    title = axis_title(axis, language)
    return [] if title is None else fit_label(language.text(title), room)


def _plot_height(chart: Chart, width: float, language: Language) -> float:
    """The height between the axes. Where the y axis names rows, it follows their number."""
    if not chart.y.categories:
        return _PLOT_HEIGHT
    labels = _row_labels([language.text(name) for name in chart.y.categories], width)
    abreast = max(sum(series.style == style for series in chart.series) for style in ("bars", "points"))
    row = max(max(map(len, labels)) * LINE_HEIGHT + 4, 4.6 * abreast + 4, min(22, _PLOT_HEIGHT / len(labels)))
    return min(row * len(labels), _TALLEST_PLOT)


def _row_labels(labels: list[str], width: float) -> list[list[str]]:
    """The y axis's labels, each wrapped to as many lines as a row can spare."""
    most_lines = min(max(int((_TALLEST_PLOT / len(labels) - 2) / LINE_HEIGHT), 1), MOST_LABEL_LINES) if labels else 1
    return [fit_label(label, 0.36 * width, most_lines) for label in labels]


def _draw_grid(canvas: Canvas, x: Scale, y: Scale) -> None:
    """Draw the grid lines, the stripes behind named rows, and the x axis."""
    if y.categorical:
        stripes = [rectangle(x.start, place - y.step / 2, x.end, place + y.step / 2) for place in y(y.ticks[1::2])]
        canvas.fill(stripes, WASH)
        lines = [[(place, y.start), (place, y.end)] for place in x(x.ticks)]
    else:
        lines = [[(x.start, place), (x.end, place)] for place in y(y.ticks)]
    bottom = max(y.start, y.end)
    canvas.stroke(lines, GRID, 0.5)
    zero = [line for line, tick in zip(lines, (x if y.categorical else y).ticks, strict=True) if tick == 0]
    ticks = [] if x.categorical else [[(place, bottom), (place, bottom + 2.5)] for place in x(x.ticks)]
    canvas.stroke([[(x.start, bottom), (x.end, bottom)], *zero, *ticks], AXIS, 0.5)


class _XLabels:
    """The labels under the x axis.

    Level and wrapped where they fit. Else periods are thinned out, and names, which cannot be inferred, slant.
    """

    def __init__(self, x: Scale) -> None:
        self._x = x
        level = wrapped_labels(x.labels, x.step) if x.categorical else [[label] for label in x.labels]
        self._slanted = level is None and not _is_sequence(x.labels) and x.step >= 1.2 * CHART_SIZE
        if self._slanted:
            reach = x(x.ticks) / np.cos(np.radians(_SLANT_DEGREES))
            room = np.minimum(reach, _LONGEST_X_LABEL)
            self._labels = [fit_label(label, most, 1) for label, most in zip(x.labels, room, strict=True)]
            longest = widest_label([lines[0] for lines in self._labels])
            self.height = longest * np.sin(np.radians(_SLANT_DEGREES)) + LINE_HEIGHT + 5
        else:
            short = [fonts.shorten(label, _LONGEST_X_LABEL, CHART_SIZE) for label in x.labels]
            self._labels = level or thinned_labels(short, x.step)
            self.height = max(map(len, self._labels), default=0) * LINE_HEIGHT + 5
        self._thinned = level is None and not self._slanted

    def draw(self, canvas: Canvas, top: float) -> None:
        """Draw the labels, from the height `top` down."""
        shown = [(place, lines) for place, lines in zip(self._x(self._x.ticks), self._labels, strict=True) if lines]
        if self._thinned:
            canvas.stroke([[(place, top), (place, top + 2.5)] for place, _ in shown], AXIS, 0.5)
        for place, lines in shown:
            if self._slanted:
                canvas.text(place + 1, top + 5, lines[0], "right", slant=_SLANT_DEGREES)
            else:
                half = widest_label(lines) / 2
                canvas.lines(min(max(place, half), canvas.width - half), top + 3.5, lines, "centre")


def _is_sequence(labels: list[str]) -> bool:
    """Whether labels are periods or ranks: they start with a digit and are much alike in length."""
    return all(label[:1].isdigit() for label in labels) and max(map(len, labels)) - min(map(len, labels)) <= 2
