"""The dossier's translations: one gettext catalogue for each language but English."""

import re
from collections.abc import Callable
from functools import cache
from gettext import c2py
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from babel.messages import Catalog, Message

MessageId = str | tuple[str, str]
"""A message's English wording. That of a counted message is its singular and its plural."""

_FOLDER = Path(__file__).parent
"""The folder that holds the translation catalogues."""
_CATALOGUE_PATH = "{code}/LC_MESSAGES/dossier.po"
_PASSAGE = re.compile(r"^(?P<mark>##+ |- )?(?P<words>[^#\s].*(?:\n(?!\s*$|- |#).+)*)", re.MULTILINE)
"""Matches a method page's heading, list item or paragraph, but not its title: the dossier prints the check's own."""


def languages() -> list[str]:
    """English, and each language that has a catalogue."""
    return ["en", *sorted(path.parts[-3] for path in _FOLDER.glob(_CATALOGUE_PATH.format(code="*")))]


def catalogue_path(code: str) -> Path:
    """Where a language's catalogue is, or would be."""
    return _FOLDER / _CATALOGUE_PATH.format(code=code)


def read_catalogue(path: Path) -> "Catalog":
    """Parse a `.po` file, and refuse one that is malformed."""
    from babel.messages.pofile import read_po

    with path.open("rb") as file:
        return read_po(file, abort_invalid=True)


def forms(wording: str | tuple[str, ...] | list[str] | None) -> list[str]:
    """A catalogue's wording as a list: its plural forms, or its only form."""
    return list(wording) if isinstance(wording, tuple | list) else [wording or ""]


def finished_entries(catalogue: "Catalog") -> "dict[Any, Message]":
    """The entries that are translated in every form and not fuzzy, by English wording.

    Retired ones are among them, because stored results keep the wording of the version that wrote them.
    """
    entries = [*catalogue.obsolete.values(), *catalogue]
    return {entry.id: entry for entry in entries if entry.id and not entry.fuzzy and all(forms(entry.string))}


@cache
def _translations(code: str) -> "tuple[dict[Any, Message], Callable[[int], int]]":
    """A language's finished entries, and its rule for which plural form a count takes."""
    catalogue = read_catalogue(catalogue_path(code))
    return finished_entries(catalogue), c2py(catalogue.plural_expr)


def translate(english: MessageId, code: str, count: int = 1) -> str:
    """A message's wording in a language, in the form that suits `count`. Until it is translated, the English."""
    if code != "en":
        entries, plural_form = _translations(code)
        if entry := entries.get(english):
            return forms(entry.string)[plural_form(count) if entry.pluralizable else 0]
    return english if isinstance(english, str) else english[count != 1]


def passages(page: str) -> list[str]:
    """The messages of a method page, which stay the same when its lines are wrapped anew."""
    return [_passage_text(passage) for passage in _PASSAGE.finditer(page)]


def translated_page(page: str, code: str) -> str:
    """A method page in a language, passage by passage.

    A passage that the catalogue lacks, as in a bank's own check, is left exactly as it was written.
    """

    def translate_passage(passage: re.Match[str]) -> str:
        english = _passage_text(passage)
        wording = translate(english, code)
        return passage[0] if wording == english else (passage["mark"] or "") + wording

    return _PASSAGE.sub(translate_passage, page)


def _passage_text(passage: re.Match[str]) -> str:
    """A passage's words on one line, without its heading or list mark."""
    return " ".join(passage["words"].split())
