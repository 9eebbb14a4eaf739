"""The dossier's translations: one gettext catalogue for each language but English."""

import gettext
import re
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel.messages import Catalog

_FOLDER = Path(__file__).parent
_CATALOGUE = "{code}/LC_MESSAGES/dossier.po"
# A heading, a list item or a paragraph. The page's title is none of them: the dossier prints the check's own.
_PASSAGE = re.compile(r"^(?P<mark>##+ |- )?(?P<words>[^#\s].*(?:\n(?!\s*$|- |#).+)*)", re.MULTILINE)


def languages() -> list[str]:
    """English, and each language that has a catalogue."""
    return ["en", *sorted(path.parts[-3] for path in _FOLDER.glob(_CATALOGUE.format(code="*")))]


def catalogue_path(code: str) -> Path:
    return _FOLDER / _CATALOGUE.format(code=code)


def read_catalogue(path: Path) -> "Catalog":
    from babel.messages.pofile import read_po

    with path.open("rb") as file:
        return read_po(file, abort_invalid=True)


@cache
def translations(code: str) -> gettext.NullTranslations:
    """Compiled in memory. A message that is untranslated or fuzzy stays in English."""
    if code == "en":
        return gettext.NullTranslations()
    from babel.messages.mofile import write_mo

    compiled = BytesIO()
    write_mo(compiled, read_catalogue(catalogue_path(code)))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)


def passages(page: str) -> list[str]:
    """The messages of a method page, which stay the same when its lines are wrapped anew."""
    return [_unwrapped(passage) for passage in _PASSAGE.finditer(page)]


def translated_page(page: str, code: str) -> str:
    """A passage that the catalogue lacks, as in a bank's own check, is left exactly as it was written."""

    def translated(passage: re.Match[str]) -> str:
        english = _unwrapped(passage)
        wording = translations(code).gettext(english)
        return passage[0] if wording == english else (passage["mark"] or "") + wording

    return _PASSAGE.sub(translated, page)


def _unwrapped(passage: re.Match[str]) -> str:
    return " ".join(passage["words"].split())
