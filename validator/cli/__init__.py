"""The command line. Each command has a file, and imports the rest of the package only when it runs."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from validator.cli.build import build
from validator.cli.checks import checks
from validator.cli.demo import demo
from validator.cli.exits import report_error
from validator.cli.handover import diff, render, reproduce, sign, verify
from validator.cli.init import init
from validator.cli.run import run
from validator.cli.score import score
from validator.cli.streams import tolerate_any_text, tolerate_closed_pipes

# Plain help is ready in half the time, and plain tracebacks show no variables, which could hold loans.
app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
"""The `validator` command, with each of its subcommands."""
for command in (demo, init, run, checks, build, score, render, sign, verify, reproduce, diff):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"validator {version('credit-validator')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Turn scored loans into a model validation dossier, in HTML and PDF. To see one, run: validator demo"""


def main(arguments: list[str] | None = None) -> None:
    """Run a command. With no `arguments` it takes the process's own, and tunes the process for itself."""
    if arguments is None:
        # The process is ours. Searching the libraries' objects and the PDF's layout for cycles takes over a second.
        gc.set_threshold(3_000_000)
        atexit.register(gc.freeze)
        tolerate_closed_pipes()
        tolerate_any_text()
    try:
        app(arguments, prog_name="validator")
    except Exception as error:
        sys.exit(report_error(error))
