"""`validator init`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from validator.cli.options import output_option
from validator.cli.reading import DateFormat, Decimal, Encoding, Sheet, name_reading_options
from validator.errors import InputError, rewording_problems


def init(
    data: Annotated[Path, Argument(metavar="DATA", help="A file of loans: CSV, Parquet, Excel, SAS and more.")],
    output: Annotated[Path, output_option("SPEC", "The spec to write.")] = Path("validation.toml"),
    target: Annotated[str | None, Option(metavar="COL", help="The outcome, if its name does not show it.")] = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    date_format: DateFormat = None,
    sheet: Sheet = None,
) -> None:
    """Draft a commented spec from a file of loans."""
    from validator.cli.terminal import command_line, escape_controls, progress_bars
    from validator.drafting import draft
    from validator.folder import refuse_overwriting, staged

    if output.exists():
        raise InputError(f"{output} exists already, and is left as it is. Name another file with -o.")
    refuse_overwriting([data], [output])
    with rewording_problems(name_reading_options), progress_bars() as report:
        report("Looking at the columns")
        drafted = draft(
            data, output.parent, target, encoding=encoding, decimal=decimal, date_format=date_format, sheet=sheet
        )
    with staged(output.parent) as stage:
        stage.create(output.name, drafted.text.encode())
    spec = escape_controls(str(output))
    to_do = ", and answer the lines marked TO DO" if drafted.open_questions else ""
    typer.echo(f"Drafted {spec}. Read it through{to_do}.")
    if drafted.is_recipe:
        typer.echo(f"No column looks like a PD or a score. To fit a benchmark model: {command_line('build', output)}")
    else:
        typer.echo(f"Then: {command_line('run', output)}")
