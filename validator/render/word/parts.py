"""Each kind of part in the outline, as Word's paragraphs and tables."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import assert_never

from validator.render import charts, style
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
from validator.render.style import TEXT_WIDTH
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
_LINES_KEPT_TOGETHER = 6
_SIGNER_WIDTH_SHARE = 0.22


class PartWriter:
    """Writes the outline's parts as Word's elements."""

    def __init__(self, package: WordPackage, compose: Composer) -> None:
        self._package, self._compose = package, compose

    def elements(self, parts: Sequence[Part], body_style: str = "BodyText") -> Iterator[Element]:
        """The paragraphs and tables of the parts. `body_style` is that of ordinary paragraphs."""
        for part in parts:
            match part:
                case Paragraph():
                    name = body_style if part.role == "body" else _ROLE_STYLES[part.role]
                    yield paragraph(name, *word_runs(part.words, bold=part.role in ("heading", "verdict")))
                case TablePart():
                    yield from table_elements(part, self._compose.text(say("(continued)")))
                case PlotRow():
                    yield from self._plots(part.plots)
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

    def _plots(self, plots: list[Plot]) -> Iterator[Element]:
        width = style.chart_width(len(plots))
        with charts.default_settings():
            canvases = charts.draw([plot.chart for plot in plots], width, self._compose.language, self._compose.colours)
            images = [charts.png(canvas) for canvas in canvases]
        stacks = []
        for plot, image in zip(plots, images, strict=True):
            alt_text = f"{plain_text(plot.title)}. {charts.description(plot.chart, self._compose.language)}"
            picture = paragraph("Chart", self._package.picture(image, alt_text, width), keep=True)
            note = paragraph("Note", *word_runs(plot.note)) if plot.note else after_table()
            stacks.append([caption(plot.label, plot.title, "Figure", plot.anchor), picture, note])
        if len(stacks) == 1:
            yield from stacks[0]
            return
        # Captions have a row to themselves, so that the charts start level.
        captions, pictures = [cell(stack[:1]) for stack in stacks], [cell(stack[1:]) for stack in stacks]
        yield from _layout_table([width] * len(plots), [row(*_with_gutters(captions)), row(*_with_gutters(pictures))])


def heading_badge(badge: Badge | None) -> list[Element]:
    """The runs that put a badge at the right end of a heading."""
    return [run("\t"), badge_run(badge, prop("sz", 18))] if badge else []


def _facts(facts: Facts) -> Iterator[Element]:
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
            names = [cell([text_paragraph("TableDetail", blank, keep=True)]) for blank in form.fields]
            rows.append(row(*_with_gutters([who, *(_blank_cell() for _ in form.fields)]), height=30))
            rows.append(row(*_with_gutters([cell([]), *names])))
        blank = TEXT_WIDTH * (1 - _SIGNER_WIDTH_SHARE) / len(form.fields) - style.GUTTER
        yield from _layout_table([TEXT_WIDTH * _SIGNER_WIDTH_SHARE, *[blank] * len(form.fields)], rows)


def _blank_cell() -> Element:
    """A cell with a line to write or type on."""
    line = w("tcBorders", border("bottom", style.AXIS))
    return cell([paragraph("Answer", keep=True)], line, prop("vAlign", "bottom"))


def _layout_table(widths: list[float], rows: list[Element]) -> tuple[Element, Element]:
    """A table with no rules that has a gutter between its columns, and the space after it."""
    with_gutters = [size for width in widths for size in (style.GUTTER, width)][1:]
    return table("LayoutTable", with_gutters, rows), after_table()


def _with_gutters(cells: list[Element]) -> list[Element]:
    """The cells with an empty one between each two, for the gutters of a layout table."""
    return [spaced for content in cells for spaced in (cell([]), content)][1:]
