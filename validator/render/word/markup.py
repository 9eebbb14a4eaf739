"""Builds WordprocessingML elements. The objects of python-docx are too slow for thousands of cells.

Word refuses a file whose properties are not in the order of its schema, so callers keep to that order.
"""

from collections.abc import Sequence

from docx.oxml.ns import nsmap
from lxml import etree

Element = etree._Element
_W = f"{{{nsmap['w']}}}"
"""The prefix of a tag in Word's namespace, as lxml writes it."""
_COMPATIBILITY = "http://schemas.openxmlformats.org/markup-compatibility/2006"
"""The XML namespace of markup compatibility, which marks content that only some readers take."""
_MC = f"{{{_COMPATIBILITY}}}"
"""The prefix of a tag in the namespace of markup compatibility."""
_WORD_2013 = "http://schemas.microsoft.com/office/word/2012/wordml"
"""The XML namespace of what Word 2013 added to the format."""
_NAMESPACES = {"w": nsmap["w"]}


def w(tag: str, /, *children: Element | None, **attributes: object) -> Element:
    """An element in Word's `w:` namespace. Children that are None are left out."""
    element = etree.Element(_W + tag, {_W + name: str(value) for name, value in attributes.items()}, _NAMESPACES)
    element.extend(child for child in children if child is not None)
    return element


def prop(tag: str, value: object) -> Element:
    """A property whose only attribute is its value, as most of Word's are."""
    return w(tag, val=value)


def flag(tag: str, is_set: object) -> Element | None:
    """An empty element that switches a property on, or None."""
    return w(tag) if is_set else None


def text_element(text: str, tag: str = "t") -> Element:
    """An element that holds text, with its spaces kept."""
    element = w(tag)
    element.text = text
    element.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    return element


def paragraph(style: str, *content: Element, keep: bool = False, direct: Sequence[Element] = ()) -> Element:
    """A paragraph in a named style. `keep` holds it on the next one's page; `direct` are further properties."""
    return w("p", w("pPr", prop("pStyle", style), flag("keepNext", keep), *direct), *content)


def only_in_word(*runs: Element) -> Element:
    """Runs for readers that know the markup of Word 2013. LibreOffice skips them."""
    alternatives = etree.Element(f"{_MC}AlternateContent", nsmap={"mc": _COMPATIBILITY, "w15": _WORD_2013})
    etree.SubElement(alternatives, f"{_MC}Choice", Requires="w15").extend(runs)
    etree.SubElement(alternatives, f"{_MC}Fallback")
    return alternatives


def twips(points: float) -> int:
    """Points in Word's unit, the twentieth of a point."""
    return round(points * 20)


def hex_digits(colour: str) -> str:
    """A colour as Word writes it, without the #."""
    return colour.removeprefix("#").upper()


def shading(colour: str) -> Element:
    """A background colour."""
    return w("shd", val="clear", color="auto", fill=hex_digits(colour))


def border(side: str, colour: str, width: float = 0.5, space: int = 0) -> Element:
    """A line along one side of a paragraph, cell or table."""
    return w(side, val="single", sz=round(width * 8), space=space, color=hex_digits(colour))


def cell_margins(tag: str, across: float, down: float) -> Element:
    """The padding of one cell (`tcMar`) or of all the cells of a table (`tblCellMar`)."""
    sides = {"top": down, "left": across, "bottom": down, "right": across}
    return w(tag, *(w(side, w=twips(size), type="dxa") for side, size in sides.items()))
