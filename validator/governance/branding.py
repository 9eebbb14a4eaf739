"""Reads a brand file: the bank's name, logo, colours, paper and templates."""

import base64
import io
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from validator.errors import InputError, Problems
from validator.governance.stored import read
from validator.results.brand import Brand, Colour, Paper
from validator.settings import Section, parse_section, read_toml
from validator.spec.values import AnyCase

_LOGO_PIXELS = (1200, 400)
"""The greatest width and height at which a logo is kept."""
_LEAST_CONTRAST = 3
"""The least contrast ratio of the bank's colour with white: that of WCAG 2 for large text."""


def _require_dark_enough(colour: str) -> str:
    """Refuse a colour that is too light for headings on white."""
    channels = [byte / 255 for byte in bytes.fromhex(colour[1:])]
    red, green, blue = (
        channel / 12.92 if channel <= 0.04045 else ((channel + 0.055) / 1.055) ** 2.4 for channel in channels
    )
    if 1.05 / (0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05) < _LEAST_CONTRAST:
        raise ValueError("is too light for headings on white; choose a darker shade")
    return colour


class _BrandFile(Section):
    """What a brand file may say."""

    name: str | None = None
    logo: Path | None = None
    colour: Annotated[Colour, AfterValidator(_require_dark_enough)] = Brand().colour
    """The colour of headings and the cover."""
    model_colours: list[Colour] = []
    paper: Annotated[Paper, AnyCase] = "a4"
    templates: Path | None = None
    """The folder of the bank's own templates."""


def read_brand(path: Path) -> Brand:
    """The look that a brand file describes, with its logo and templates read in."""
    problems = Problems()
    brand = parse_section(_BrandFile, read_toml(path), str(path), problems)
    problems.raise_if_any()
    return Brand(
        **brand.model_dump(exclude={"logo", "templates"}),
        logo=_logo_as_png(path.parent / brand.logo) if brand.logo else None,
        templates=_read_templates(path.parent / brand.templates) if brand.templates else {},
    )


def _logo_as_png(path: Path) -> str:
    """The logo in base 64, saved afresh so that it is small, in the colours that PDF/A expects and without metadata."""
    from PIL import Image, ImageOps

    try:
        with Image.open(io.BytesIO(read(path)), formats=["PNG", "JPEG"]) as original:
            picture = ImageOps.exif_transpose(original).convert("RGBA")
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise InputError(f"{path} is not a PNG or JPEG picture of a usual size. Export the logo as PNG.") from None
    picture.thumbnail(_LOGO_PIXELS)
    picture.info.clear()
    picture.save(packed := io.BytesIO(), "PNG")
    return base64.b64encode(packed.getvalue()).decode()


def _read_templates(folder: Path) -> dict[str, str]:
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder. Paths in a brand file start from its own folder.")
    templates = {}
    for path in sorted(path for path in folder.iterdir() if path.suffix in (".html", ".css")):
        if path.is_symlink():
            raise InputError(f"{path} is a link, which could bring any file into the dossier. Copy the template here.")
        try:
            templates[path.name] = read(path).decode("utf-8-sig")
        except UnicodeError:
            raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    return templates
