"""Tables, with the same columns and splits as the PDF's."""

from collections.abc import Iterable, Iterator, Sequence

from validator.render import panels
from validator.render.outline.composer import SPACE, join_words
from validator.render.outline.parts import Cell, Span, TablePart
from validator.render.style import TEXT_WIDTH, WASH, WORDS_AFTER_FIGURES
from validator.render.word.inline import badge_run, caption, run, text_paragraph, word_runs
from validator.render.word.markup import Element, flag, hex_digits, paragraph, prop, shading, twips, w


def table(kind: str, widths: Sequence[float], rows: list[Element], indent: float = 0) -> Element:
    """A table with columns of fixed widths, in the table style `kind`."""
    sizes = [twips(width) for width in widths]
    for table_row in rows:
        for table_cell, size in zip(table_row.iterchildren("{*}tc"), sizes, strict=True):
            table_cell[0].insert(0, w("tcW", w=size, type="dxa"))
    headed = rows[0].find("{*}trPr/{*}tblHeader") is not None
    properties = w(
        "tblPr",
        prop("tblStyle", kind),
        w("tblW", w=sum(sizes), type="dxa"),
        w("tblInd", w=twips(indent), type="dxa"),
        w("tblLayout", type="fixed"),
        w("tblLook", val="0620" if headed else "0600", firstRow=int(headed), noHBand=1, noVBand=1),
    )
    return w("tbl", properties, w("tblGrid", *(w("gridCol", w=size) for size in sizes)), *rows)


def row(*cells: Element, is_head: bool = False, height: float = 0) -> Element:
    """A table's row, which never breaks across pages. A head repeats on each page."""
    least = prop("trHeight", twips(height)) if height else None
    return w("tr", w("trPr", w("cantSplit"), least, flag("tblHeader", is_head)), *cells)


def cell(paragraphs: Iterable[Element], *properties: Element | None) -> Element:
    """A table's cell. Word needs at least one paragraph in it."""
    return w("tc", w("tcPr", *properties), *(list(paragraphs) or [paragraph("TableText")]))


def after_table() -> Element:
    """A thin paragraph to follow a table, which has no space of its own: two that touch become one."""
    return paragraph("AfterTable")


def table_elements(part: TablePart, continued: str) -> Iterator[Element]:
    """The caption, table and note of each of a table's panels. `continued` marks the captions after the first."""
    pieces = panels.panels(part)
    for position, panel in enumerate(pieces):
        if part.label:
            title = (*part.title, Span(f" {continued}")) if position else part.title
            yield caption(part.label, title, None if position else "Table")
        notes = [part.note] if part.note and panel is pieces[-1] else []
        notes += [(Span(part.interval_note),)] if panel.intervals_below else []
        shares = [share for column in panel.columns for share in (column.share, column.interval_share) if share]
        widths = [TEXT_WIDTH * panel.share * share / 100**2 for share in shares]
        yield table("DossierTable", widths, list(_panel_rows(part, panel, noted=bool(notes))))
        yield paragraph("Note", *word_runs(join_words(notes, SPACE))) if notes else after_table()


def _panel_rows(part: TablePart, panel: panels.Panel, *, noted: bool) -> Iterator[Element]:
    """The heading row and the other rows, for those of a table's columns that fit across one page."""
    heads = []
    for column in panel.columns:
        content = _cell_runs(part.heads[column.position])
        heads.append(cell([paragraph("TableHead", *content, direct=_alignment(column))]))
        if column.interval_share:
            heads.append(cell([text_paragraph("TableInterval", part.interval_head, keep=True)]))
    yield row(*heads, is_head=True)
    for line, keep in zip(part.rows, [*panels.tied_rows(part)[1:], noted], strict=False):
        boxes = []
        for column in panel.columns:
            boxes += _cell_texts(line.cells[column.position], column, line.emphasis, keep)
        yield row(*(cell(box, shading(WASH) if line.emphasis else None) for box in boxes))


def _cell_texts(value: Cell, column: panels.Column, emphasis: bool, keep: bool) -> list[list[Element]]:
    """The paragraphs of a cell, and those of its interval's cell if that has a column of its own."""
    content, alignment = _cell_runs(value, emphasis), _alignment(column)
    name, direct = ("TableFigure", ()) if column.setting == "figures" else ("TableText", alignment)
    lines = [paragraph(name, *content, keep=keep, direct=direct)]
    lines += [paragraph("TableDetail", run(detail), keep=keep, direct=alignment) for detail in value.details]
    if column.interval_share:
        return [lines, [text_paragraph("TableInterval", value.interval, keep=keep)]]
    if value.interval:
        lines.append(paragraph("TableInterval", run(value.interval), keep=keep, direct=alignment))
    return [lines]


def _alignment(column: panels.Column) -> tuple[Element, ...]:
    """The paragraph properties that align a column's cells."""
    if column.setting == "after-figures":
        return (w("ind", left=twips(WORDS_AFTER_FIGURES)),)
    return (prop("jc", "right"),) if column.setting == "figures" else ()


def _cell_runs(value: Cell, emphasis: bool = False) -> Iterator[Element]:
    """A cell's model colour, badge and words."""
    if value.colour:
        yield run("▬\N{NO-BREAK SPACE}", None, prop("color", hex_digits(value.colour)))
    if value.badge:
        yield badge_run(value.badge, *([w("b")] if emphasis else []), worded=not value.words)
    yield from word_runs(tuple(span._replace(style="strong") for span in value.words) if emphasis else value.words)
