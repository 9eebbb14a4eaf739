"""`validator score`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from validator.cli.options import output_option
from validator.cli.reading import DateFormat, Decimal, Encoding, Sheet, name_reading_options
from validator.errors import InputError, rewording_problems

if TYPE_CHECKING:
    import pandas as pd


def score(
    source: Annotated[Path, Argument(metavar="DIR|MODEL", help="A folder from `validator build`, or a model's file.")],
    data: Annotated[Path, Argument(metavar="DATA", help="The loans to score. They need no outcomes.")],
    output: Annotated[Path, output_option("FILE", "A .csv or .parquet file.")] = Path("scores.csv"),
    explain: Annotated[bool, Option("--explain", help="Add each factor's points, by module.")] = False,
    keep: Annotated[
        list[str] | None, Option(metavar="COL", help="A column to copy. Repeat it for each.  [default: the ids]")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace the output if it exists.")] = False,
    inputs: Annotated[
        list[str] | None, Option(metavar="COL", help="A model's input. Repeat it for each, in the order of training.")
    ] = None,
    category_columns: Annotated[
        list[str] | None, Option(metavar="COL", help="A column that LightGBM had as a category. Repeat it for each.")
    ] = None,
    offset: Annotated[str | None, Option(metavar="COL|NUMBER", help="LightGBM's init_score, in log-odds.")] = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    date_format: DateFormat = None,
    sheet: Sheet = None,
) -> None:
    """Score new loans with built models.

    \b
      validator score build applications.csv -o scores.csv
    """
    from validator import builders
    from validator.builders.manifest import recorded_hashes
    from validator.cli.terminal import escape_controls, printing_warnings
    from validator.folder import refuse_overwriting, staged
    from validator.models.kinds.scorecard import as_number

    if output.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"{output}: scores are written as .csv or .parquet. End the name in one of them.")
    # A build's folder may take the scores, but not in place of a file of its own.
    model_files = [source / name for name in recorded_hashes(source)] if source.is_dir() else [source]
    refuse_overwriting([*model_files, data], [output])
    if output.exists() and not force:
        raise InputError(f"{output} exists already. Choose another name with -o, or replace it with --force.")
    reading = {"encoding": encoding, "decimal": decimal, "date_format": date_format, "sheet": sheet}
    with rewording_problems(name_reading_options), rewording_problems(_name_model_options), printing_warnings():
        scored = builders.score(
            source,
            data,
            explain=explain,
            keep=keep,
            inputs=inputs,
            category_columns=category_columns,
            offset=offset and as_number(offset),
            **reading,
        )
    content = scored.to_parquet(index=False) if output.suffix.lower() == ".parquet" else _as_csv(scored)
    with staged(output.parent) as stage:
        (stage.replace if force else stage.create)(output.name, content)
    typer.echo(f"{len(scored):,} loans scored: {escape_controls(str(output))}")


def _name_model_options(problem: str) -> str:
    """A problem with its examples of a model's keys reworded as options, since there is no spec to put them in."""

    def as_options(example: re.Match[str]) -> str:
        return " ".join(f"--{example[1].replace('_', '-')} {value}" for value in re.findall(r"\w+", example[2]))

    return re.sub(r'\b(inputs|category_columns|offset) = (\[.*?\]|".*?"|0)', as_options, problem)


def _as_csv(table: "pd.DataFrame") -> bytes:
    """The table as a CSV file. Text that a spreadsheet would run as a formula gets an apostrophe in front."""

    def defuse(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and re.match(r"[=+@\t\r]|-(?![\d.,]*$)", cell) else cell

    texts = {name: column.map(defuse) for name, column in table.items() if column.dtype.kind == "O"}
    return table.assign(**texts).rename(columns=defuse).to_csv(index=False, lineterminator="\n").encode()  # type: ignore[arg-type]
