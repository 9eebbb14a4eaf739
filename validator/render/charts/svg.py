"""Saves a sheet with Matplotlib as SVG, reduced to an element that a page can hold many of."""

import io
import re
from xml.etree import ElementTree

import matplotlib
from matplotlib.backends.backend_svg import RendererSVG

from validator.render import fonts
from validator.render.charts.sheet import Lettering, Sheet
from validator.render.style import CHART_SIZE

_EXCESS_DECIMALS = re.compile(r"(\.\d\d)\d+")


def inline_svg(sheet: Sheet, anchor: str, description: str) -> str:
    """Drops the prologue, and the style sheet that would reach the whole page."""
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
                name: _EXCESS_DECIMALS.sub(r"\1", " ".join(value.split())) for name, value in look.items()
            }
            root.append(element)
    return ElementTree.tostring(root, encoding="unicode")


def _saved(sheet: Sheet, salt: str) -> str:
    """`salt` makes the ids in an SVG the same on every run, and different from those of other charts."""
    with matplotlib.rc_context({"svg.hashsalt": salt}):
        renderer = RendererSVG(sheet.width, sheet.height, saved := io.StringIO())  # type: ignore[no-untyped-call]
        for layer in sheet.layers:
            if isinstance(layer, Lettering):
                renderer.writer.element("text", layer.text, _placing(layer))  # type: ignore[no-untyped-call]
            else:
                sheet.paint(layer, renderer, 1)
        renderer.finalize()  # type: ignore[no-untyped-call]
    return saved.getvalue()


def _placing(line: Lettering) -> dict[str, str]:
    """Text stays text, so whatever shows it finds a missing character in another typeface."""
    x, y = f"{line.left:.2f}", f"{line.baseline:.2f}"
    slant = {"transform": f"rotate({-line.slant:g} {x} {y})"} if line.slant else {}
    return {"x": x, "y": y, "fill": line.colour, **slant}
