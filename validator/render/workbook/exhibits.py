"""Deals the tables and charts out to sheets, whose number does not grow with the number of features.

Tables of one section that have the same columns share one list. A heat map is a table; the points of all other charts
share one list.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, zip_longest
from math import ceil, floor
from textwrap import shorten
from typing import NamedTuple

from validator.render import charts
from validator.render.outline.composer import Composer
from validator.render.outline.parts import Grid, Outline, Plots, Section, plain
from validator.render.workbook.cells import Entry, Jump, Listing, Sheet, listing, number
from validator.results import SAMPLE_TITLES, Axis, Cell, Chart, Exhibit, Figure, Results, Table, Unit, Value, say

_MOST_SHEETS_IN_A_SECTION = 8
_LONGEST_NAME = 31
_STYLE_WORDS = {
    "line": say("Line"),
    "dashed": say("Dashed line"),
    "faint": say("Faint line"),
    "points": say("Dots"),
    "bars": say("Bars"),
    "marker": say("Marked point"),
    "guide": say("Reference line"),
}


class Found(NamedTuple):
    block: Table | Chart
    label: str
    """Its number in the dossier, if it is printed there."""


class Exhibits:
    def __init__(self, results: Results, outline: Outline, compose: Composer) -> None:
        self._compose, self._text = compose, compose.text
        self.sheets: list[Sheet] = []
        self.index: list[list[Entry]] = []
        """For each exhibit: its section, label, title, place, number of rows and note."""
        heads = [say("Chart"), say("Series"), say("Drawn as"), say("Model"), say("Sample"), say("Horizontal axis")]
        heads += [say("Horizontal value"), say("Vertical axis"), say("Vertical value"), say("Low"), say("High")]
        heads += [say("Start of the bar")]
        self._points = Listing(list(map(self._text, heads)), [], keys=2)
        name, title = self._text(say("Chart data")), self._text(say("The numbers behind the charts"))
        self.chart_data = Sheet(name, title, [self._points])
        for section, found in _by_section(results, outline, compose):
            self._add(f"{section.number} {plain(section.title)}".strip(), found)

    def _add(self, section: str, found: list[Found]) -> None:
        families: dict[tuple[str, ...], list[tuple[Found, Table]]] = defaultdict(list)
        places: dict[int, tuple[Jump, int]] = {}
        for one in found:
            if isinstance(one.block, Chart) and not any(series.style == "cells" for series in one.block.series):
                points = list(self._chart_rows(one.block, self._caption(one)))
                start = self.chart_data.rows_of_heads()[0] + 1 + len(self._points.rows)
                places[id(one)] = Jump(self.chart_data.name, start), len(points)
                self._points.rows += points
            else:
                table = one.block if isinstance(one.block, Table) else _matrix(one.block)
                families[tuple(map(self._text, table.columns))].append((one, table))
        is_crowded = len(families) > _MOST_SHEETS_IN_A_SECTION
        for at, family in enumerate(families.values()):
            is_alone = len(family) == 1 and not is_crowded
            if not (at and is_crowded):
                title = self._caption(family[0][0]) if is_alone else section
                notes = {self._text(table.note or "") for _, table in family}
                note = notes.pop() if len(notes) == 1 and not is_crowded else ""
                self.sheets.append(Sheet(self._free_name(section), title, note=note))
            sheet = self.sheets[-1]
            sheet.listings.append(self._listing(family, titled=not is_alone))
            start = sheet.rows_of_heads()[-1] + 1
            for one, table in family:
                places[id(one)] = Jump(sheet.name, start), len(table.rows)
                start += len(table.rows)
        for one in found:
            jump, rows = places[id(one)]
            title, note = self._text(one.block.title), self._text(one.block.note or "")
            self.index.append([section, one.label, title, jump, number(rows, Unit.COUNT), note])

    def _listing(self, family: list[tuple[Found, Table]], *, titled: bool) -> Listing:
        first = family[0][1]
        keys = max(first.groups, 1)
        if not titled:
            return listing(first.columns, first.rows, self._compose, keys)
        captions = [self._caption(one) for one, _ in family]
        rows = [[caption, *row] for caption, (_, table) in zip(captions, family, strict=True) for row in table.rows]
        return listing([say("Table"), *first.columns], rows, self._compose, keys + 1)

    def _caption(self, found: Found) -> str:
        title = self._text(found.block.title)
        return self._text(say("{label}. {title}", label=found.label, title=title)) if found.label else title

    def _free_name(self, section: str) -> str:
        """Excel allows 31 characters, none of []:*?/\\, and no two names that differ only in case."""
        clean, taken = re.sub(r"[][:*?/\\']", "", section), {sheet.name.lower() for sheet in self.sheets}
        endings = (f" ({turn})" if turn > 1 else "" for turn in count(1))
        names = (shorten(clean, _LONGEST_NAME - len(ending), placeholder="…") + ending for ending in endings)
        return next(name for name in names if name.lower() not in taken)

    def _chart_rows(self, chart: Chart, caption: str) -> Iterator[list[Entry]]:
        text = self._text
        across, up = (text(charts.axis_title(axis, self._compose.language) or "") for axis in (chart.x, chart.y))
        bounded = chart.y if chart.y.categories is None else chart.x
        for series in chart.series:
            sample = SAMPLE_TITLES.get(series.sample or "", series.sample)
            about = [text(one or "") for one in (series.label, _STYLE_WORDS[series.style], series.model, sample)]
            for x, y, *bounds in zip_longest(series.x, series.y, series.low, series.high, series.start):
                ends = [number(end, bounded.unit) for end in bounds]
                yield [caption, *about, across, self._on(chart.x, x), up, self._on(chart.y, y), *ends]

    def _on(self, axis: Axis, place: float | None) -> Entry:
        """A place among categories is given by name, and one between two of them by both."""
        if place is None or not axis.categories:
            return number(place, axis.unit)
        before, after = (
            axis.categories[min(max(at, 0), len(axis.categories) - 1)] for at in (floor(place), ceil(place))
        )
        if before != after:
            return self._text(say("between {before} and {after}", before=before, after=after))
        return number(before.value, before.unit) if isinstance(before, Figure) else self._text(before)


def sections(outline: Outline) -> Iterator[Section]:
    waiting = [*outline.front, *outline.body]
    while waiting:
        yield (section := waiting.pop(0))
        waiting[:0] = section.sections


def _by_section(results: Results, outline: Outline, compose: Composer) -> Iterator[tuple[Section, list[Found]]]:
    """Whatever the dossier prints, and whatever it leaves out. A check's appendix goes with the check."""
    printed = {section.anchor: list(_printed(section)) for section in sections(outline)}
    labels = {id(one.block): one.label for found in printed.values() for one in found}
    whole: dict[str, Sequence[Exhibit]] = {
        "sign-off": results.sign_off.blocks if results.sign_off else [],
        "scope": results.scope,
        "changes": results.changes.blocks if results.changes else [],
        "limits": results.limits,
        "cross-reference": results.cross_reference,
        **{compose.references.checks[check.id].anchor: check.blocks for check in results.checks},
    }
    for section in sections(outline):
        if section.anchor in whole:
            blocks = [block for block in whole[section.anchor] if isinstance(block, Table | Chart)]
            yield section, [Found(block, labels.get(id(block), "")) for block in blocks]
        elif section.role != "sheets":
            yield section, printed[section.anchor]


def _printed(section: Section) -> Iterator[Found]:
    for part in section.parts:
        if isinstance(part, Grid) and part.source:
            yield Found(part.source, part.label)
        elif isinstance(part, Plots):
            yield from (Found(plot.chart, plot.label) for plot in part.plots)


def _matrix(chart: Chart) -> Table:
    unit = (chart.shade or Axis()).unit
    shades = {
        (x, y): Figure(value=shade, unit=unit)
        for series in chart.series
        for x, y, shade in zip(series.x, series.y, series.shade, strict=False)
    }
    columns = _names(chart.x, [x for x, _ in shades])
    rows: list[list[Cell]] = [
        [name, *(shades.get((x, y)) for x in columns)] for y, name in _names(chart.y, [y for _, y in shades]).items()
    ]
    return Table(
        title=chart.title, columns=[chart.y.label or say("Row"), *columns.values()], rows=rows, note=chart.note
    )


def _names(axis: Axis, places: list[float | None]) -> dict[float | None, Value]:
    if axis.categories is None:
        return {place: Figure(value=place, unit=axis.unit) for place in places}
    return dict(enumerate(axis.categories))
