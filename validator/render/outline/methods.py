"""A check's method page, from Markdown to compact paragraphs with run-in heads."""

from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from validator.render.outline.composer import SPACE, joined
from validator.render.outline.parts import Paragraph, Part, Span, Words, plain

_MARKDOWN = MarkdownIt("commonmark", {"html": False, "typographer": True}).enable("smartquotes")
_BETWEEN_ITEMS = (Span("\N{NO-BREAK SPACE}· ", "quiet"),)


def method_parts(markdown: str) -> list[Part]:
    """The page's own title is dropped: the dossier gives it the check's."""
    parts: list[Part] = []
    head: Words = ()
    for node in SyntaxTreeNode(_MARKDOWN.parse(markdown)).children:
        if node.type == "heading":
            head = () if node.tag == "h1" else (Span(f"{plain(_words(node))}. ", "strong"),)
            continue
        if node.type in ("bullet_list", "ordered_list"):
            items = [_words(item) for item in node.children]
            if head:
                parts.append(Paragraph(head + joined(items, _BETWEEN_ITEMS)))
            else:
                parts += [Paragraph(item, "item") for item in items]
        else:
            parts.append(Paragraph(head + _words(node)))
        head = ()
    return parts


def _words(node: SyntaxTreeNode) -> Words:
    return tuple(_spans(node))


def _spans(node: SyntaxTreeNode) -> Iterator[Span]:
    if node.type == "text":
        yield Span(node.content)
    elif node.type in ("code_inline", "code_block", "fence"):
        yield Span(node.content.strip(), "code")
    elif node.type in ("softbreak", "hardbreak"):
        yield from SPACE
    else:
        inner = joined(map(_words, node.children), SPACE if node.type.endswith(("list", "item")) else ())
        yield from (span._replace(style="strong") for span in inner) if node.type == "strong" else inner
        # An address is printed for the reader to follow, and is never a link or a source.
        if node.type == "link" and node.attrs["href"] != plain(inner):
            yield Span(f" ({node.attrs['href']})", "quiet")
