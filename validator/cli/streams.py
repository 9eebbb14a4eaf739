"""Keeps printing from ending a command: in any encoding, such as a Windows code page, and when a pipe closes."""

import codecs
import errno
import io
import sys
from typing import Any, TextIO

_PLAIN_SIGNS = str.maketrans(
    {"−": "-", "–": "-", "—": "-", "≤": "<=", "≥": ">=", "×": "x", "→": "->", "…": "...", "•": "*", "·": "*"}
    | {"“": '"', "”": '"', "’": "'", "─": "-", "━": "-", "\N{NO-BREAK SPACE}": " ", "\N{NARROW NO-BREAK SPACE}": " "}
)
"""The ASCII for the signs in our own wording, so that a negative figure still reads as one."""


class _Pipe(io.FileIO):
    """An output that drops what is written once its reader has gone."""

    def write(self, content: Any, /) -> int:
        try:
            return super().write(content)
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EINVAL):  # The second is what Windows says.
                raise
            return len(content)


def tolerate_closed_pipes() -> None:
    """From now on, let a command finish with its own exit code when a reader such as `head` stops early.

    Typer and Rich would stop it there and exit with 1, which passes for a verdict.
    """
    if (sys.stdout, sys.stderr) == (sys.__stdout__, sys.__stderr__):
        sys.stdout, sys.stderr = _as_pipe(sys.stdout), _as_pipe(sys.stderr)


def _as_pipe(stream: TextIO) -> TextIO:
    """The stream on a `_Pipe`, unless it is a terminal or there is none."""
    if not isinstance(stream, io.TextIOWrapper) or stream.isatty():
        return stream
    pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(pipe, stream.encoding, stream.errors, line_buffering=True)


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
