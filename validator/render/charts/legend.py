"""The legend, which stands below the chart and so never covers data."""

from collections.abc import Sequence
from typing import NamedTuple

from validator.language import Language
from validator.render.charts.canvas import LINE_HEIGHT, Canvas, rectangle
from validator.render.charts.looks import SeriesLook, StyledSeries
from validator.render.charts.marks import draw_markers, line_width
from validator.render.charts.scales import MOST_LABEL_LINES, fit_label, widest_label
from validator.render.style import INK

_SWATCH_WIDTH, _ENTRY_GAP, _ROW_HEIGHT = 12.0, 8.0, 11.0
_ORDER_OF_STYLES = {"marker": 1, "guide": 2}
"""Sort keys that put marked points, and then reference lines, last in the legend."""


class _LegendEntry(NamedTuple):
    """A label, its place in the legend, and the style and look of each series that bears it."""

    lines: list[str]
    """The label, wrapped to lines."""
    left: float
    top: float
    marks: list[tuple[str, SeriesLook]]
    """The style and look of each swatch that is drawn beside the label."""


class ChartLegend:
    """A chart's legend, in as many rows as its width needs."""

    def __init__(self, styled: Sequence[StyledSeries], language: Language, width: float) -> None:
        by_label: dict[str, list[tuple[str, SeriesLook]]] = {}
        for series, look in sorted(styled, key=lambda pair: _ORDER_OF_STYLES.get(pair[0].style, 0)):
            if series.label is not None and series.style != "cells":
                by_label.setdefault(language.text(series.label), []).append((series.style, look))
        self._entries = []
        left = top = bottom = 0.0
        for label, marks in by_label.items():
            if len({look.colour for _, look in marks}) > 1:
                # One label for a mark that each model has, such as its deployed rule.
                marks = [(style, look._replace(colour=INK)) for style, look in marks[:1]]
            lines = fit_label(label, width - _SWATCH_WIDTH - 5, MOST_LABEL_LINES)
            length = _SWATCH_WIDTH + 3 + widest_label(lines)
            if left and left + length > width:
                left, top = 0.0, bottom
            self._entries.append(_LegendEntry(lines, left, top, marks))
            bottom = max(bottom, top + _ROW_HEIGHT + (len(lines) - 1) * LINE_HEIGHT)
            left += length + _ENTRY_GAP
        self.height = bottom + 3 if self._entries else 0.0

    def draw(self, canvas: Canvas, top: float) -> None:
        """Draw the legend, from the height `top` down."""
        for entry in self._entries:
            y = top + 3 + entry.top + _ROW_HEIGHT / 2
            middle, right = entry.left + _SWATCH_WIDTH / 2, entry.left + _SWATCH_WIDTH
            for style, look in entry.marks:
                if style == "bars":
                    canvas.fill([rectangle(middle - 5, y - 3.2, middle + 5, y + 3.2)], look.colour)
                elif style in ("points", "marker"):
                    draw_markers(canvas, [(middle, y)], style, look)
                else:
                    canvas.stroke([[(entry.left, y), (right, y)]], look.colour, line_width(style), look.dashes)
            canvas.lines(right + 3, y - LINE_HEIGHT / 2, entry.lines, colour=INK)
