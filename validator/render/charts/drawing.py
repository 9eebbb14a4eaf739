"""Lays a chart out: margins from the size of its text, then grid, data, labels and legend."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.transforms import Bbox

from validator.language import Language
from validator.render import fonts
from validator.render.charts.heat import HeatMap, without_empty_first_row
from validator.render.charts.legend import Legend
from validator.render.charts.looks import looks
from validator.render.charts.marks import Marks
from validator.render.charts.scales import (
    MOST_LINES,
    Scale,
    fitted,
    floats,
    level_labels,
    scale_for,
    spaced_out,
    thinned,
    widest,
)
from validator.render.charts.sheet import LINE_HEIGHT, Sheet, box
from validator.render.charts.wording import axis_title
from validator.render.style import AXIS, CHART_SIZE, GRID, WASH
from validator.results import Axis, Chart

_PLOT_HEIGHT = 122.0
_TALLEST_PLOT = 520.0
_TICK_GAP = 5.0
_LONGEST_SLANTED = 85.0
_SLANT = 40


def draw(charts: Sequence[Chart], width: float, language: Language, colours: Mapping[str, str]) -> list[Sheet]:
    """Charts that stand side by side, each `width` wide, with plots of one height."""
    charts = [without_empty_first_row(chart) for chart in charts]
    height = max(_plot_height(chart, width, language) for chart in charts)
    return [_draw(chart, width, height, language, colours) for chart in charts]


def _draw(chart: Chart, width: float, height: float, language: Language, colours: Mapping[str, str]) -> Sheet:
    x, y = _scales(chart, width, language)
    y_title = _title(chart.y, language, width)
    top = len(y_title) * LINE_HEIGHT + 7 if y_title else 5.0
    bottom = top + height
    y.start, y.end = (top, bottom) if y.categorical else (bottom, top)
    every = math.ceil(CHART_SIZE * len(y.labels) / height) or 1
    y_labels = [[] if at % every else lines for at, lines in enumerate(_row_labels(y.labels, width))]
    x.start = widest([line for lines in y_labels for line in lines]) + _TICK_GAP + 1
    x.end = width - 1
    if not x.categorical:
        x.start, x.end = max(x.start, widest(x.labels[:1]) / 2), width - max(widest(x.labels[-1:]) / 2, 4)
        x = spaced_out(x)
    x_labels = _XLabels(x)
    is_heat_map = any(series.style == "cells" for series in chart.series)
    x_title = _title(chart.x, language, x.end - x.start)
    series_looks = looks(chart.series, colours)
    key = HeatMap(chart, language, width) if is_heat_map else Legend(chart.series, series_looks, language, width)
    key_top = bottom + x_labels.height + len(x_title) * (LINE_HEIGHT + 1)
    sheet = Sheet(width, key_top + key.height + 1)

    if isinstance(key, HeatMap):
        key.draw_cells(sheet, x, y)
    else:
        _grid(sheet, x, y)
    sheet.window = Bbox.from_extents(x.start, top, x.end, bottom)
    Marks(sheet, x, y).draw(chart.series, series_looks)
    sheet.window = None
    sheet.lines(0, 0, y_title, "left")
    for place, lines in zip(y(y.ticks), y_labels, strict=True):
        sheet.lines(x.start - _TICK_GAP, place - len(lines) * LINE_HEIGHT / 2, lines, "right")
    x_labels.draw(sheet, bottom)
    sheet.lines((x.start + x.end) / 2, bottom + x_labels.height + 1, x_title, "centre")
    key.draw(sheet, key_top)
    return sheet


def _scales(chart: Chart, width: float, language: Language) -> tuple[Scale, Scale]:
    sideways = chart.y.categories is not None
    bounds = [end for series in chart.series for end in (*series.low, *series.high, *series.start)]
    xs = [value for series in chart.series for value in series.x] + (bounds if sideways else [])
    ys = [value for series in chart.series for value in series.y] + ([] if sideways else bounds)
    bars = [series for series in chart.series if series.style == "bars"]
    grounded = any(series.x and not series.start for series in bars)
    if bars and not sideways:
        # Leave room for the outer halves of the first and the last bar.
        places = np.unique(floats([value for series in bars for value in series.x if value is not None]))
        if len(places) > 1:
            xs += [places[0] - np.diff(places).min() / 2, places[-1] + np.diff(places).min() / 2]
    x = scale_for(chart.x, floats(xs), language, intervals=int(width / 60) + 2, from_zero=grounded and sideways)
    return x, scale_for(chart.y, floats(ys), language, intervals=6, from_zero=grounded)


def _title(axis: Axis, language: Language, room: float) -> list[str]:
    title = axis_title(axis, language)
    return [] if title is None else fitted(language.text(title), room, MOST_LINES)


def _plot_height(chart: Chart, width: float, language: Language) -> float:
    """Where the y axis names rows, the height follows their number."""
    if not chart.y.categories:
        return _PLOT_HEIGHT
    labels = _row_labels([language.text(name) for name in chart.y.categories], width)
    abreast = max(sum(series.style == style for series in chart.series) for style in ("bars", "points"))
    row = max(max(map(len, labels)) * LINE_HEIGHT + 4, 4.6 * abreast + 4, min(22, _PLOT_HEIGHT / len(labels)))
    return min(row * len(labels), _TALLEST_PLOT)


def _row_labels(labels: list[str], width: float) -> list[list[str]]:
    most_lines = min(max(int((_TALLEST_PLOT / len(labels) - 2) / LINE_HEIGHT), 1), MOST_LINES) if labels else 1
    return [fitted(label, 0.36 * width, most_lines) for label in labels]


def _grid(sheet: Sheet, x: Scale, y: Scale) -> None:
    if y.categorical:
        stripes = [box(x.start, place - y.step / 2, x.end, place + y.step / 2) for place in y(y.ticks[1::2])]
        sheet.fill(stripes, WASH)
        lines = [[(place, y.start), (place, y.end)] for place in x(x.ticks)]
    else:
        lines = [[(x.start, place), (x.end, place)] for place in y(y.ticks)]
    bottom = max(y.start, y.end)
    sheet.stroke(lines, GRID, 0.5)
    zero = [line for line, tick in zip(lines, (x if y.categorical else y).ticks, strict=True) if tick == 0]
    ticks = [] if x.categorical else [[(place, bottom), (place, bottom + 2.5)] for place in x(x.ticks)]
    sheet.stroke([[(x.start, bottom), (x.end, bottom)], *zero, *ticks], AXIS, 0.5)


class _XLabels:
    """Level and wrapped where they fit. Else periods are thinned out, and names, which cannot be inferred, slant."""

    def __init__(self, x: Scale) -> None:
        self._x = x
        level = level_labels(x.labels, x.step) if x.categorical else [[label] for label in x.labels]
        self._slanted = level is None and not _is_sequence(x.labels) and x.step >= 1.2 * CHART_SIZE
        if self._slanted:
            reach = x(x.ticks) / np.cos(np.radians(_SLANT))
            room = np.minimum(reach, _LONGEST_SLANTED)
            self._labels = [fitted(label, most, 1) for label, most in zip(x.labels, room, strict=True)]
            self.height = widest([lines[0] for lines in self._labels]) * np.sin(np.radians(_SLANT)) + LINE_HEIGHT + 5
        else:
            self._labels = level or thinned(
                [fonts.shorten(one, _LONGEST_SLANTED, CHART_SIZE) for one in x.labels], x.step
            )
            self.height = max(map(len, self._labels), default=0) * LINE_HEIGHT + 5
        self._thinned = level is None and not self._slanted

    def draw(self, sheet: Sheet, top: float) -> None:
        shown = [(place, lines) for place, lines in zip(self._x(self._x.ticks), self._labels, strict=True) if lines]
        if self._thinned:
            sheet.stroke([[(place, top), (place, top + 2.5)] for place, _ in shown], AXIS, 0.5)
        for place, lines in shown:
            if self._slanted:
                sheet.text(place + 1, top + 5, lines[0], "right", slant=_SLANT)
            else:
                half = widest(lines) / 2
                sheet.lines(min(max(place, half), sheet.width - half), top + 3.5, lines, "centre")


def _is_sequence(labels: list[str]) -> bool:
    """Periods and ranks: labels that start with a digit and are much alike in length."""
    return all(label[:1].isdigit() for label in labels) and max(map(len, labels)) - min(map(len, labels)) <= 2
