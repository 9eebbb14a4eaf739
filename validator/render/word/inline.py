"""What stands inside a paragraph: styled words, links, ratings, fields and bookmarks."""

import re
from collections.abc import Iterator
from copy import deepcopy
from itertools import count

from validator.language import Language
from validator.render.outline.parts import Badge, Words
from validator.render.word.markup import Element, literal, paragraph, w

_SPAN_STYLES = {"name": "Name", "strong": "Strong", "code": "Code", "quiet": "Quiet"}
_RATING_STYLES = {"green": "RatingGreen", "amber": "RatingAmber", "red": "RatingRed", "failed": "RatingRed"}
_BREAKS = {"\n": "br", "\t": "tab"}


class Inline:
    def __init__(self, language: Language) -> None:
        self.text = language.text
        self._bookmarks = count(1)

    def run(self, text: str, style: str | None = None, *direct: Element) -> Element:
        pieces = filter(None, re.split("([\n\t])", self.text(text)))
        look = w("rPr", w("rStyle", val=style) if style else None, *direct) if style or direct else None
        return w("r", look, *(w(_BREAKS[piece]) if piece in _BREAKS else literal(piece) for piece in pieces))

    def words(self, words: Words, *, bold: bool = False) -> Iterator[Element]:
        """`bold` is for a paragraph that is bold already, where Word would read a bold style as "not bold"."""
        for text, style, anchor in words:
            if anchor and style == "page":
                yield self.run(text)
                yield from self.page_of(anchor)
            elif anchor:
                yield link(anchor, self.run(text, "Hyperlink"))
            elif bold and style in ("name", "strong"):
                yield self.run(text, _SPAN_STYLES[style], w("b"))
            else:
                yield self.run(text, _SPAN_STYLES.get(style))

    def badge(self, badge: Badge, *direct: Element, worded: bool = True) -> Element:
        # The PDF enlarges a bullet, which here would stretch the line.
        shape = badge.shape.replace("•", "●")
        text = f"{shape}\N{NO-BREAK SPACE}" * bool(shape) + badge.word * worded
        return self.run(text, _RATING_STYLES.get(badge.standing, "RatingNone"), *direct)

    def field(self, instruction: str, shown: str, style: str | None = None, *direct: Element) -> list[Element]:
        """`shown` stands until a word processor works the field out."""
        runs = [*field_start(instruction), self.run(shown, style, *direct), field_end()]
        if (look := runs[-2].find("{*}rPr")) is not None:
            for run in [*runs[:-2], runs[-1]]:
                run.insert(0, deepcopy(look))
        return runs

    def page_of(self, anchor: str) -> list[Element]:
        return self.field(f"PAGEREF {_bookmark(anchor)} \\h", "–")

    def marked(self, anchor: str, *content: Element) -> list[Element]:
        key = next(self._bookmarks)
        return [w("bookmarkStart", id=key, name=_bookmark(anchor)), *content, w("bookmarkEnd", id=key)]

    def caption(self, label: str, title: Words, sequence: str | None, anchor: str = "") -> Element:
        """With a `sequence`, Word counts it, and offers it for cross-references and lists of figures."""
        before, number, after = re.split(r"(\d+)", label, maxsplit=1)

        def quiet(text: str) -> Element:
            return self.run(text, "Quiet", w("b", val=0))

        counted = (
            self.field(f"SEQ {sequence} \\* ARABIC", number, "Quiet", w("b", val=0)) if sequence else [quiet(number)]
        )
        runs = [quiet(before), *counted, quiet(f"{after}\N{EM SPACE}")]
        return paragraph("Caption", *(self.marked(anchor, *runs) if anchor else runs), *self.words(title, bold=True))


def link(anchor: str, *content: Element) -> Element:
    return w("hyperlink", *content, anchor=_bookmark(anchor))


def field_start(instruction: str) -> list[Element]:
    pieces = (
        w("fldChar", fldCharType="begin"),
        literal(f" {instruction} ", "instrText"),
        w("fldChar", fldCharType="separate"),
    )
    return [w("r", piece) for piece in pieces]


def field_end() -> Element:
    return w("r", w("fldChar", fldCharType="end"))


def _bookmark(anchor: str) -> str:
    return re.sub(r"\W", "_", anchor)
