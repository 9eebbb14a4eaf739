"""Tables, with the same columns and splits as the PDF's."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from validator.render import panels, style
from validator.render.outline.composer import SPACE, joined
from validator.render.outline.parts import Cell, Grid, Span
from validator.render.word.inline import Inline
from validator.render.word.markup import Element, flag, paragraph, rgb, shading, twips, w
from validator.results import say


def table(
    kind: Literal["DossierTable", "LayoutTable"], widths: Sequence[float], rows: Iterable[Element], indent: float = 0
) -> Element:
    rows = list(rows)
    sizes = [twips(width) for width in widths]
    for one in rows:
        for box, size in zip(one.iterchildren("{*}tc"), sizes, strict=True):
            box[0].insert(0, w("tcW", w=size, type="dxa"))
    headed = rows[0].find("{*}trPr/{*}tblHeader") is not None
    properties = w(
        "tblPr",
        w("tblStyle", val=kind),
        w("tblW", w=sum(sizes), type="dxa"),
        w("tblInd", w=twips(indent), type="dxa"),
        w("tblLayout", type="fixed"),
        w("tblLook", val="0620" if headed else "0600", firstRow=int(headed), noHBand=1, noVBand=1),
    )
    return w("tbl", properties, w("tblGrid", *(w("gridCol", w=size) for size in sizes)), *rows)


def row(*cells: Element, is_head: bool = False, height: float = 0) -> Element:
    least = w("trHeight", val=twips(height)) if height else None
    return w("tr", w("trPr", w("cantSplit"), least, flag("tblHeader", is_head)), *cells)


def cell(paragraphs: Iterable[Element], *properties: Element | None) -> Element:
    return w("tc", w("tcPr", *properties), *(list(paragraphs) or [paragraph("TableText")]))


def after_table() -> Element:
    """A table has no space of its own below it, and two that touch become one."""
    return paragraph("AfterTable")


def grid_tables(grid: Grid, inline: Inline, width: float) -> Iterator[Element]:
    pieces = panels.panels(grid)
    for at, panel in enumerate(pieces):
        if grid.label:
            continued = (Span(f" {inline.text(say('(continued)'))}"),) if at else ()
            yield inline.caption(grid.label, grid.title + continued, None if at else "Table")
        notes = [grid.note] if grid.note and panel is pieces[-1] else []
        notes += [(Span(grid.interval_note),)] if panel.intervals_below else []
        shares = [share for column in panel.columns for share in (column.share, column.interval_share) if share]
        widths = [width * panel.share * share / 100**2 for share in shares]
        yield table("DossierTable", widths, _rows(grid, panel, inline, noted=bool(notes)))
        yield paragraph("Note", *inline.words(joined(notes, SPACE))) if notes else after_table()


def _rows(grid: Grid, panel: panels.Panel, inline: Inline, *, noted: bool) -> Iterator[Element]:
    heads = []
    for column in panel.columns:
        content = _content(grid.heads[column.position], inline)
        heads.append(cell([paragraph("TableHead", *content, direct=_setting(column))]))
        if column.interval_share:
            heads.append(cell([paragraph("TableInterval", inline.run(grid.interval_head), keep=True)]))
    yield row(*heads, is_head=True)
    for line, keep in zip(grid.rows, [*panels.tied_rows(grid)[1:], noted], strict=False):
        boxes = [
            box
            for column in panel.columns
            for box in _boxes(line.cells[column.position], column, inline, line.emphasis, keep)
        ]
        yield row(*(cell(box, shading(style.WASH) if line.emphasis else None) for box in boxes))


def _boxes(value: Cell, column: panels.Column, inline: Inline, emphasis: bool, keep: bool) -> Iterator[list[Element]]:
    """The paragraphs of a cell, and those of its interval's cell if that has a column of its own."""
    content, setting = _content(value, inline, emphasis), _setting(column)
    if column.setting == "figures":
        lines = [paragraph("TableFigure", *content, keep=keep)]
    else:
        lines = [paragraph("TableText", *content, keep=keep, direct=setting)]
    lines += [paragraph("TableDetail", inline.run(one), keep=keep, direct=setting) for one in value.details]
    if column.interval_share:
        yield lines
        yield [paragraph("TableInterval", inline.run(value.interval), keep=keep)]
    elif value.interval:
        yield [*lines, paragraph("TableInterval", inline.run(value.interval), keep=keep, direct=setting)]
    else:
        yield lines


def _setting(column: panels.Column) -> tuple[Element, ...]:
    if column.setting == "after-figures":
        return (w("ind", left=twips(style.WORDS_AFTER_FIGURES)),)
    return (w("jc", val="right"),) if column.setting == "figures" else ()


def _content(value: Cell, inline: Inline, emphasis: bool = False) -> Iterator[Element]:
    if value.colour:
        yield inline.run("▬\N{NO-BREAK SPACE}", None, w("color", val=rgb(value.colour)))
    if value.badge:
        yield inline.badge(value.badge, *([w("b")] if emphasis else []), worded=not value.words)
    yield from inline.words(tuple(one._replace(style="strong") for one in value.words) if emphasis else value.words)
