"""Puts the Word document together: cover, contents, sections, header and footer."""

from base64 import b64decode
from collections.abc import Iterator, Sequence

from validator.language import PrintedLanguage
from validator.render import fonts, style
from validator.render.outline import outline
from validator.render.outline.parts import Section, plain
from validator.render.word import styles
from validator.render.word.inline import field_end, field_start, link
from validator.render.word.markup import Element, only_in_word, paragraph, shading, twips, w
from validator.render.word.package import Package
from validator.render.word.parts import Parts
from validator.render.word.tables import cell, row, table
from validator.results import Results, say

_TOP, _BOTTOM, _TO_HEADER = 65.0, 60.0, 34.0
_BANNER_HEIGHT = 330.0
_LOGO_ROOM = (170.0, 45.0)
_BODY_STYLES = {"method": "Method", "absent": "Reason", "front": "SummaryText"}


def word_document(results: Results, language: str) -> bytes:
    return _Dossier(results, language).saved()


class _Dossier:
    def __init__(self, results: Results, language: str) -> None:
        self._day, self._brand = results.created, results.brand
        self._language = PrintedLanguage(language, results.confidence, results.currency)
        self._outline = outline(results, self._language)
        self._width = style.TEXT_WIDTH
        self._margin = (self._brand.page[0] - self._width) / 2
        self._package = Package(str(self._language.locale).replace("_", "-"), self._width, self._brand.colour)
        colours = style.model_colours([model.name for model in results.models], self._brand.model_colours)
        self._parts = Parts(self._package, self._language, colours, self._width)
        self._inline = self._parts.inline

    def saved(self) -> bytes:
        front, body = self._outline.front, self._outline.body
        elements = list(self._cover())
        for at, section in enumerate(front):
            elements += self._section(section, new_page=at > 0)
        elements += self._contents()
        for section in body:
            elements += self._section(section)
        elements.append(self._page(_TOP, *self._header_and_footer()))
        return self._package.saved(elements, self._outline, self._day)

    def _cover(self) -> Iterator[Element]:
        cover, run = self._outline.cover, self._inline.run
        lines = [
            *([paragraph("Bank", run(self._brand.name))] if self._brand.name else []),
            paragraph("Subtitle", run(cover.genre)),
            paragraph("Title", run(cover.title)),
            paragraph("Date", run(" · ".join([cover.date, *cover.labels]))),
        ]
        padding = w(
            "tcMar", *(w(side, w=twips(self._margin), type="dxa") for side in ("top", "left", "bottom", "right"))
        )
        banner = cell(lines, shading(self._brand.colour), padding, w("vAlign", val="bottom"))
        yield table("LayoutTable", self._brand.page[:1], [row(banner, height=_BANNER_HEIGHT)], indent=-self._margin)
        yield paragraph("Answer")
        if self._brand.logo:
            name = self._inline.text(self._brand.name or say("Logo"))
            yield paragraph("Logo", self._package.picture(b64decode(self._brand.logo), name, *_LOGO_ROOM))
        yield from self._parts.all(cover.parts)
        # A section of its own, with no header and no margin above the banner.
        yield paragraph("AfterTable", direct=(self._page(top=0),))

    def _contents(self) -> Iterator[Element]:
        title = self._inline.run(self._outline.contents_title)
        yield paragraph("TOCHeading", title, direct=(w("pageBreakBefore"),))
        lines = list(self._contents_lines([*self._outline.front, *self._outline.body]))
        # LibreOffice freezes the page numbers inside a contents field, and works out those outside one.
        lines[0].insert(1, only_in_word(*field_start('TOC \\o "1-2" \\h \\w')))
        lines[-1].append(only_in_word(field_end()))
        yield from lines

    def _contents_lines(self, sections: Sequence[Section], level: int = 1) -> Iterator[Element]:
        inline = self._inline
        for section in sections:
            if section.role != "method":
                title = inline.run(f"{section.number}\t{plain(section.title)}")
                rating = [inline.run("\t"), inline.badge(section.badge)] if section.badge else []
                page = [inline.run("\t" if level == 1 or rating else "\t\t"), *inline.page_of(section.anchor)]
                yield paragraph(f"TOC{level}", link(section.anchor, title, *rating, *page))
                yield from self._contents_lines(section.sections, level + 1)

    def _section(self, section: Section, level: int = 0, *, new_page: bool = False) -> Iterator[Element]:
        inline = self._inline
        title = [
            *inline.marked(section.anchor, *inline.words(section.title, bold=True)),
            *self._parts.rating(section.badge),
        ]
        if section.role == "method":
            # It bears the number of its check, so Word cannot count it.
            yield paragraph("MethodHeading", inline.run(f"{section.number}\t", "Quiet", w("b", val=0)), *title)
        else:
            direct = [w("pageBreakBefore")] if new_page or section.role == "opinion" else []
            if not section.number[:1].isdigit():
                direct.append(styles.numbered(styles.APPENDICES if section.number else styles.UNNUMBERED, level))
            if section.role == "front":
                direct.append(w("spacing", before=0))
            yield paragraph(f"Heading{level + 1}", *title, direct=tuple(direct))
        yield from self._parts.all(section.parts, _BODY_STYLES.get(section.role, "BodyText"))
        for inner in section.sections:
            yield from self._section(inner, level + 1)

    def _header_and_footer(self) -> Iterator[Element]:
        inline, cover = self._inline, self._outline.cover
        title = fonts.shorten(cover.title, 0.56 * self._width, 7.5, tail=0)
        fingerprint = inline.text(say("Fingerprint {start}", start=self._outline.fingerprint[:16]))
        folio = self._language.phrases(say("Page {page} of {pages}", page="PAGE", pages="NUMPAGES"))
        counted = [
            run for text, is_field in folio for run in (inline.field(text, "–") if is_field else [inline.run(text)])
        ]
        footer = " · ".join([*cover.labels, cover.date, fingerprint])
        return self._package.running(
            paragraph("Header", inline.run(f"{title}\t{self._brand.name or cover.genre}")),
            paragraph("Footer", inline.run(f"{footer}\t"), *counted),
        )

    def _page(self, top: float, *references: Element) -> Element:
        margins = {"top": top, "bottom": _BOTTOM, "left": self._margin, "right": self._margin, "gutter": 0}
        margins |= {"header": min(top, _TO_HEADER), "footer": _TO_HEADER}
        size = w("pgSz", w=twips(self._brand.page[0]), h=twips(self._brand.page[1]))
        return w("sectPr", *references, size, w("pgMar", **{side: twips(length) for side, length in margins.items()}))
