"""The part of Markdown that a review may use. Any other mark is text: `>`, `*` and `#` are a validator's signs."""

import re
from itertools import takewhile

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, heading, table
from markdown_it.rules_inline import StateInline, backtick, escape

_NOT_IN_A_REVIEW = ("reference", "blockquote", "entity", "autolink", "lheading")
"""The parser's rules that would drop what was typed: "[1]: Report", "> 90 days", "&copy;", "<a@b.org>", "-----"."""
_ADDRESS = re.compile(r"[a-z]+:[^\\]+|[#/][^\\]*|[^\\]*\.[A-Za-z]{2}[^\\]*")
"""Matches what can be a link's address, unlike the end of `w[i](1-p)`. A backslash in one would be lost."""
_ESCAPED_MARK = re.compile(r"\\(?:[*_#>`+\n-]|\.\s)")
_WINDOWS_PATH = re.compile(r"\\(?:[^\W_]|\\|\*\.\w)|\b[A-Za-z]:\\|\w\\_[\w\\]*\.[A-Za-z]{2}")
_CODE = re.compile(r"(?<![^\W_])(?<!`)(`++)(?>.+?(?<!`)\1(?!`))(?![^\W_])", re.DOTALL)
"""Matches code between backticks, of which neither is inside a word."""
_CELL_BORDER = re.compile(r"(?<!\\)\|")


class ReviewParser(MarkdownIt):
    """Parses a reviewer's text, with or without tables."""

    def __init__(self, *, tables: bool) -> None:
        super().__init__("commonmark", {"html": False})
        self.disable(_NOT_IN_A_REVIEW)
        self.block.ruler.at("heading", _heading, {"alt": ["paragraph"]})
        self.inline.ruler.at("escape", _escape)
        self.inline.ruler.at("backticks", _code)
        if tables:
            self.enable("table").block.ruler.at("table", _whole_table, {"alt": ["paragraph"]})

    def validateLink(self, url: str) -> bool:  # noqa: N802
        """Whether the text in a link's round brackets is an address."""
        return bool(_ADDRESS.fullmatch(url))

    def normalizeLink(self, url: str) -> str:  # noqa: N802
        """The address as it was typed: it is only ever printed."""
        return url


def _heading(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Markdown's rule for a heading, but for a line whose `#` means "number", as in "# of defaults is 12"."""
    line = _line(state, start)
    first_letter = next(filter(str.isalpha, line), "")
    is_sentence = line.startswith("# ") and (first_letter.islower() or bool(re.search(r"[\d%.]$", line)))
    ends_in_sign = line.endswith("#") and line.split()[0] != line.split()[-1]
    return bool(line.strip("#")) and not (is_sentence or ends_in_sign) and heading(state, start, end, silent)


def _escape(state: StateInline, silent: bool) -> bool:
    """Markdown's rule for a backslash, but only before a mark, and never in a paragraph that holds a Windows path."""
    is_escape = _ESCAPED_MARK.match(state.src, state.pos) and not _WINDOWS_PATH.search(state.src)
    return bool(is_escape) and escape(state, silent)


def _code(state: StateInline, silent: bool) -> bool:
    """Markdown's rule for code, but for a backtick that was typed as an apostrophe."""
    return bool(_CODE.match(state.src, state.pos)) and backtick(state, silent)


def _whole_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Markdown's rule for a table, but for one with a row longer than its head, whose last cells would be dropped."""
    if not table(state, start, end, True):
        return False
    rows = takewhile(bool, (_line(state, number) for number in range(start, end)))
    widths = [len(_CELL_BORDER.split(row.removeprefix("|").removesuffix("|"))) for row in rows]
    return max(widths) == widths[0] and table(state, start, end, silent)


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].strip()
