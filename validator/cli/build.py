"""`validator build`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from validator.cli.options import Jobs, output_option
from validator.errors import Problems


def build(
    recipe: Annotated[Path, Argument(metavar="RECIPE", help="A .toml recipe: a spec whose models have a kind.")],
    output: Annotated[Path, output_option("DIR", "The folder that receives the models and their spec.")] = Path(
        "build"
    ),
    data: Annotated[Path | None, Option(metavar="FILE", help="Read the loans from here, not from data.path.")] = None,
    jobs: Jobs = None,
) -> None:
    """Fit reference models from raw data, and write a spec that validates them.

    \b
      validator build recipe.toml -o build
      validator run build/validation.toml

    The kinds are scorecard, modular, lightgbm, random_forest and stack.
    """
    from rich.table import Table

    from validator import builders
    from validator.api.output import check_folder
    from validator.cli.terminal import command_line, console, escape_controls, printing_warnings, progress_bars

    check_folder(output, problems := Problems())
    problems.raise_if_any()
    with printing_warnings(), progress_bars() as report:
        report("Reading the loans")
        built = builders.build(recipe, data, jobs=jobs, progress=report)
        report("Writing the models and the scored loans")
        spec = built.write(output)

    titles = {"train": "train (in-sample)", "oot": "out of time", "all": "out of fold"}
    samples = list(next(iter(built.records.values())).gini)
    table = Table("Model", "Kind", box=None, pad_edge=False)
    for heading in ("Features", *(f"Gini, {titles.get(sample, sample)}" for sample in samples)):
        table.add_column(heading, justify="right")
    for name, record in built.records.items():
        ginis = ("" if gini is None else f"{gini:.3f}" for gini in record.gini.values())
        table.add_row(escape_controls(name), record.kind, str(len(built.models[name].features)), *ginis)
    console().print(table)
    typer.echo(f"\nFor the dossier: {command_line('run', spec)}")
