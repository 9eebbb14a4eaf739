"""Saves a sheet with Matplotlib as SVG, reduced to an element that a page can hold many of."""

import io
import re
import warnings
from xml.etree import ElementTree

import matplotlib
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import PathPatch
from matplotlib.text import Text
from matplotlib.transforms import TransformedBbox

from validator.render import fonts
from validator.render.charts.sheet import MISSING_GLYPH, Lettering, Shape, Sheet
from validator.render.style import CHART_SIZE

_EXCESS_DECIMALS = re.compile(r"(\.\d\d)\d+")
_NO_ROTATION = re.compile(r"rotate\(-?0 ")
_INHERITED = {"font-size", "font-family", "text-anchor"}


def inline_svg(sheet: Sheet, anchor: str, description: str) -> str:
    """Drops the prologue, the style sheet that would reach the whole page, and the group around each shape."""
    saved = ElementTree.fromstring(_saved(sheet, salt=anchor))
    root = ElementTree.Element(
        "svg",
        {
            "xmlns": "http://www.w3.org/2000/svg",
            "viewBox": saved.attrib["viewBox"],
            "role": "img",
            "aria-label": description,
            "font-family": f"{fonts.FAMILY}, sans-serif",
            "font-size": str(CHART_SIZE),
        },
    )
    for element in saved.iter():
        element.tag, element.tail = element.tag.rpartition("}")[2], None
        if element.tag in ("path", "text", "clipPath"):
            # WeasyPrint would read a `style` attribute as the page's own CSS.
            declarations = element.attrib.pop("style", "").split("; ")
            look = element.attrib | dict(one.split(": ") for one in declarations if one)
            element.attrib = {
                name: _EXCESS_DECIMALS.sub(r"\1", " ".join(value.split()))
                for name, value in look.items()
                if name not in _INHERITED and not _NO_ROTATION.match(value)
            }
            root.append(element)
    return ElementTree.tostring(root, encoding="unicode")


def _saved(sheet: Sheet, salt: str) -> bytes:
    """`salt` makes the ids in an SVG the same on every run, and different from those of other charts."""
    figure = Figure(figsize=(sheet.width / 72, sheet.height / 72), dpi=72, frameon=False)
    upright = sheet.upright(1)
    font = FontProperties(fname=fonts.FILES[400], size=CHART_SIZE)
    for layer in sheet.layers:
        artist = _text(layer, font) if isinstance(layer, Lettering) else _patch(layer)
        artist.set_transform(upright)
        artist.set_zorder(0)
        if isinstance(layer, Shape) and layer.window:
            artist.set_clip_box(TransformedBbox(layer.window, upright))
        figure.add_artist(artist)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": salt}), warnings.catch_warnings():
        # Text stays text, so whatever shows it finds a missing character in another typeface.
        warnings.filterwarnings("ignore", MISSING_GLYPH)
        figure.savefig(saved := io.BytesIO(), format="svg")
    return saved.getvalue()


def _text(line: Lettering, font: FontProperties) -> Artist:
    left, baseline, text, colour, slant = line
    return Text(
        left,
        baseline,
        text,
        color=colour,
        fontproperties=font,
        rotation=slant,
        rotation_mode="anchor",
        parse_math=False,
    )


def _patch(shape: Shape) -> Artist:
    pattern = (0, shape.dashes) if shape.dashes else "solid"
    join = "miter" if shape.fill else "round"
    return PathPatch(shape.path, fc=shape.fill or "none", ec=shape.edge, lw=shape.width, ls=pattern, joinstyle=join)
