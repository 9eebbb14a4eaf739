"""Draws the series of a chart between its axes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from validator.render.charts.canvas import Canvas, rectangle
from validator.render.charts.looks import SeriesLook, StyledSeries, is_dark
from validator.render.charts.scales import Floats, Scale, floats
from validator.render.style import INK
from validator.results import Series

LINE_WIDTH, GUIDE_WIDTH, DOT_RADIUS, RING_RADIUS = 1.3, 0.7, 2.2, 3.1
_BAND_OPACITY, _ALL_BANDS_OPACITY = 0.16, 0.36
"""The greatest opacity of one interval band, and of all the bands of a chart added up."""
_WIDEST_BAR = 30.0
"""The most room that one bar takes along its axis, in points."""
_WIDEST_POINT_SLOT = 5.5
"""The greatest distance between dots that stand side by side in one category, in points."""
_WHISKER_WIDTH = 0.8
_STYLES_BACK_TO_FRONT = ("bars", "faint", "guide", "dashed", "line", "points", "marker")


def line_width(style: str) -> float:
    """The width of the line for a style of series."""
    return {"guide": GUIDE_WIDTH, "faint": 0.5}.get(style, LINE_WIDTH)


def draw_markers(canvas: Canvas, centres: ArrayLike, style: str, look: SeriesLook) -> None:
    """Draw a ring at each centre for a marked point, and else a dot."""
    is_ring = style == "marker"
    canvas.dots(centres, look.shape, RING_RADIUS if is_ring else DOT_RADIUS, look.colour, hollow=is_ring)


class SeriesPainter:
    """Draws a chart's lines, bands, bars and points.

    Works `along` one axis (the categories, or else x) and `across` the other, so a chart may lie on its side.
    """

    def __init__(self, canvas: Canvas, x: Scale, y: Scale) -> None:
        self._canvas = canvas
        self._x, self._y = x, y
        self._sideways = y.categorical
        self._along, self._across = (y, x) if self._sideways else (x, y)

    def draw(self, styled: Sequence[StyledSeries]) -> None:
        """Draw the interval bands, then every series from back to front."""
        curves = [(series, look) for series, look in styled if series.style in ("line", "dashed")]
        banded = [(series, look) for series, look in curves if series.low and series.high]
        for series, look in banded:
            self._band(series, look, min(_BAND_OPACITY, _ALL_BANDS_OPACITY / len(banded)))
        for style in _STYLES_BACK_TO_FRONT:
            alike = [(series, look) for series, look in styled if series.style == style]
            slot, offsets = self._slots([series for series, _ in alike], style)
            # Where two series meet, the earlier one matters more, so it is drawn last.
            for (series, look), offset in reversed(list(zip(alike, offsets, strict=True))):
                if style == "guide":
                    self._guide(series, look)
                elif style in ("line", "dashed", "faint"):
                    self._line(series, look)
                elif style == "bars":
                    self._bars(series, look, offset, slot)
                else:
                    self._dots(series, look, offset)

    def _slots(self, alike: Sequence[Series], style: str) -> tuple[float, list[float]]:
        """The width and the offsets that set bars or points of one category side by side."""
        if not alike or not (style == "bars" or (style == "points" and self._along.categorical)):
            return 0, [0] * len(alike)
        places = np.concatenate([along[np.isfinite(across)] for along, across in map(self._places, alike)])
        distinct = np.unique(places)
        pitch = self._along.step if self._along.categorical else np.diff(distinct).min(initial=4 * _WIDEST_BAR)
        abreast = len(alike) if len(distinct) < len(places) else 1
        slot = min(0.74 * float(pitch) / abreast, _WIDEST_BAR if style == "bars" else _WIDEST_POINT_SLOT)
        return slot, [(position % abreast - (abreast - 1) / 2) * slot for position in range(len(alike))]

    def _places(self, series: Series, offset: float = 0) -> tuple[Floats, Floats]:
        """Where a series' values lie on the canvas: along, moved by `offset`, and across."""
        along, across = (series.y, series.x) if self._sideways else (series.x, series.y)
        return self._along(along) + offset, self._across(across)

    def _bounds(self, series: Series) -> tuple[Floats, Floats]:
        """Where the ends of a series' intervals lie across the canvas."""
        return self._across(series.low), self._across(series.high)

    def _points(self, along: ArrayLike, across: ArrayLike) -> Floats:
        """Places along and across as the canvas's x and y."""
        return np.column_stack([across, along] if self._sideways else [along, across])

    def _band(self, series: Series, look: SeriesLook, opacity: float) -> None:
        """Shade the interval around a line."""
        along, _ = self._places(series)
        low, high = self._bounds(series)
        outlines = [
            np.vstack([self._points(along[run], low[run]), self._points(along[run], high[run])[::-1]])
            for run in _known_stretches(along + low + high)
        ]
        self._canvas.fill(outlines, look.colour, opacity)

    def _line(self, series: Series, look: SeriesLook) -> None:
        """Draw a series as a line, broken where a value is missing."""
        along, across = self._places(series)
        points, runs = self._points(along, across), _known_stretches(along + across)
        lines = [points[run] for run in runs if len(run) > 1]
        self._canvas.stroke(lines, look.colour, line_width(series.style), look.dashes)
        # A value between two gaps has no line to be seen on.
        self._canvas.dots([points[run[0]] for run in runs if len(run) == 1], look.shape, LINE_WIDTH, look.colour)

    def _guide(self, series: Series, look: SeriesLook) -> None:
        """Draw a reference line. With no x or no y, it spans the plot."""
        x, y = self._x(series.x), self._y(series.y)
        if not series.x:
            lines = [floats([(self._x.start, level), (self._x.end, level)]) for level in y[np.isfinite(y)]]
        elif not series.y:
            lines = [floats([(place, self._y.start), (place, self._y.end)]) for place in x[np.isfinite(x)]]
        else:
            lines = [np.column_stack([x, y])[run] for run in _known_stretches(x + y)]
        self._canvas.stroke(lines, look.colour, GUIDE_WIDTH, look.dashes)

    def _bars(self, series: Series, look: SeriesLook, offset: float, slot: float) -> None:
        """Draw a series as bars, with their intervals."""
        along, across = self._places(series, offset)
        zero = np.clip(np.zeros(len(across)), self._across.low, self._across.high)
        base, half = self._across(series.start or zero), 0.46 * slot
        bars = [
            self._points(*np.transpose(rectangle(place - half, start, place + half, value)))
            for place, start, value in zip(along, base, across, strict=True)
            if np.isfinite(place + value)
        ]
        self._canvas.fill(bars, look.colour)
        self._whiskers(series, along, INK)
        if is_dark(look.colour):
            self._whiskers(series, along, "white", (np.minimum(base, across), np.maximum(base, across)))

    def _dots(self, series: Series, look: SeriesLook, offset: float) -> None:
        """Draw a series as dots or rings, with their intervals."""
        along, across = self._places(series, offset)
        self._whiskers(series, along, look.colour)
        centres = self._points(along, across)[np.isfinite(along + across)]
        draw_markers(self._canvas, centres, series.style, look)

    def _whiskers(
        self, series: Series, along: Floats, colour: str, within: tuple[ArrayLike, ArrayLike] = (-np.inf, np.inf)
    ) -> None:
        """Draw each interval as a thin line, or the part of it that lies `within` two ends."""
        if series.low and series.high:
            ends = np.column_stack([along, *np.clip(self._bounds(series), *within)])
            lines = [self._points([mid, mid], [low, high]) for mid, low, high in ends[np.isfinite(ends).all(axis=1)]]
            self._canvas.stroke(lines, colour, _WHISKER_WIDTH)


def _known_stretches(values: Floats) -> list[np.ndarray]:
    """The positions of each stretch of known values."""
    known = np.flatnonzero(np.isfinite(values))
    return [run for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1) if len(run)]
