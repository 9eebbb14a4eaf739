"""Builds WordprocessingML elements. The objects of python-docx are too slow for thousands of cells.

Word refuses a file whose properties are not in the order of its schema, so callers keep to that order.
"""

from docx.oxml.ns import nsmap
from lxml import etree

Element = etree._Element
_W = f"{{{nsmap['w']}}}"
_COMPATIBILITY = "http://schemas.openxmlformats.org/markup-compatibility/2006"
_WORD_2013 = "http://schemas.microsoft.com/office/word/2012/wordml"
_NAMESPACES = {"w": nsmap["w"]}


def w(tag: str, /, *children: Element | None, **attributes: object) -> Element:
    """Children that are None are left out."""
    element = etree.Element(_W + tag, {_W + name: str(value) for name, value in attributes.items()}, _NAMESPACES)
    element.extend(child for child in children if child is not None)
    return element


def flag(tag: str, is_set: object) -> Element | None:
    return w(tag) if is_set else None


def literal(text: str, tag: str = "t") -> Element:
    element = w(tag)
    element.text = text
    element.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    return element


def paragraph(style: str, *content: Element, keep: bool = False, direct: tuple[Element, ...] = ()) -> Element:
    """`keep` holds it on the page of the next one; `direct` are properties beyond those of its style."""
    return w("p", w("pPr", w("pStyle", val=style), flag("keepNext", keep), *direct), *content)


def only_in_word(*runs: Element) -> Element:
    """Runs for readers that know the markup of Word 2013. LibreOffice skips them."""
    alternatives = etree.Element(
        f"{{{_COMPATIBILITY}}}AlternateContent", nsmap={"mc": _COMPATIBILITY, "w15": _WORD_2013}
    )
    etree.SubElement(alternatives, f"{{{_COMPATIBILITY}}}Choice", Requires="w15").extend(runs)
    etree.SubElement(alternatives, f"{{{_COMPATIBILITY}}}Fallback")
    return alternatives


def twips(points: float) -> int:
    return round(points * 20)


def rgb(colour: str) -> str:
    return colour.removeprefix("#").upper()


def shading(colour: str) -> Element:
    return w("shd", val="clear", color="auto", fill=rgb(colour))


def border(side: str, colour: str, width: float = 0.5, space: int = 0) -> Element:
    return w(side, val="single", sz=round(width * 8), space=space, color=rgb(colour))
