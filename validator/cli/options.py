"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Output = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder that receives the dossier.")]
Formats = Annotated[
    list[str] | None,
    Option("--format", metavar="NAME,...", help="Any of html, pdf and json; json is always written.  [default: all]"),
]
Jobs = Annotated[int | None, Option(min=1, metavar="N", help="Threads to use.  [default: one for each core]")]
