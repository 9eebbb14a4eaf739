"""Typesets the dossier with WeasyPrint."""

import base64
import io
import math
import warnings
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Any

from validator.render import fonts
from validator.render.html import Pages
from validator.render.style import BODY_SIZE

_SHRINKING = (1, 0.95, 0.9, 0.85, 0.8, 0.75, 0.7)
_SLIGHTLY_SMALLER = 0.9
_STAND_IN_PAGES = '.page::after { content: "00" }'  # a section set alone has no other pages to refer to
_INSTALL = """\
The HTML was written but not the PDF, because WeasyPrint cannot load its system libraries. To install them:
  Debian, Ubuntu: sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0
  macOS: brew install pango
  Windows, in an MSYS2 UCRT64 shell: pacman -S mingw-w64-ucrt-x86_64-pango"""


def missing_libraries() -> str | None:
    """What to tell the user, if WeasyPrint cannot run here."""
    try:
        import weasyprint  # noqa: F401
    except OSError:
        return _INSTALL
    return None


def typeset(pages: Pages, attachments: Mapping[str, bytes]) -> bytes:
    """As PDF/A-3b, the archival form that may carry other files."""
    from weasyprint import CSS, HTML, Attachment
    from weasyprint.text.fonts import FontConfiguration

    access = {"url_fetcher": _own_files_only(pages.logo)}
    font_config = FontConfiguration()
    styles = CSS(string=pages.paper_styles(), font_config=font_config, **access)

    def lay_out(html: str, rules: str) -> Any:
        return HTML(string=html, **access).render(font_config, stylesheets=[styles, CSS(string=rules, **access)])

    rules = [
        _fitting_rule(pages.paper(section), section.anchor, section.most_pages, lay_out)
        for section in pages.outline.front
        if section.most_pages
    ]
    now = datetime.now(UTC)
    attached = [
        Attachment(file_obj=io.BytesIO(content), name=name, created=now, modified=now, relationship="Source")
        for name, content in sorted(attachments.items())  # The PDF's index of them must be in order.
    ]
    document = lay_out(pages.paper(), "".join(rules))
    with warnings.catch_warnings():
        # WeasyPrint leaves its colour profile for Python to close.
        warnings.filterwarnings("ignore", "unclosed file.*icc", ResourceWarning)
        return bytes(document.write_pdf(pdf_variant="pdf/a-3b", output_intent="srgb", attachments=attached))


def _fitting_rule(html: str, anchor: str, most_pages: int, lay_out: Callable[[str, str], Any]) -> str:
    """The largest type at which a section keeps to its pages. Past the smallest it runs on: nothing is cut."""

    def rule(scale: float) -> str:
        return f"#{anchor} {{ font-size: {BODY_SIZE * scale:.2f}pt }}"

    @cache
    def sprawl(scale: float) -> tuple[int, int]:
        """Its pages, and how many of its charts miss the first one."""
        pages = lay_out(html, rule(scale) + _STAND_IN_PAGES).pages
        return len(pages), sum(name.startswith("figure") for page in pages[1:] for name in page.anchors)

    if sprawl(1)[0] == 1:
        return rule(1)
    # Slightly smaller type is better than a last page with a few lines on it, or a gap where a chart just missed.
    goal = min(sprawl(_SLIGHTLY_SMALLER), (most_pages, math.inf))
    return rule(next((scale for scale in _SHRINKING if sprawl(scale) <= goal), _SHRINKING[-1]))


def _own_files_only(logo: str | None) -> Any:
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
