"""Saves a canvas with Matplotlib as SVG, reduced to an element that a page can hold many of."""

import io
import re
from xml.etree import ElementTree

import matplotlib
from matplotlib.backends.backend_svg import RendererSVG

from validator.render import fonts
from validator.render.charts.canvas import Canvas, TextLine
from validator.render.style import CHART_SIZE

_EXCESS_DECIMALS = re.compile(r"(\.\d\d)\d+")
"""Matches a number's decimals where it has more than two, so that the SVG can be cut smaller."""


def inline_svg(canvas: Canvas, anchor: str, description: str) -> str:
    """The canvas as an `svg` element, with no prologue and no style sheet that would reach the whole page.

    Call it within `default_settings`, since it changes a setting of Matplotlib's for a moment.
    """
    saved = ElementTree.fromstring(_svg_file(canvas, salt=anchor))
    root = ElementTree.Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=saved.attrib["viewBox"], role="img")
    root.set("aria-label", description)
    root.attrib |= {"font-family": f"{fonts.FAMILY}, sans-serif", "font-size": str(CHART_SIZE)}
    for element in saved.iter():
        element.tag, element.tail = element.tag.rpartition("}")[2], None
        if element.tag in ("path", "text", "clipPath"):
            # WeasyPrint would read a `style` attribute as the page's own CSS.
            declarations = element.attrib.pop("style", "").split("; ")
            attributes = element.attrib | dict(rule.split(": ") for rule in declarations if rule)
            for name, value in attributes.items():
                element.set(name, _EXCESS_DECIMALS.sub(r"\1", " ".join(value.split())))
            root.append(element)
    return ElementTree.tostring(root, encoding="unicode")


def _svg_file(canvas: Canvas, salt: str) -> str:
    """Matplotlib's SVG of the canvas. `salt` makes its ids the same on every run, and unlike other charts'."""
    with matplotlib.rc_context({"svg.hashsalt": salt}):
        renderer = RendererSVG(canvas.width, canvas.height, saved := io.StringIO())  # type: ignore[no-untyped-call]
        for layer in canvas.layers:
            if isinstance(layer, TextLine):
                renderer.writer.element("text", layer.text, _text_attributes(layer))  # type: ignore[no-untyped-call]
            else:
                canvas.paint(layer, renderer, 1)
        renderer.finalize()  # type: ignore[no-untyped-call]
    return saved.getvalue()


def _text_attributes(line: TextLine) -> dict[str, str]:
    """The place and colour of a line. It stays text, so a viewer finds a missing character in another font."""
    x, y = f"{line.left:.2f}", f"{line.baseline:.2f}"
    slant = {"transform": f"rotate({-line.slant:g} {x} {y})"} if line.slant else {}
    return {"x": x, "y": y, "fill": line.colour, **slant}
