"""Keeps a Windows path or a formula that was typed between TOML's double quotes, where a backslash is an escape."""

import re

_COMMENT_OR_STRING = re.compile(
    r"""
    \#[^\n]* | '{3}.*?'{3,5} | '[^'\n]*'
    | (?P<name> \b(?:by|owner|approver|evidence) [ \t]*=[ \t]* )?
      (?P<escaping> "{3}(?:\\.|[^\\])*?"{3,5} | "(?:\\.|[^\\"\n])*" )
    """,
    re.DOTALL | re.VERBOSE,
)
"""Matches TOML's comments and its four kinds of string, so that a quote inside one starts nothing.

It takes in the key of a name or a reference, which is one line, so that `BANK\\nsmith` there holds no line break.
"""
_NOT_AN_ESCAPE = re.compile(
    r"""
    \\(?! [nrt"] | u[0-9a-fA-F]{4} | U[0-9a-fA-F]{8} | [ \t]*\r?\n )  # no escape, a backspace or a form feed
    | \\r\w                                                           # a carriage return that ends no line
    | \b[A-Za-z]:\\t[a-z]                                             # a drive and a folder
    | \b[C-Zc-z]:\\[nt][a-z]                                          # the same, but "Plan A:" or "B:" ends a line
    | (?<![\w:.\0]) \0[\w.-]+ \\[nt][a-z]                             # a server and a share
    | (?: \b[A-Za-z]: | \0[\w.-]+ ) \\[nt][\w\\-]*\.[A-Za-z]{2}        # a drive or a server, and a file
    """,
    re.VERBOSE,
)
"""Matches a backslash that nobody can have meant as an escape, once each doubled one is replaced by a null."""
_ACCOUNT = re.compile(r"\w\\[nt][a-z]")
"""Matches the middle of a Windows account's name, or of a relative path."""


def with_typed_backslashes(toml: str) -> str:
    """The TOML with backslashes doubled in each string that shows that they were not meant as escapes."""

    def as_typed(match: re.Match[str]) -> str:
        single = match[0].replace("\\\\", "\0")
        is_typed = match["escaping"] and (_NOT_AN_ESCAPE.search(single) or (match["name"] and _ACCOUNT.search(single)))
        return re.sub(r'\\(?!")', r"\\\\", match[0]) if is_typed else match[0]

    return _COMMENT_OR_STRING.sub(as_typed, toml)
