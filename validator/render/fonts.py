"""The dossier's one typeface: its files, the width of text set in it, and the subset that a page embeds."""

import io
import re
import string
from functools import cache
from itertools import pairwise
from pathlib import Path

import font_source_sans_pro
from fontTools.ttLib import TTFont

FAMILY = "Dossier Sans"
"""The name under which pages embed Source Sans Pro, whose licence (SIL OFL 1.1) keeps its own name from a subset."""
FILES = {
    weight: Path(font_source_sans_pro.font_directory) / f"SourceSansPro-{name}.ttf"
    for weight, name in {400: "Regular", 600: "Semibold"}.items()
}
"""The typeface's file for each weight."""
_LONG_WORD = re.compile(r"\S{28,}")
"""Matches a word so long that a line may break inside it, after an underscore."""
_LICENCE_NAME_IDS = [0, 13, 14]
"""The records of a font's name table that a subset keeps: the copyright, the licence and its address."""


@cache
def _character_widths(weight: int) -> dict[str, float]:
    """The width of each character that the typeface has, in ems."""
    with TTFont(FILES[weight]) as font:
        metrics, em = font["hmtx"], font["head"].unitsPerEm
        return {chr(code): metrics[glyph][0] / em for code, glyph in font.getBestCmap().items()}


def width(text: str, size: float, *, bold: bool = False) -> float:
    """The width of a line of text, in points. A character that the typeface lacks is allowed a full square."""
    widths = _character_widths(600 if bold else 400)
    return size * sum(widths.get(character, 1.0) for character in text)


def lacking(text: str) -> set[str]:
    """The visible characters of the text that the typeface does not have."""
    return {character for character in set(text) - _character_widths(400).keys() if character.isprintable()}


def shorten(text: str, room: float, size: float, *, tail: float = 1 / 3) -> str:
    """Cut text to fit `room`, with an ellipsis. The share `tail` comes from its end, where long names differ."""
    keep = min(len(text), int(room / size * 5))
    short = text
    while keep > 2 and width(short, size) > room:
        keep -= 1
        end = int(keep * tail)
        short = f"{text[: keep - end].rstrip()}…{text[len(text) - end :].lstrip()}"
    return short


def split_long_words(text: str) -> list[str]:
    """Split where a very long name may break although it has no space: after its underscores."""
    long_words = _LONG_WORD.finditer(text)
    cuts = [end + 1 for word in long_words for end in range(*word.span()) if text[end] == "_"]
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def wrap(text: str, room: float, size: float, *, bold: bool = False) -> list[str]:
    """Break text at spaces into lines that fit `room`. A word wider than that keeps a line to itself."""
    lines: list[str] = []
    for word in text.replace("\n", " ").split(" "):
        if lines and width(f"{lines[-1]} {word}", size, bold=bold) <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def subset(weight: int, text: str) -> bytes:
    """A WOFF font with just enough in it to set `text`."""
    from fontTools.subset import Options, Subsetter

    options = Options(layout_features=["kern"], hinting=False)
    options.drop_tables += ["GSUB", "BASE"]
    subsetter = Subsetter(options)
    subsetter.populate(text="".join(set(text + string.printable)))
    with TTFont(FILES[weight], recalcTimestamp=False, recalcBBoxes=False, lazy=True) as font:
        # Left in, the names would be checked against every kerning pair, which doubles the time.
        table = font["name"]
        del font["name"]
        subsetter.subset(font)
        table.names = [name for name in table.names if name.nameID in _LICENCE_NAME_IDS and name.platformID == 3]
        font["name"] = table
        names = {1: FAMILY, 2: "Regular", 4: f"{FAMILY} {weight}", 6: f"{FAMILY.replace(' ', '')}-{weight}"}
        for record, name in names.items():
            table.setName(name, record, platformID=3, platEncID=1, langID=0x409)
        # Not WOFF2: Brotli takes longer than the few kilobytes are worth.
        font.flavor = "woff"
        font.save(packed := io.BytesIO())
    return packed.getvalue()
