"""Lays the outline out in HTML: for the screen, for the typesetter and for a notebook."""

import base64
from functools import cached_property
from typing import NamedTuple

from markupsafe import Markup

from validator.render import charts, fonts
from validator.render.outline.dossier import outline
from validator.render.outline.parts import DossierSection, Plot, PlotRow, plain_text
from validator.render.outline.reviewed import DossierComposer
from validator.render.style import CAPTION_SIZE, TEXT_WIDTH, chart_width
from validator.render.templating import Templates
from validator.results import Results, say

_MARGIN_SLACK = 0.45
"""The points taken off each side margin of the PDF, so that what is exactly as wide as the text still fits."""
_HEADER_ROOM, _HEADER_SIZE = 0.56 * TEXT_WIDTH, 7.6
"""The width that the title may take in the PDF's page header, and its type size, in points."""


class DrawnPlot(NamedTuple):
    """A plot with its SVG, as templates receive it."""

    plot: Plot
    svg: Markup
    caption_lines: int
    """The lines of the longest caption in the row, so that charts side by side start level."""


class HtmlDossier:
    """The dossier in HTML. Its sections are rendered once, and shared by the screen and the PDF."""

    def __init__(self, results: Results, language: str) -> None:
        self._compose = DossierComposer(results, language)
        self._brand = results.brand
        self._templates = Templates(results.brand.templates)
        self.logo = f"data:image/png;base64,{results.brand.logo}" if results.brand.logo else None
        self.outline = outline(self._compose)
        self._sections: dict[str, Markup] = {}

    def screen(self) -> str:
        """The self-contained page for a browser."""
        return self._render("screen.html", body=self._body, faces=embedded_fonts(self._body))

    def notebook(self) -> str:
        """The summary alone, as a fragment."""
        summary = self._render("section.html", section=self.outline.front[0], linked=False)
        # As `Markup`, it would escape whatever a caller joined to it.
        return str(self._render("notebook.html", body=summary, faces=embedded_fonts(summary)))

    def paper(self, only: DossierSection | None = None) -> str:
        """The page that WeasyPrint typesets, or `only` one section of it."""
        return self._render("paper.html", body=self._section(only) if only else self._body)

    def paper_styles(self) -> str:
        """The style sheet of the PDF."""
        folio = self._compose.language.phrases(say("Page {page} of {pages}", page="page", pages="pages"))
        return self._render(
            "paper.css",
            faces={weight: path.as_uri() for weight, path in fonts.FILES.items()},
            header=fonts.shorten(self.outline.cover.title, _HEADER_ROOM, _HEADER_SIZE, tail=0),
            footer=self.outline.footer,
            folio=list(folio),
            paper=self._brand.paper,
            margin=round((self._brand.page[0] - TEXT_WIDTH) / 2 - _MARGIN_SLACK, 1),
        )

    @cached_property
    def _body(self) -> Markup:
        """The HTML of the whole dossier, without the page around it."""
        front, body = (list(map(self._section, sections)) for sections in (self.outline.front, self.outline.body))
        return self._render("dossier.html", front=front, body=body, linked=True)

    def _section(self, section: DossierSection) -> Markup:
        """A section's HTML, which is kept so that each chart is drawn once for all formats."""
        if section.anchor not in self._sections:
            self._sections[section.anchor] = self._render("section.html", section=section, linked=True)
        return self._sections[section.anchor]

    def _draw_plots(self, row: PlotRow) -> list[DrawnPlot]:
        """Draw a row of charts as SVG."""
        compose, width = self._compose, chart_width(len(row.plots))
        captions = [f"{plot.label}\N{EM SPACE}{plain_text(plot.title)}" for plot in row.plots]
        lines = max(len(fonts.wrap(caption, width, CAPTION_SIZE, bold=True)) for caption in captions)
        with charts.default_settings():
            canvases = charts.draw([plot.chart for plot in row.plots], width, compose.language, compose.colours)
            return [
                DrawnPlot(plot, Markup(charts.inline_svg(canvas, plot.anchor, plain_text(plot.title))), lines)
                for plot, canvas in zip(row.plots, canvases, strict=True)
            ]

    def _render(self, template: str, **values: object) -> Markup:
        """Fill in a template, with the names that every template is given."""
        shared = {
            "outline": self.outline,
            "language": self._compose.language.code,
            "drawn": self._draw_plots,
            "continued": self._compose.text(say("(continued)")),
            "BRAND": self._brand.colour,
            "bank": self._brand.name and self._compose.text(self._brand.name),
            "logo": self.logo,
        }
        return self._templates.render(template, shared | values)


def embedded_fonts(text: str) -> dict[int, str]:
    """A data address of the typeface in each weight, cut down to the characters of `text`."""
    return {
        weight: f"data:font/woff;base64,{base64.b64encode(fonts.subset(weight, text)).decode()}"
        for weight in fonts.FILES
    }
