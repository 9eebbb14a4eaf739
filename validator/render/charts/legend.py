"""The legend, which stands below the chart and so never covers data."""

from collections.abc import Sequence
from typing import NamedTuple

from validator.language import Language
from validator.render import fonts
from validator.render.charts.looks import Look
from validator.render.charts.marks import DOT_RADIUS, GUIDE_WIDTH, LINE_WIDTH, RING_RADIUS
from validator.render.charts.sheet import Sheet, box
from validator.render.style import CHART_SIZE, INK
from validator.results import Series

_SAMPLE, _GAP, _ROW = 12.0, 8.0, 11.0
_LAST = {"marker": 1, "guide": 2}


class _Key(NamedTuple):
    label: str
    left: float
    row: int
    marks: list[tuple[str, Look]]


class Legend:
    def __init__(self, all_series: Sequence[Series], looks: Sequence[Look], language: Language, width: float) -> None:
        by_label: dict[str, list[tuple[str, Look]]] = {}
        for series, look in sorted(zip(all_series, looks, strict=True), key=lambda one: _LAST.get(one[0].style, 0)):
            if series.label is not None and series.style != "cells":
                by_label.setdefault(language.text(series.label), []).append((series.style, look))
        self._keys = []
        left, row = 0.0, 0
        for label, marks in by_label.items():
            if len({look.colour for _, look in marks}) > 1:
                # One label for a mark that each model has, such as its deployed rule.
                marks = [(style, look._replace(colour=INK)) for style, look in marks[:1]]
            short = fonts.shorten(label, width - _SAMPLE - 5, CHART_SIZE)
            length = _SAMPLE + 3 + fonts.width(short, CHART_SIZE)
            if left and left + length > width:
                left, row = 0.0, row + 1
            self._keys.append(_Key(short, left, row, marks))
            left += length + _GAP
        self.height = (row + 1) * _ROW + 3 if self._keys else 0.0

    def draw(self, sheet: Sheet, top: float) -> None:
        for key in self._keys:
            y, middle = top + 3 + (key.row + 0.5) * _ROW, key.left + _SAMPLE / 2
            for style, look in key.marks:
                if style == "bars":
                    sheet.fill([box(middle - 5, y - 3.2, middle + 5, y + 3.2)], look.colour)
                elif style in ("points", "marker"):
                    ring = style == "marker"
                    sheet.dots([(middle, y)], look.shape, RING_RADIUS if ring else DOT_RADIUS, look.colour, hollow=ring)
                else:
                    width = GUIDE_WIDTH if style == "guide" else LINE_WIDTH
                    sheet.stroke([[(key.left, y), (key.left + _SAMPLE, y)]], look.colour, width, look.dashes)
            sheet.text(key.left + _SAMPLE + 3, y, key.label, colour=INK)
