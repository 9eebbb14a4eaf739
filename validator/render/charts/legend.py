"""The legend, which stands below the chart and so never covers data."""

from collections.abc import Sequence
from typing import NamedTuple

from validator.language import Language
from validator.render.charts.looks import Look
from validator.render.charts.marks import DOT_RADIUS, RING_RADIUS, line_width
from validator.render.charts.scales import MOST_LINES, fitted, widest
from validator.render.charts.sheet import LINE_HEIGHT, Sheet, box
from validator.render.style import INK
from validator.results import Series

_SAMPLE, _GAP, _ROW = 12.0, 8.0, 11.0
_LAST = {"marker": 1, "guide": 2}


class _Key(NamedTuple):
    lines: list[str]
    left: float
    top: float
    marks: list[tuple[str, Look]]


class Legend:
    def __init__(self, all_series: Sequence[Series], looks: Sequence[Look], language: Language, width: float) -> None:
        by_label: dict[str, list[tuple[str, Look]]] = {}
        for series, look in sorted(zip(all_series, looks, strict=True), key=lambda one: _LAST.get(one[0].style, 0)):
            if series.label is not None and series.style != "cells":
                by_label.setdefault(language.text(series.label), []).append((series.style, look))
        self._keys = []
        left = top = bottom = 0.0
        for label, marks in by_label.items():
            if len({look.colour for _, look in marks}) > 1:
                # One label for a mark that each model has, such as its deployed rule.
                marks = [(style, look._replace(colour=INK)) for style, look in marks[:1]]
            lines = fitted(label, width - _SAMPLE - 5, MOST_LINES)
            length = _SAMPLE + 3 + widest(lines)
            if left and left + length > width:
                left, top = 0.0, bottom
            self._keys.append(_Key(lines, left, top, marks))
            bottom = max(bottom, top + _ROW + (len(lines) - 1) * LINE_HEIGHT)
            left += length + _GAP
        self.height = bottom + 3 if self._keys else 0.0

    def draw(self, sheet: Sheet, top: float) -> None:
        for key in self._keys:
            y, middle = top + 3 + key.top + _ROW / 2, key.left + _SAMPLE / 2
            for style, look in key.marks:
                if style == "bars":
                    sheet.fill([box(middle - 5, y - 3.2, middle + 5, y + 3.2)], look.colour)
                elif style in ("points", "marker"):
                    ring = style == "marker"
                    sheet.dots([(middle, y)], look.shape, RING_RADIUS if ring else DOT_RADIUS, look.colour, hollow=ring)
                else:
                    width = line_width(style)
                    sheet.stroke([[(key.left, y), (key.left + _SAMPLE, y)]], look.colour, width, look.dashes)
            sheet.lines(key.left + _SAMPLE + 3, y - LINE_HEIGHT / 2, key.lines, colour=INK)
