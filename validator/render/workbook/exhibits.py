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

from validator.render.charts.wording import axis_title
from validator.render.outline.composer import Composer
from validator.render.outline.parts import DossierSection, Outline, PlotRow, TablePart, plain_text
from validator.render.workbook.cells import CellValue, Rows, SheetLink, SheetTable, Worksheet, number_cell, sheet_table
from validator.results import SAMPLE_TITLES, Axis, Cell, Chart, Exhibit, Figure, Table, Unit, Value, say

_MOST_SHEETS_IN_A_SECTION = 8
"""A section whose tables would need more worksheets than this has them all on one."""
_LONGEST_SHEET_NAME = 31
_STYLE_WORDS = {
    "line": say("Line"),
    "dashed": say("Dashed line"),
    "faint": say("Faint line"),
    "points": say("Dots"),
    "bars": say("Bars"),
    "marker": say("Marked point"),
    "guide": say("Reference line"),
}
"""How the sheet of chart data names each way of drawing a series."""


_Exhibit = tuple[Table | Chart, str]
"""A table or a chart, with its number if the dossier prints it."""
_Family = list[tuple[str, Table, list[CellValue]]]
"""Tables with the same columns, each with its caption and its row of the contents."""


class ExhibitSheets:
    """The worksheets of all tables and charts, and the rows that list them in the contents."""

    def __init__(self, outline: Outline, compose: Composer) -> None:
        self._compose, self._text = compose, compose.text
        self.sheets: list[Worksheet] = []
        self.index: Rows = []
        """For each exhibit: its section, label, title, place, number of rows and note."""
        heads = [say("Chart"), say("Series"), say("Drawn as"), say("Model"), say("Sample"), say("Horizontal axis")]
        heads += [say("Horizontal value"), say("Vertical axis"), say("Vertical value"), say("Low"), say("High")]
        heads += [say("Start of the bar")]
        self._points = SheetTable(compose.texts(*heads), [], keys=2)
        name, title = compose.texts(say("Chart data"), say("The numbers behind the charts"))
        self.chart_data = Worksheet(name, title, [self._points])
        for section, exhibits in _exhibits_by_section(outline, compose):
            self._add_section(f"{section.number} {plain_text(section.title)}".strip(), exhibits)

    def _add_section(self, section: str, exhibits: list[_Exhibit]) -> None:
        """Put a section's exhibits on worksheets, and list each in the contents."""
        families: dict[tuple[str, ...], _Family] = defaultdict(list)
        for block, label in exhibits:
            title = self._text(block.title)
            caption = self._text(say("{label}. {title}", label=label, title=title)) if label else title
            entry: list[CellValue] = [section, label, title, self._text(block.note or "")]
            self.index.append(entry)
            if isinstance(block, Chart) and not any(series.style == "cells" for series in block.series):
                points = list(self._chart_rows(block, caption))
                start = self.chart_data.head_rows()[0] + 1 + len(self._points.rows)
                _add_place(entry, self.chart_data, start, len(points))
                self._points.rows += points
            else:
                table = block if isinstance(block, Table) else _heat_map_table(block)
                families[tuple(map(self._text, table.columns))].append((caption, table, entry))
        is_crowded = len(families) > _MOST_SHEETS_IN_A_SECTION
        for position, family in enumerate(families.values()):
            is_alone = len(family) == 1 and not is_crowded
            if not (position and is_crowded):
                title = family[0][0] if is_alone else section
                notes = {self._text(table.note or "") for _, table, _ in family}
                note = notes.pop() if len(notes) == 1 and not is_crowded else ""
                self.sheets.append(Worksheet(self._free_name(section), title, note=note))
            sheet = self.sheets[-1]
            sheet.tables.append(self._merged_table(family, titled=not is_alone))
            start = sheet.head_rows()[-1] + 1
            for _, table, entry in family:
                _add_place(entry, sheet, start, len(table.rows))
                start += len(table.rows)

    def _merged_table(self, family: _Family, *, titled: bool) -> SheetTable:
        """Tables with the same columns as one. If `titled`, a first column says which each row is from."""
        first = family[0][1]
        keys = max(first.groups, 1)
        if not titled:
            return sheet_table(first.columns, first.rows, self._compose, keys)
        rows = [[caption, *row] for caption, table, _ in family for row in table.rows]
        return sheet_table([say("Table"), *first.columns], rows, self._compose, keys + 1)

    def _free_name(self, section: str) -> str:
        r"""An unused worksheet name for a section.

        Excel allows 31 characters, none of []:*?/\, and no two names that differ only in case.
        """
        clean, taken = re.sub(r"[][:*?/\\']", "", section), {sheet.name.lower() for sheet in self.sheets}
        endings = (f" ({turn})" if turn > 1 else "" for turn in count(1))
        names = (shorten(clean, _LONGEST_SHEET_NAME - len(ending), placeholder="…") + ending for ending in endings)
        return next(name for name in names if name.lower() not in taken)

    def _chart_rows(self, chart: Chart, caption: str) -> Iterator[list[CellValue]]:
        """A row of the chart data for each point of a chart."""
        text = self._text
        across, up = (text(axis_title(axis, self._compose.language) or "") for axis in (chart.x, chart.y))
        bounded = chart.y if chart.y.categories is None else chart.x
        for series in chart.series:
            sample = SAMPLE_TITLES.get(series.sample or "", series.sample)
            about = [text(name or "") for name in (series.label, _STYLE_WORDS[series.style], series.model, sample)]
            for x, y, *bounds in zip_longest(series.x, series.y, series.low, series.high, series.start):
                ends = [number_cell(end, bounded.unit) for end in bounds]
                yield [caption, *about, across, self._axis_value(chart.x, x), up, self._axis_value(chart.y, y), *ends]

    def _axis_value(self, axis: Axis, place: float | None) -> CellValue:
        """A place on an axis as a cell: a number, a category's name, or the two that it lies between."""
        if place is None or not axis.categories:
            return number_cell(place, axis.unit)
        last = len(axis.categories) - 1
        before, after = (axis.categories[min(max(nearest, 0), last)] for nearest in (floor(place), ceil(place)))
        if before != after:
            return self._text(say("between {before} and {after}", before=before, after=after))
        return number_cell(before.value, before.unit) if isinstance(before, Figure) else self._text(before)


