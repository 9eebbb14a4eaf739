"""What stands inside a paragraph: styled words, links, ratings, fields and bookmarks."""

import re
from collections.abc import Iterator
from copy import deepcopy

from validator.language import printable
from validator.render.outline.parts import Badge, Words
from validator.render.word.markup import Element, paragraph, prop, text_element, w

_SPAN_STYLES = {"name": "Name", "strong": "Strong", "code": "Code", "quiet": "Quiet"}
"""Word's character style for each style of text in the outline."""
_RATING_STYLES = {"green": "RatingGreen", "amber": "RatingAmber", "red": "RatingRed", "failed": "RatingRed"}
"""Word's character style for each rating."""
_BREAK_TAGS = {"\n": "br", "\t": "tab"}
"""Word's tags for a line break and a tab."""


def run(text: str, style: str | None = None, *direct: Element) -> Element:
    """A run of text in a character style. `direct` are further properties."""
    pieces = filter(None, re.split("([\n\t])", printable(text)))
    look = w("rPr", prop("rStyle", style) if style else None, *direct) if style or direct else None
    content = (w(_BREAK_TAGS[piece]) if piece in _BREAK_TAGS else text_element(piece) for piece in pieces)
    return w("r", look, *content)


def quiet_run(text: str) -> Element:
    """A grey run that is not bold, for the number of a heading or a caption."""
    return run(text, "Quiet", prop("b", 0))


def word_runs(words: Words, *, bold: bool = False) -> Iterator[Element]:
    """The outline's spans as runs and links.

    `bold` is for a paragraph that is bold already, where Word would read a bold style as "not bold".
    """
    for text, style, anchor in words:
        if anchor and style == "page":
            yield run(text)
            yield from page_field(anchor)
        elif anchor:
            yield link(anchor, run(text, "Hyperlink"))
        elif bold and style in ("name", "strong"):
            yield run(text, _SPAN_STYLES[style], w("b"))
        else:
            yield run(text, _SPAN_STYLES.get(style))


def badge_run(badge: Badge, *direct: Element, worded: bool = True) -> Element:
    """A rating's shape and, if `worded`, its word, in the rating's colour."""
    # The PDF enlarges a bullet, which here would stretch the line.
    shape = badge.shape.replace("•", "●")
    text = f"{shape}\N{NO-BREAK SPACE}" * bool(shape) + badge.word * worded
    return run(text, _RATING_STYLES.get(badge.standing, "RatingNone"), *direct)


def field(instruction: str, shown: str, style: str | None = None, *direct: Element) -> list[Element]:
    """A Word field, such as a page number, as runs. `shown` stands until a word processor works it out."""
    runs = [*field_start(instruction), run(shown, style, *direct), field_end()]
    if (look := runs[-2].find("{*}rPr")) is not None:
        for marker in [*runs[:-2], runs[-1]]:
            marker.insert(0, deepcopy(look))
    return runs


def page_field(anchor: str) -> list[Element]:
    """A field that gives the page of an anchor."""
    return field(f"PAGEREF {_bookmark_name(anchor)} \\h", "–")


def bookmark(anchor: str, *content: Element) -> list[Element]:
    """The content inside a bookmark, which links can lead to. It is numbered when the document is saved."""
    return [w("bookmarkStart", id=0, name=_bookmark_name(anchor)), *content, w("bookmarkEnd", id=0)]


def caption(label: str, title: Words, sequence: str | None, anchor: str = "") -> Element:
    """A caption. With a `sequence`, Word counts it and offers it for cross-references and lists of figures."""
    before, number, after = re.split(r"(\d+)", label, maxsplit=1)
    instruction = f"SEQ {sequence} \\* ARABIC"
    counted = field(instruction, number, "Quiet", prop("b", 0)) if sequence else [quiet_run(number)]
    runs = [quiet_run(before), *counted, quiet_run(f"{after}\N{EM SPACE}")]
    return paragraph("Caption", *(bookmark(anchor, *runs) if anchor else runs), *word_runs(title, bold=True))


def text_paragraph(style: str, text: str, *, keep: bool = False) -> Element:
    """A paragraph of plain text in a named style."""
    return paragraph(style, run(text), keep=keep)


def link(anchor: str, *content: Element) -> Element:
    """The content as a link to an anchor in the document."""
    return w("hyperlink", *content, anchor=_bookmark_name(anchor))


def field_start(instruction: str) -> list[Element]:
    """The runs that open a field, up to the text that it shows."""
    begin, separate = (w("fldChar", fldCharType=kind) for kind in ("begin", "separate"))
    return [w("r", piece) for piece in (begin, text_element(f" {instruction} ", "instrText"), separate)]


def field_end() -> Element:
    """The run that closes a field."""
    return w("r", w("fldChar", fldCharType="end"))


def _bookmark_name(anchor: str) -> str:
    return re.sub(r"\W", "_", anchor)
