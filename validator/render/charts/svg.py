"""Reduces Matplotlib's SVG file to an element that a page can hold many of."""

import re
from xml.etree import ElementTree

from validator.render import fonts
from validator.render.charts.sheet import Sheet
from validator.render.style import CHART_SIZE

_EXCESS_DECIMALS = re.compile(r"(\.\d\d)\d+")
_NO_ROTATION = re.compile(r"rotate\(-?0 ")
_INHERITED = {"font-size", "font-family", "text-anchor"}


def inline_svg(sheet: Sheet, anchor: str, description: str) -> str:
    """Drops the prologue, the style sheet that would reach the whole page, and the group around each shape."""
    saved = ElementTree.fromstring(sheet.save("svg", salt=anchor))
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
