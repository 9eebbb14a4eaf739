"""Markdown as parts. It is text throughout: HTML in it is printed as written, and nothing that it names is fetched."""

from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from validator.language import printable
from validator.render.outline.composer import SPACE, join_words
from validator.render.outline.parts import Cell, Paragraph, Part, Row, Span, TablePart, Words, plain_text

_METHOD_PARSER = MarkdownIt("commonmark", {"html": False, "typographer": True}).enable("smartquotes")
"""The Markdown parser for a check's method page."""
# A line such as "[1]: Annual report" would vanish as the definition of a link.
_PROSE_PARSER = MarkdownIt("commonmark", {"html": False}).disable("reference")
"""The Markdown parser for a reviewer's short texts, such as a response. It reads no tables."""
_COMMENTARY_PARSER = MarkdownIt("commonmark", {"html": False}).disable("reference").enable("table")
"""The Markdown parser for a reviewer's commentary and opinion, which may hold tables."""
_LIST_TYPES = ("bullet_list", "ordered_list")
"""The parser's names for the nodes that are lists."""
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
    return list(_block_parts(SyntaxTreeNode(_COMMENTARY_PARSER.parse(markdown)).children))


def prose_lines(markdown: str) -> list[Words]:
    """Markdown as bare lines, for a place with no room for more, such as a finding's entry."""
    parts = _block_parts(SyntaxTreeNode(_PROSE_PARSER.parse(markdown)).children)
    bullet = (Span("• "),)
    return [bullet * (part.role == "item") + part.words for part in parts if isinstance(part, Paragraph)]


def _block_parts(nodes: Sequence[SyntaxTreeNode]) -> Iterator[Part]:
    """Markdown's block nodes as parts, with nested lists and quotations flattened."""
    for node in nodes:
        if node.type == "heading":
            yield Paragraph((Span(plain_text(_words(node)), "strong"),))
        elif node.type in _LIST_TYPES:
            for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
                opens_with_words = bool(item.children) and item.children[0].type == "paragraph"
                words = _words(item.children[0]) if opens_with_words else ()
                ordered = node.type == "ordered_list"
                yield Paragraph((Span(f"{number}. "), *words)) if ordered else Paragraph(words, "item")
                yield from _block_parts(item.children[opens_with_words:])
        elif node.type == "table":
            rows = [[Cell(_words(cell)) for cell in row.children] for part in node.children for row in part.children]
            yield TablePart(rows[0], [Row(cells) for cells in rows[1:]])
        elif node.type == "blockquote":
            yield from _block_parts(node.children)
        elif node.type in ("code_block", "fence"):
            yield from (Paragraph((Span(printable(line), "code"),)) for line in node.content.splitlines() if line)
        elif node.type != "hr":
            yield Paragraph(_words(node))


def _words(node: SyntaxTreeNode) -> Words:
    """A Markdown node's text as one styled line."""
    return tuple(_spans(node))


def _spans(node: SyntaxTreeNode) -> Iterator[Span]:
    """The text of a node and of all that it holds, with its bold and code."""
    if node.type in ("text", "text_special"):
        yield Span(printable(node.content))
    elif node.type in ("code_inline", "code_block", "fence"):
        yield Span(printable(node.content.strip()), "code")
    elif node.type in ("softbreak", "hardbreak"):
        yield from SPACE
    else:
        inner = join_words(map(_words, node.children), SPACE if node.type.endswith(("list", "item")) else ())
        if node.type == "strong":
            inner = tuple(span._replace(style="strong") for span in inner)
        elif node.type == "em" and node.markup == "_":
            # There is no italic to show it in, and the marks may belong to a label such as _MISSING_.
            inner = (Span(node.markup), *inner, Span(node.markup))
        yield from inner
        # An address is printed for the reader to follow, and is never a link or a source.
        if node.type == "link" and node.attrs["href"] != plain_text(inner):
            yield Span(f" ({node.attrs['href']})", "quiet")