def _add_place(entry: list[CellValue], sheet: Worksheet, start: int, rows: int) -> None:
    """Give a row of the contents the link to its exhibit and the number of rows, ahead of its note."""
    entry[-1:-1] = SheetLink(sheet.name, start), number_cell(rows, Unit.COUNT)


def all_sections(outline: Outline) -> list[DossierSection]:
    """Every section, each followed by its subsections."""
    return [section for top in [*outline.front, *outline.body] for section in (top, *top.sections)]


def _exhibits_by_section(outline: Outline, compose: Composer) -> Iterator[tuple[DossierSection, list[_Exhibit]]]:
    """Each section's exhibits, printed or not. A check's appendix goes with the check."""
    results, sections = compose.results, all_sections(outline)
    labels = {id(block): label for section in sections for block, label in _printed_exhibits(section)}
    whole: dict[str, Sequence[Exhibit]] = {
        "sign-off": results.sign_off.blocks if results.sign_off else [],
        "scope": results.scope,
        "changes": results.changes.blocks if results.changes else [],
        "limits": results.limits,
        "cross-reference": results.cross_reference,
        **{compose.references.checks[check.id].anchor: check.blocks for check in results.checks},
    }
    for section in sections:
        if section.anchor in whole:
            blocks = [block for block in whole[section.anchor] if isinstance(block, Table | Chart)]
            yield section, [(block, labels.get(id(block), "")) for block in blocks]
        elif section.role != "sheets":
            yield section, list(_printed_exhibits(section))


def _printed_exhibits(section: DossierSection) -> Iterator[_Exhibit]:
    """The tables and charts that a section prints, each with its number."""
    for part in section.parts:
        if isinstance(part, TablePart) and part.source:
            yield part.source, part.label
        elif isinstance(part, PlotRow):
            yield from ((plot.chart, plot.label) for plot in part.plots)


def _heat_map_table(chart: Chart) -> Table:
    """A heat map's values as a table."""
    unit = (chart.shade or Axis()).unit
    shades = {
        (x, y): Figure(value=shade, unit=unit)
        for series in chart.series
        for x, y, shade in zip(series.x, series.y, series.shade, strict=False)
    }
    columns = _axis_labels(chart.x, [x for x, _ in shades])
    rows: list[list[Cell]] = [
        [name, *(shades.get((x, y)) for x in columns)]
        for y, name in _axis_labels(chart.y, [y for _, y in shades]).items()
    ]
    heads = [chart.y.label or say("Row"), *columns.values()]
    return Table(title=chart.title, columns=heads, rows=rows, note=chart.note)


def _axis_labels(axis: Axis, places: list[float | None]) -> dict[float | None, Value]:
    """The label of each row or column of a heat map, by its place on the axis."""
    if axis.categories is None:
        return {place: Figure(value=place, unit=axis.unit) for place in places}
    return dict(enumerate(axis.categories))
