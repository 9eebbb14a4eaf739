"""Typesets the dossier with WeasyPrint."""

import base64
import io
import math
import warnings
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Any

from validator.errors import InputError
from validator.render import fonts
from validator.render.html import HtmlDossier
from validator.render.style import BODY_SIZE
from validator.render.typesetting_log import typesetting_log

_TYPE_SCALES = (1, 0.95, 0.9, 0.85, 0.8, 0.75, 0.7)
"""The factors on the type size that are tried in turn, to keep a front section to its pages."""
_SLIGHTLY_SMALLER_SCALE = 0.9
"""The smallest factor on the type size that is used merely to save a page or close a gap."""
_STAND_IN_PAGE_NUMBERS = '.page::after { content: "00" }'
"""CSS that prints dummy page references in a section set alone, which has no other pages to refer to."""
_INSTALL_ADVICE = """\
The HTML was written but not the PDF, because WeasyPrint cannot load its system libraries. To install them:
  Debian, Ubuntu: sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0
  macOS: brew install pango
  Windows, in an MSYS2 UCRT64 shell: pacman -S mingw-w64-ucrt-x86_64-pango"""
"""What the user is told when the PDF cannot be made for want of system libraries."""


def missing_libraries() -> str | None:
    """What to tell the user, if WeasyPrint cannot run here."""
    try:
        import weasyprint  # noqa: F401
    except OSError:
        return _INSTALL_ADVICE
    return None


def typeset(dossier: HtmlDossier, attachments: Mapping[str, bytes]) -> tuple[bytes, set[str]]:
    """The dossier as PDF/A-3b, the archival form that may carry other files, and the characters that no font has."""
    with typesetting_log() as log:
        content = _pdf(dossier, attachments)
    if log.has_failed_chart:
        raise InputError(
            "WeasyPrint could not draw a chart and would have left it blank in the PDF, so nothing was written. "
            "Check any SVG in your own templates, or leave out the PDF with --format html,docx."
        )
    return content, log.missing_characters


def _pdf(dossier: HtmlDossier, attachments: Mapping[str, bytes]) -> bytes:
    from weasyprint import CSS, HTML, Attachment
    from weasyprint.text.fonts import FontConfiguration

    access = {"url_fetcher": _own_files_fetcher(dossier.logo)}
    font_config = FontConfiguration()
    styles = CSS(string=dossier.paper_styles(), font_config=font_config, **access)

    def lay_out(html: str, rules: str) -> Any:
        return HTML(string=html, **access).render(font_config, stylesheets=[styles, CSS(string=rules, **access)])

    rules = [
        _font_size_rule(dossier.paper(section), section.anchor, section.most_pages, lay_out)
        for section in dossier.outline.front
        if section.most_pages
    ]
    now = datetime.now(UTC)
    attached = [
        Attachment(file_obj=io.BytesIO(content), name=name, created=now, modified=now, relationship="Source")
        for name, content in sorted(attachments.items())  # The PDF's index of them must be in order.
    ]
    document = lay_out(dossier.paper(), "".join(rules))
    with warnings.catch_warnings():
        # WeasyPrint leaves its colour profile for Python to close.
        warnings.filterwarnings("ignore", "unclosed file.*icc", ResourceWarning)
        return bytes(document.write_pdf(pdf_variant="pdf/a-3b", output_intent="srgb", attachments=attached))


def _font_size_rule(html: str, anchor: str, most_pages: int, lay_out: Callable[[str, str], Any]) -> str:
    """CSS for the largest type at which a section keeps to its pages. Past the smallest it runs on, uncut."""

    def rule(scale: float) -> str:
        return f"#{anchor} {{ font-size: {BODY_SIZE * scale:.2f}pt }}"

    @cache
    def extent(scale: float) -> tuple[int, int]:
        """Its pages, and how many of its charts miss the first one."""
        pages = lay_out(html, rule(scale) + _STAND_IN_PAGE_NUMBERS).pages
        return len(pages), sum(name.startswith("figure") for page in pages[1:] for name in page.anchors)

    if extent(1)[0] == 1:
        return rule(1)
    # Slightly smaller type is better than a last page with a few lines on it, or a gap where a chart just missed.
    goal = min(extent(_SLIGHTLY_SMALLER_SCALE), (most_pages, math.inf))
    return rule(next((scale for scale in _TYPE_SCALES if extent(scale) <= goal), _TYPE_SCALES[-1]))


def _own_files_fetcher(logo: str | None) -> Any:
    """A fetcher for WeasyPrint that refuses every address but those of the fonts and the logo."""
    from weasyprint.urls import URLFetcher, URLFetcherResponse

    allowed = {path.as_uri(): path.read_bytes() for path in fonts.FILES.values()}
    if logo:
        allowed[logo] = base64.b64decode(logo.partition(",")[2])

    class OwnFilesOnly(URLFetcher):  # type: ignore[misc]
        def fetch(self, url: str, headers: object = None) -> Any:
            if url not in allowed:
                raise ValueError("a dossier loads nothing but its own fonts and logo")
            return URLFetcherResponse(url, allowed[url])

    return OwnFilesOnly()
