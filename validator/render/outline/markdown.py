"""Markdown as parts. It is text throughout: HTML in it is printed as written, and nothing that it names is fetched."""

import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from validator.language import printable
from validator.render.outline.composer import SPACE, join_words
from validator.render.outline.parts import Cell, Paragraph, Part, Row, Span, TablePart, Words, plain_text
from validator.render.outline.review_syntax import ReviewParser

_METHOD_PARSER = MarkdownIt("commonmark", {"html": False, "typographer": True}).enable("smartquotes")
"""The Markdown parser for a check's method page."""
_PROSE_PARSER = ReviewParser(tables=False)
"""The Markdown parser for a reviewer's short texts, such as a response."""
_COMMENTARY_PARSER = ReviewParser(tables=True)
"""The Markdown parser for a reviewer's commentary and opinion."""
_ITEM_MARK = r"(?:\d\d?[.)]|\(?(?:[a-z]|[ivx]+)[.)]|\(\d\d?\)|\*\*+)\s|\d\d?(?:\.\d\d?)+\s+[^\W\da-zа-я]"  # noqa: RUF001
_OWN_LINE = re.compile(rf"[<>≤≥=#|•·▪]|[-+]\d|{_ITEM_MARK}|.*\t|\S+  +\S+  +\S")
"""Matches a line that is not run into the one before: it starts with a sign or an item's mark, or is a pasted row."""
_LIST_TYPES = ("bullet_list", "ordered_list")
"""The parser's names for the nodes that are lists."""
_FIGURE = re.compile(r"(?:\W|[A-Z]{3} )?\d")
"""Matches the start of a figure, such as 5, .5, $5 or EUR 5."""
_NOT_A_PHRASE = re.compile(r"""^[)\]},;:|/]|[(\[{]$|^["'’”»][\s,.;:)]""")
"""Matches what lies between two marks of significance, as in "0.42 (**), income 0.31 (**)"."""
_BETWEEN_ITEMS = (Span("\N{NO-BREAK SPACE}· ", "quiet"),)
"""The dot that parts the items of a list when they are run into one paragraph."""


def method_parts(markdown: str) -> list[Part]:
    """A method page as compact paragraphs with run-in heads. Its title is dropped: the dossier gives the check's."""
    parts: list[Part] = []
    head: Words = ()
    for node in SyntaxTreeNode(_METHOD_PARSER.parse(markdown)).children:
        if node.type == "heading":
            head = () if node.tag == "h1" else (Span(f"{plain_text(_words(node))}. ", "strong"),)
            continue
        if node.type in _LIST_TYPES:
            items = [_words(item) for item in node.children]
            if head:
                parts.append(Paragraph(head + join_words(items, _BETWEEN_ITEMS)))
            else:
                parts += [Paragraph(item, "item") for item in items]
        else:
            parts.append(Paragraph(head + _words(node)))
        head = ()
    return parts


def commentary_parts(markdown: str) -> list[Part]:
    """A reviewer's commentary as paragraphs, lists and tables."""
    return _review_parts(_COMMENTARY_PARSER, markdown)


def prose_lines(markdown: str) -> list[Words]:
    """Markdown as bare lines, for a place with no room for more, such as a finding's entry."""
    parts = _review_parts(_PROSE_PARSER, markdown)
    bullet = (Span("• "),)
    return [bullet * (part.role == "item") + part.words for part in parts if isinstance(part, Paragraph)]


def _review_parts(parser: MarkdownIt, markdown: str) -> list[Part]:
    return list(_block_parts(SyntaxTreeNode(parser.parse(markdown)).children, re.split(r"\r\n?|\n", markdown)))


