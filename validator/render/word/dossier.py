"""Puts the Word document together: cover, contents, sections, header and footer."""

from base64 import b64decode
from collections.abc import Iterator, Sequence

from validator.render import fonts
from validator.render.outline.dossier import outline
from validator.render.outline.parts import DossierSection, Outline, plain_text
from validator.render.outline.reviewed import DossierComposer
from validator.render.style import TEXT_WIDTH
from validator.render.word import styles
from validator.render.word.inline import (
    badge_run,
    bookmark,
    field,
    field_end,
    field_start,
    link,
    page_field,
    quiet_run,
    run,
    text_paragraph,
    word_runs,
)
from validator.render.word.markup import Element, cell_margins, only_in_word, paragraph, prop, shading, twips, w
from validator.render.word.package import WordPackage
from validator.render.word.parts import heading_badge, part_elements
from validator.render.word.tables import cell, row, table
from validator.results import Results, say

_TOP_MARGIN, _BOTTOM_MARGIN, _HEADER_MARGIN = 65.0, 60.0, 34.0
_BANNER_HEIGHT = 330.0
"""The height of the cover's coloured band, in points."""
_LOGO_ROOM = (170.0, 45.0)
"""The greatest width and height of the bank's logo, in points."""
_BODY_STYLES = {"method": "Method", "absent": "Reason", "front": "SummaryText"}
"""Word's style for ordinary paragraphs, in each kind of section that has its own."""


def word_document(results: Results, language: str) -> bytes:
    """The dossier as a .docx file."""
    return _WordDossier(results, language).save()


class _WordDossier:
    """Lays the outline out as Word's elements."""

    def __init__(self, results: Results, language: str) -> None:
        self._compose, self._brand = DossierComposer(results, language), results.brand
        self._outline = outline(self._compose)
        self._margin = (self._brand.page[0] - TEXT_WIDTH) / 2
        self._package = WordPackage(str(self._compose.language.locale).replace("_", "-"), self._brand.colour)

    def save(self) -> bytes:
        """The whole document as a .docx file."""
        elements = list(self._cover())
        for section in self._outline.front:
            elements += self._section(section)
        elements += _contents(self._outline)
        for section in self._outline.body:
            elements += self._section(section)
        elements.append(self._page_setup(_TOP_MARGIN, *self._header_and_footer()))
        return self._package.save(elements, self._outline, self._compose.results.created)

    def _cover(self) -> Iterator[Element]:
        """The cover page's banner, logo and tables."""
        cover = self._outline.cover
        lines = [
            *([text_paragraph("Bank", self._brand.name)] if self._brand.name else []),
            text_paragraph("Subtitle", cover.genre),
            text_paragraph("Title", cover.title),
            text_paragraph("Date", " · ".join([cover.date, *cover.labels])),
        ]
        padding = cell_margins("tcMar", self._margin, self._margin)
        banner = cell(lines, shading(self._brand.colour), padding, prop("vAlign", "bottom"))
        yield table("LayoutTable", self._brand.page[:1], [row(banner, height=_BANNER_HEIGHT)], indent=-self._margin)
        yield paragraph("Answer")
        if self._brand.logo:
            name = self._compose.text(self._brand.name or say("Logo"))
            yield paragraph("Logo", self._package.picture(b64decode(self._brand.logo), name, *_LOGO_ROOM))
        yield from part_elements(cover.parts, self._package, self._compose, "BodyText")
        # A section of its own, with no header and no margin above the banner.
        yield paragraph("AfterTable", direct=[self._page_setup(top=0)])

    def _section(self, section: DossierSection, level: int = 0) -> Iterator[Element]:
        """A section's heading, contents and subsections, as Word's elements."""
        title = bookmark(section.anchor, *word_runs(section.title, bold=True))
        title += heading_badge(section.badge)
        if section.role == "method":
            # It bears the number of its check, so Word cannot count it.
            yield paragraph("MethodHeading", quiet_run(f"{section.number}\t"), *title)
        else:
            direct = [w("pageBreakBefore")] if section.anchor in ("sign-off", "opinion") else []
            if not section.number[:1].isdigit():
                direct.append(styles.list_level(styles.APPENDICES if section.number else styles.UNNUMBERED, level))
            if section.role == "front":
                direct.append(w("spacing", before=0))
            yield paragraph(f"Heading{level + 1}", *title, direct=direct)
        yield from part_elements(
            section.parts, self._package, self._compose, _BODY_STYLES.get(section.role, "BodyText")
        )
        for inner in section.sections:
            yield from self._section(inner, level + 1)

    def _header_and_footer(self) -> Iterator[Element]:
        """Add the header and the footer, and yield the references that a section needs to show them."""
        cover = self._outline.cover
        title = fonts.shorten(cover.title, 0.56 * TEXT_WIDTH, 7.5, tail=0)
        folio = self._compose.language.phrases(say("Page {page} of {pages}", page="PAGE", pages="NUMPAGES"))
        page_count = []
        for text, is_field in folio:
            page_count += field(text, "–") if is_field else [run(text)]
        return self._package.add_header_and_footer(
            text_paragraph("Header", f"{title}\t{self._brand.name or cover.genre}"),
            paragraph("Footer", run(f"{self._outline.footer}\t"), *page_count),
        )

    def _page_setup(self, top: float, *references: Element) -> Element:
        """The paper and margins of the section of pages that it ends."""
        margins = {"top": top, "bottom": _BOTTOM_MARGIN, "left": self._margin, "right": self._margin, "gutter": 0}
        margins |= {"header": min(top, _HEADER_MARGIN), "footer": _HEADER_MARGIN}
        size = w("pgSz", w=twips(self._brand.page[0]), h=twips(self._brand.page[1]))
        return w("sectPr", *references, size, w("pgMar", **{side: twips(length) for side, length in margins.items()}))


def _contents(dossier: Outline) -> Iterator[Element]:
    """The table of contents, as a field that Word can update."""
    yield paragraph("TOCHeading", run(dossier.contents_title), direct=[w("pageBreakBefore")])
    lines = list(_contents_lines([*dossier.front, *dossier.body]))
    # LibreOffice freezes the page numbers inside a contents field, and works out those outside one.
    lines[0].insert(1, only_in_word(*field_start('TOC \\o "1-2" \\h \\w')))
    lines[-1].append(only_in_word(field_end()))
    yield from lines


def _contents_lines(sections: Sequence[DossierSection], level: int = 1) -> Iterator[Element]:
    """A line of the contents for each section and subsection, with its rating and page."""
    for section in sections:
        if section.role != "method":
            title = run(f"{section.number}\t{plain_text(section.title)}")
            rating = [run("\t"), badge_run(section.badge)] if section.badge else []
            page = [run("\t" if level == 1 or rating else "\t\t"), *page_field(section.anchor)]
            yield paragraph(f"TOC{level}", link(section.anchor, title, *rating, *page))
            yield from _contents_lines(section.sections, level + 1)
