"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option


def output_option(metavar: str, meaning: str) -> object:
    """The option `--output`, or `-o`, with a command's own help."""
    return Option("--output", "-o", metavar=metavar, help=meaning)


Output = Annotated[Path, output_option("DIR", "The folder that receives the dossier.")]
"""The option `--output`: the folder that receives the dossier."""
_FORMAT_HELP = "Any of html, pdf, docx, xlsx and json; json is always written.  [default: html,pdf]"
Formats = Annotated[list[str] | None, Option("--format", metavar="NAME,...", help=_FORMAT_HELP)]
"""The option `--format`: which documents to write."""
LanguageCode = Annotated[str, Option(metavar="CODE", help="The dossier's language, as a two-letter code.")]
BrandFile = Annotated[Path | None, Option(metavar="FILE", help="The bank's logo, colours, paper and templates.")]
OwnChecks = Annotated[
    list[Path] | None,
    Option(metavar="FILE.py", help="Run your own checks in this file too. It is code: read it first."),
]
"""The option `--checks`: Python files that hold the bank's own checks."""
Jobs = Annotated[int | None, Option(min=1, metavar="N", help="Threads to use.  [default: one for each core]")]
"""The option `--jobs`: how many threads to use."""