def _block_parts(nodes: Sequence[SyntaxTreeNode], source: Sequence[str]) -> Iterator[Part]:
    """Markdown's block nodes as parts, with nested lists flattened. `source` holds the lines that were typed."""
    for node in nodes:
        if node.type == "heading":
            yield Paragraph((Span(plain_text(_words(node)), "strong"),))
        elif node.type in _LIST_TYPES:
            for item, mark in zip(node.children, _item_marks(node), strict=True):
                opens_with_words = bool(item.children) and item.children[0].type == "paragraph"
                first, *others = _lines(item.children[0]) if opens_with_words else [()]
                yield Paragraph((Span(f"{mark} "), *first)) if mark else Paragraph(first, "item")
                yield from map(Paragraph, others)
                yield from _block_parts(item.children[opens_with_words:], source)
        elif node.type == "table":
            rows = [[Cell(_words(cell)) for cell in row.children] for part in node.children for row in part.children]
            yield TablePart(rows[0], [Row(cells) for cells in rows[1:]])
        elif node.type in ("code_block", "fence"):
            if not re.fullmatch(r"[A-Za-z]*", node.info.strip()):  # More than the name of the code's language.
                yield Paragraph((Span(printable(node.markup + node.info)),))
            yield from (Paragraph((Span(printable(line), "code"),)) for line in node.content.splitlines() if line)
        elif node.type == "hr" and node.map:
            yield Paragraph((Span(source[node.map[0]].strip()),))
        else:
            yield from map(Paragraph, _lines(node))


def _item_marks(node: SyntaxTreeNode) -> list[str]:
    """What is printed before each item of a list: its number or sign as typed, or nothing for a bullet."""
    items = node.children
    if node.type == "ordered_list":
        numbers = [item.info for item in items]
        if set(numbers) == {"1"}:  # Markdown's way of asking for the items to be counted.
            numbers = [str(number) for number in range(1, len(items) + 1)]
        return [number + node.markup for number in numbers]
    return [node.markup * _has_signs(node)] * len(items)


def _has_signs(node: SyntaxTreeNode) -> bool:
    """Whether a list's marks may be signs: plus, minus before a figure or next to a plus, or one before no word."""
    texts = [plain_text(_words(item)) for item in node.children]
    if node.markup == "+" or (len(texts) == 1 and not texts[0][:1].isalpha()):
        return True
    is_beside_plus = any(other and other.markup == "+" for other in (node.previous_sibling, node.next_sibling))
    return node.markup == "-" and (is_beside_plus or any(map(_FIGURE.match, texts)))


def _lines(paragraph: SyntaxTreeNode) -> list[Words]:
    """A paragraph's words, in one line but where the reviewer plainly meant to begin a new one."""
    lines: list[list[Span]] = [[]]
    for node in paragraph.children[0].children:
        after = node.next_sibling
        if node.type == "hardbreak" or (node.type == "softbreak" and _OWN_LINE.match(_text_of(after))):
            lines.append([])
        else:
            lines[-1] += _spans(node)
    return list(map(tuple, lines))


def _words(node: SyntaxTreeNode) -> Words:
    """A Markdown node's text as one styled line."""
    return tuple(_spans(node))


def _spans(node: SyntaxTreeNode) -> Iterator[Span]:
    """The text of a node and of all that it holds, with its bold and code."""
    if node.type in ("text", "text_special"):
        yield Span(printable(node.content), "tabbed" if "\t" in node.content else "plain")
    elif node.type in ("code_inline", "code_block", "fence"):
        yield Span(printable(node.content.strip()), "code")
    elif node.type in ("softbreak", "hardbreak"):
        yield from SPACE
    else:
        inner = join_words(map(_words, node.children), SPACE if node.type.endswith(("list", "item")) else ())
        if node.type == "strong" and _is_bold(node, plain_text(inner)):
            inner = tuple(span._replace(style="strong") for span in inner)
        elif node.type in ("strong", "em"):
            # There is no italic to show it in, and the marks may belong to PD*LGD*EAD or to a label such as _MISSING_.
            inner = (Span(node.markup), *inner, Span(node.markup))
        elif node.type == "link" and not node.attrs["href"]:
            inner = (Span("["), *inner, Span("]()"))
        yield from inner
        # An address is printed for the reader to follow, and is never a link or a source.
        if node.type == "link" and node.attrs["href"] not in ("", plain_text(inner)):
            title = f' "{node.attrs["title"]}"' if "title" in node.attrs else ""
            yield Span(printable(f" ({node.attrs['href']}{title})"), "quiet")


def _is_bold(node: SyntaxTreeNode, text: str) -> bool:
    """Whether the doubled marks mean bold, unlike those of x**2 + y**2 and of a label such as __MISSING__."""
    if node.markup == "__":
        return " " in text
    return not (re.search(r"[A-Za-z0-9)]$", _text_of(node.previous_sibling)) or _NOT_A_PHRASE.search(text))


def _text_of(node: SyntaxTreeNode | None) -> str:
    """The node's text, if it is plain text."""
    return node.content if node and node.type == "text" else ""
