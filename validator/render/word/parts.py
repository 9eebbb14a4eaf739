"""Each kind of part in the outline, as Word's paragraphs and tables."""

from collections.abc import Iterator, Mapping, Sequence
from typing import assert_never

from validator.language import Language
from validator.render import charts, style
from validator.render.outline.parts import Badge, Entry, Facts, Form, Grid, Legend, Paragraph, Part, Plot, Plots, plain
from validator.render.word.inline import Inline
from validator.render.word.markup import Element, border, paragraph, w
from validator.render.word.package import Package
from validator.render.word.tables import after_table, cell, grid_tables, row, table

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
_SIGNER_SHARE = 0.22


class Parts:
    def __init__(self, package: Package, language: Language, colours: Mapping[str, str], width: float) -> None:
        self.inline = Inline(language)
        self._package = package
        self._language = language
        self._colours = colours
        self._width = width

    def all(self, parts: Sequence[Part], body_style: str = "BodyText") -> Iterator[Element]:
        inline = self.inline
        for part in parts:
            match part:
                case Paragraph():
                    name = body_style if part.role == "body" else _ROLE_STYLES[part.role]
                    yield paragraph(name, *inline.words(part.words, bold=part.role in ("heading", "verdict")))
                case Grid():
                    yield from grid_tables(part, inline, self._width)
                case Plots():
                    yield from self._plots(part.plots)
                case Facts():
                    yield from self._facts(part)
                case Legend():
                    badges = (run for one in part.badges for run in (inline.run("\N{EM SPACE}"), inline.badge(one)))
                    yield paragraph("Note", inline.run(part.text), *badges)
                case Entry():
                    yield from self._entry(part)
                case Form():
                    yield from self._form(part)
                case _:
                    assert_never(part)

    def rating(self, badge: Badge | None) -> list[Element]:
        """At the right end of a heading."""
        return [self.inline.run("\t"), self.inline.badge(badge, w("sz", val=18))] if badge else []

    def _plots(self, plots: list[Plot]) -> Iterator[Element]:
        inline = self.inline
        width = (self._width + style.GUTTER) / len(plots) - style.GUTTER
        with charts.default_settings():
            sheets = charts.draw([plot.chart for plot in plots], width, self._language, self._colours)
            images = [charts.png(sheet) for sheet in sheets]
        stacks = [
            [
                inline.caption(plot.label, plot.title, "Figure", plot.anchor),
                paragraph("Chart", self._package.picture(image, self._description(plot), width), keep=True),
                paragraph("Note", *inline.words(plot.note)) if plot.note else after_table(),
            ]
            for plot, image in zip(plots, images, strict=True)
        ]
        if len(stacks) == 1:
            yield from stacks[0]
            return
        # Captions have a row to themselves, so that the charts start level.
        captions, pictures = [cell(stack[:1]) for stack in stacks], [cell(stack[1:]) for stack in stacks]
        yield table("LayoutTable", _guttered([width] * len(plots)), [row(*_spaced(captions)), row(*_spaced(pictures))])
        yield after_table()

    def _description(self, plot: Plot) -> str:
        return f"{plain(plot.title)}. {charts.description(plot.chart, self._language)}"

    def _facts(self, facts: Facts) -> Iterator[Element]:
        inline = self.inline
        rows = [
            row(
                cell([paragraph("TableText", inline.run(name, "Quiet"))]),
                cell(paragraph("TableText", *inline.words(line)) for line in lines),
            )
            for name, lines in facts.rows
        ]
        if rows:
            yield table("DossierTable", [self._width / 3, self._width * 2 / 3], rows)
            yield after_table()

    def _entry(self, entry: Entry) -> Iterator[Element]:
        """Hanging paragraphs in place of a table: a long finding then breaks across pages as text does."""
        inline = self.inline
        number = inline.marked(entry.anchor, inline.run(entry.number, "Quiet", w("b", val=0)))
        title = [*number, inline.run("\t"), *inline.words(entry.title, bold=True), *self.rating(entry.badge)]
        yield paragraph("Finding" if entry.is_main else "LinkedFinding", *title)
        for at, (name, lines) in enumerate(entry.facts.rows, 1):
            for position, line in enumerate(lines):
                label = inline.run("\t" if position else f"{name}\t", "Quiet")
                keep = at < len(entry.facts.rows) and position < _LINES_KEPT_TOGETHER
                yield paragraph("Fact", label, *inline.words(line), keep=keep)

    def _form(self, form: Form) -> Iterator[Element]:
        inline = self.inline
        yield paragraph("Heading3", inline.run(form.title))
        if form.choices:
            choices = (f"☐ {choice}".replace(" ", "\N{NO-BREAK SPACE}") for choice in form.choices)
            yield paragraph("Choices", inline.run("\N{EM SPACE}\N{EM SPACE} ".join(choices)))
        if form.lines:
            lines = [row(_blank()) for _ in range(form.lines)]
            yield table("LayoutTable", [self._width], lines)
            yield after_table()
        if form.signers:
            rows = []
            for signer in form.signers:
                who = cell([paragraph("Answer", inline.run(signer), keep=True)], w("vAlign", val="bottom"))
                names = [cell([paragraph("TableDetail", inline.run(field), keep=True)]) for field in form.fields]
                rows += [
                    row(*_spaced([who, *(_blank() for _ in form.fields)]), height=30),
                    row(*_spaced([cell([]), *names])),
                ]
            field = self._width * (1 - _SIGNER_SHARE) / len(form.fields) - style.GUTTER
            yield table("LayoutTable", _guttered([self._width * _SIGNER_SHARE, *[field] * len(form.fields)]), rows)
            yield after_table()


def _blank() -> Element:
    """A line to write or type on."""
    return cell(
        [paragraph("Answer", keep=True)], w("tcBorders", border("bottom", style.AXIS)), w("vAlign", val="bottom")
    )


def _guttered(widths: list[float]) -> list[float]:
    return [one for width in widths for one in (style.GUTTER, width)][1:]


def _spaced(cells: list[Element]) -> list[Element]:
    return [one for box in cells for one in (cell([]), box)][1:]
