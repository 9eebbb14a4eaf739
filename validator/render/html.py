"""Lays the outline out in HTML: for the screen, for the typesetter and for a notebook."""

import base64
from functools import cached_property
from typing import NamedTuple

from markupsafe import Markup

from validator.language import PrintedLanguage
from validator.render import charts, fonts, style
from validator.render.outline import outline
from validator.render.outline.parts import Plot, Plots, Section, plain
from validator.render.templating import Templates
from validator.results import Results, say

_SLACK = 0.45  # so that what is exactly as wide as the text still fits
_HEADER_ROOM, _HEADER_SIZE = 0.56 * style.TEXT_WIDTH, 7.6


class Drawn(NamedTuple):
    plot: Plot
    svg: Markup
    caption_lines: int
    """Of the longest caption in the row, so that charts side by side start level."""


class Pages:
    def __init__(self, results: Results, language: str) -> None:
        self._language = PrintedLanguage(language, results.confidence, results.currency)
        self._colours = style.model_colours([model.name for model in results.models], results.brand.model_colours)
        self._brand = results.brand
        self._templates = Templates(results.brand.templates)
        self.logo = f"data:image/png;base64,{results.brand.logo}" if results.brand.logo else None
        self.outline = outline(results, self._language)
        self._sections: dict[str, Markup] = {}

    def screen(self) -> str:
        return self._render("screen.html", body=self._body, faces=embedded_faces(self._body))

    def notebook(self) -> str:
        summary = self._render("section.html", section=self.outline.front[0], linked=False)
        # As `Markup`, it would escape whatever a caller joined to it.
        return str(self._render("notebook.html", body=summary, faces=embedded_faces(summary)))

    def paper(self, only: Section | None = None) -> str:
        return self._render("paper.html", body=self._section(only) if only else self._body)

    def paper_styles(self) -> str:
        text, cover = self._language.text, self.outline.cover
        folio = self._language.phrases(say("Page {page} of {pages}", page="page", pages="pages"))
        fingerprint = say("Fingerprint {start}", start=self.outline.fingerprint[:16])
        return self._render(
            "paper.css",
            faces={weight: path.as_uri() for weight, path in fonts.FILES.items()},
            header=fonts.shorten(cover.title, _HEADER_ROOM, _HEADER_SIZE, tail=0),
            footer=" · ".join([*cover.labels, cover.date, text(fingerprint)]),
            folio=list(folio),
            paper=self._brand.paper,
            margin=round((self._brand.page[0] - style.TEXT_WIDTH) / 2 - _SLACK, 1),
        )

    @cached_property
    def _body(self) -> Markup:
        front, body = ([self._section(one) for one in sections] for sections in (self.outline.front, self.outline.body))
        return self._render("dossier.html", front=front, body=body, linked=True)

    def _section(self, section: Section) -> Markup:
        """Kept, so that each chart is drawn once for all formats."""
        if section.anchor not in self._sections:
            self._sections[section.anchor] = self._render("section.html", section=section, linked=True)
        return self._sections[section.anchor]

    def _drawn(self, row: Plots) -> list[Drawn]:
        width = (style.TEXT_WIDTH + style.GUTTER) / len(row.plots) - style.GUTTER
        captions = [f"{plot.label}\N{EM SPACE}{plain(plot.title)}" for plot in row.plots]
        lines = max(len(fonts.wrap(caption, width, style.CAPTION_SIZE, bold=True)) for caption in captions)
        with charts.default_settings():
            sheets = charts.draw([plot.chart for plot in row.plots], width, self._language, self._colours)
            return [
                Drawn(plot, Markup(charts.inline_svg(sheet, plot.anchor, plain(plot.title))), lines)
                for plot, sheet in zip(row.plots, sheets, strict=True)
            ]

    def _render(self, template: str, **values: object) -> Markup:
        shared = {
            "outline": self.outline,
            "language": self._language.code,
            "drawn": self._drawn,
            "continued": self._language.text(say("(continued)")),
            "BRAND": self._brand.colour,
            "bank": self._brand.name and self._language.text(self._brand.name),
            "logo": self.logo,
        }
        return self._templates.render(template, shared | values)


def embedded_faces(text: str) -> dict[int, str]:
    return {
        weight: f"data:font/woff;base64,{base64.b64encode(fonts.subset(weight, text)).decode()}"
        for weight in fonts.FILES
    }
