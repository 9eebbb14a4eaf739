"""The options of `run`, `init` and `score` that stand in for the keys of [data] on how a file is read."""

import re
from typing import Annotated

from typer import Option

Encoding = Annotated[str | None, Option(metavar="NAME", help="Of a text file that is not UTF-8, like cp1251.")]
Decimal = Annotated[str | None, Option(metavar="MARK", help="The decimal mark, where the file leaves it open.")]
"""The option `--decimal`: the file's decimal mark."""
DateFormat = Annotated[str | None, Option(metavar="FORMAT", help="Like %d/%m/%Y, or excel or sas.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]
"""The option `--sheet`: which sheet of a workbook to read."""
_SPEC_KEY = re.compile(r"\bdata\.(encoding|decimal|date_format|sheet)\b(?: =)?")
"""Matches, in an error, a key of [data] that one of these options stands in for."""


def name_reading_options(problem: str) -> str:
    """A problem reworded to name these options, since there is no spec to put a key in."""
    return _SPEC_KEY.sub(lambda key: "--" + key[1].replace("_", "-"), problem)
