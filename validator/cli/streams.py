"""Lets the standard streams print any text in any encoding, such as the code page that Windows gives a pipe."""

import codecs
import io
import sys

_PLAIN_SIGNS = str.maketrans(
    {"−": "-", "–": "-", "—": "-", "≤": "<=", "≥": ">=", "×": "x", "→": "->", "…": "...", "•": "*", "·": "*"}
    | {"“": '"', "”": '"', "’": "'", "─": "-", "━": "-", "\N{NO-BREAK SPACE}": " ", "\N{NARROW NO-BREAK SPACE}": " "}
)
"""The ASCII for the signs in our own wording, so that a negative figure still reads as one."""


def tolerate_any_text() -> None:
    """From now on, print a character that a stream's encoding lacks as its plain sign, or else as its code."""
    codecs.register_error("plain_signs", _in_ascii)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="plain_signs")


def _in_ascii(error: UnicodeError) -> tuple[str, int]:
    """What stands for the characters that could not be encoded, and where to go on."""
    assert isinstance(error, UnicodeEncodeError)
    plain = error.object[error.start : error.end].translate(_PLAIN_SIGNS)
    return plain.encode("ascii", "backslashreplace").decode(), error.end
