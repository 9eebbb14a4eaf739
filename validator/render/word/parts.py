"""Each kind of part in the outline, as Word's paragraphs and tables."""

from collections.abc import Iterator
from itertools import chain
from typing import assert_never

from validator.render import charts
from validator.render.outline.composer import Composer
from validator.render.outline.parts import (
    Badge,
    BlankForm,
    Facts,
    FindingEntry,
    Paragraph,
    Part,
    Plot,
    PlotRow,
    RatingKey,
    TablePart,
    plain_text,
)
from validator.render.style import AXIS, GUTTER, TEXT_WIDTH, chart_width
from validator.render.word.inline import badge_run, bookmark, caption, quiet_run, run, text_paragraph, word_runs
from validator.render.word.markup import Element, border, paragraph, prop, w
from validator.render.word.package import WordPackage
from validator.render.word.tables import after_table, cell, row, table, table_elements
from validator.results import say

_ROLE_STYLES = {
    "headline": "Headline",
    "lead": "Lead",
    "caveat": "Caveat",
    "alert": "Alert",
    "heading": "Heading3",
    "note": "Note",
    "item": "ListBullet",
    "pointers": "Note",
    "verdict": "Verdict",
}
"""Word's paragraph style for each role of a paragraph in the outline."""
_LINES_KEPT_TOGETHER = 6
"""How many leading lines of each item in a finding's entry are kept on the page of what follows."""
_SIGNER_WIDTH_SHARE = 0.22
"""The share of a signature form's width that the signer's role takes."""


def part_elements(parts: list[Part], package: WordPackage, compose: Composer, body_style: str) -> Iterator[Element]:
    """The paragraphs and tables of the parts. `body_style` is that of ordinary paragraphs."""
    for part in parts:
        match part:
            case Paragraph():
                name = body_style if part.role == "body" else _ROLE_STYLES[part.role]
                yield paragraph(name, *word_runs(part.words, bold=part.role in ("heading", "verdict")))
            case TablePart():
                yield from table_elements(part, compose.text(say("(continued)")))
            case PlotRow():
                yield from _plots(part.plots, package, compose)
            case Facts():
                yield from _facts(part)
            case RatingKey():
                spaced = ((run("\N{EM SPACE}"), badge_run(badge)) for badge in part.badges)
                yield paragraph("Note", run(part.text), *chain(*spaced))
            case FindingEntry():
                yield from _entry(part)
            case BlankForm():
                yield from _form(part)
            case _:
                assert_never(part)


def _plots(plots: list[Plot], package: WordPackage, compose: Composer) -> Iterator[Element]:
    """A row of charts as pictures, with their captions and notes."""
    width = chart_width(len(plots))
    with charts.default_settings():
        canvases = charts.draw([plot.chart for plot in plots], width, compose.language, compose.colours)
        images = [charts.png(canvas) for canvas in canvases]
    stacks = []
    for plot, image in zip(plots, images, strict=True):
        alt_text = f"{plain_text(plot.title)}. {charts.description(plot.chart, compose.language)}"
        picture = paragraph("Chart", package.picture(image, alt_text, width), keep=True)
        note = paragraph("Note", *word_runs(plot.note)) if plot.note else after_table()
        stacks.append([caption(plot.label, plot.title, "Figure", plot.anchor), picture, note])
    if len(stacks) == 1:
        yield from stacks[0]
        return
    # Captions have a row to themselves, so that the charts start level.
    captions = _layout_row(*(cell(stack[:1]) for stack in stacks))
    yield from _layout_table([width] * len(plots), [captions, _layout_row(*(cell(stack[1:]) for stack in stacks))])


def heading_badge(badge: Badge | None) -> list[Element]:
    """The runs that put a badge at the right end of a heading."""
    return [run("\t"), badge_run(badge, prop("sz", 18))] if badge else []


def _facts(facts: Facts) -> Iterator[Element]:
    """Names and their lines of text, as a table of two columns."""
    rows = []
    for name, lines in facts.rows:
        texts = (paragraph("TableText", *word_runs(line)) for line in lines)
        rows.append(row(cell([paragraph("TableText", run(name, "Quiet"))]), cell(texts)))
    if rows:
        yield table("DossierTable", [TEXT_WIDTH / 3, TEXT_WIDTH * 2 / 3], rows)
        yield after_table()


def _entry(entry: FindingEntry) -> Iterator[Element]:
    """A finding in hanging paragraphs, not a table, so that a long one breaks across pages as text does."""
    number = bookmark(entry.anchor, quiet_run(entry.number))
    title = [*number, run("\t"), *word_runs(entry.title, bold=True), *heading_badge(entry.badge)]
    yield paragraph("Finding" if entry.is_main else "LinkedFinding", *title)
    for fact, (name, lines) in enumerate(entry.facts.rows, 1):
        for position, line in enumerate(lines):
            label = run("\t" if position else f"{name}\t", "Quiet")
            keep = fact < len(entry.facts.rows) and position < _LINES_KEPT_TOGETHER
            yield paragraph("Fact", label, *word_runs(line), keep=keep)


def _form(form: BlankForm) -> Iterator[Element]:
    """A form to fill in, as its boxes to tick, lines to write on and blanks to sign in."""
    yield text_paragraph("Heading3", form.title)
    if form.choices:
        choices = (f"☐ {choice}".replace(" ", "\N{NO-BREAK SPACE}") for choice in form.choices)
        yield text_paragraph("Choices", "\N{EM SPACE}\N{EM SPACE} ".join(choices))
    if form.lines:
        yield from _layout_table([TEXT_WIDTH], [row(_blank_cell()) for _ in range(form.lines)])
    if form.signers:
        rows = []
        for signer in form.signers:
            who = cell([text_paragraph("Answer", signer, keep=True)], prop("vAlign", "bottom"))
            names = [cell([text_paragraph("TableDetail", field, keep=True)]) for field in form.fields]
            rows.append(_layout_row(who, *(_blank_cell() for _ in form.fields), height=30))
            rows.append(_layout_row(cell([]), *names))
        width = TEXT_WIDTH * (1 - _SIGNER_WIDTH_SHARE) / len(form.fields) - GUTTER
        yield from _layout_table([TEXT_WIDTH * _SIGNER_WIDTH_SHARE, *[width] * len(form.fields)], rows)


def _blank_cell() -> Element:
    """A cell with a line to write or type on."""
    line = w("tcBorders", border("bottom", AXIS))
    return cell([paragraph("Answer", keep=True)], line, prop("vAlign", "bottom"))


def _layout_table(widths: list[float], rows: list[Element]) -> tuple[Element, Element]:
    """A table with no rules that has a gutter between its columns, and the space after it."""
    with_gutters = [size for width in widths for size in (GUTTER, width)][1:]
    return table("LayoutTable", with_gutters, rows), after_table()


def _layout_row(*cells: Element, height: float = 0) -> Element:
    """A row of a layout table, with an empty cell for each gutter."""
    return row(*[spaced for content in cells for spaced in (cell([]), content)][1:], height=height)
