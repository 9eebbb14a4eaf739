"""`validator run`."""

import logging
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from validator.cli.column_options import ColumnOptions
from validator.cli.options import BrandFile, Formats, Jobs, LanguageCode, Output, OwnChecks
from validator.cli.reading import DateFormat, Decimal, Encoding, Sheet


class FailOn(StrEnum):
    """The ratings that `--fail-on` accepts."""

    red = "red"
    amber = "amber"


def _column_option(meaning: str) -> object:
    """An option that names a column of a file of loans."""
    return Option(metavar="COL", help=f"Without a spec: {meaning}")


def run(
    sources: Annotated[
        list[Path], Argument(metavar="SPEC...|DATA", help="One or more .toml specs, or a file of scored loans.")
    ],
    output: Output = Path("dossier"),
    formats: Formats = None,
    only: Annotated[list[str] | None, Option(metavar="NAME,...", help="Run only these chapters or check ids.")] = None,
    fail_on: Annotated[
        FailOn | None,
        Option(
            case_sensitive=False, help="Exit 1 if a model is rated this or worse, or a required check has no answer."
        ),
    ] = None,
    language: LanguageCode = "en",
    brand: BrandFile = None,
    checks: OwnChecks = None,
    jobs: Jobs = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Work on the features on this Dask cluster.")
    ] = None,
    debug: Annotated[bool, Option("--debug", help="Show a crashed check's traceback, which may quote data.")] = False,
    target: Annotated[str | None, _column_option("the outcome.")] = None,
    bad: Annotated[
        list[str] | None, Option(metavar="LABEL", help="Without a spec: a target's label that means default.")
    ] = None,
    pd: Annotated[list[str] | None, _column_option("a model's PD. Repeat it for each model.")] = None,
    score: Annotated[list[str] | None, _column_option("a model's score. Repeat it for each model.")] = None,
    higher_is: Annotated[
        list[str] | None,
        Option(metavar="safer|riskier", help="Without a spec: the scores' direction, once for all or once for each."),
    ] = None,
    champion: Annotated[str | None, _column_option("the model in use.  [default: the first --pd]")] = None,
    sample: Annotated[str | None, _column_option("train, validation, test or oot.")] = None,
    date: Annotated[str | None, _column_option("the date of each loan.")] = None,
    loan_id: Annotated[str | None, Option("--id", metavar="COL", help="Without a spec: each loan's id.")] = None,
    borrower: Annotated[str | None, _column_option("the borrower, whose rows are resampled together.")] = None,
    weight: Annotated[str | None, _column_option("sampling weights.")] = None,
    segment: Annotated[list[str] | None, _column_option("a segment. Repeat it for each.")] = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    date_format: DateFormat = None,
    sheet: Sheet = None,
) -> None:
    """Validate scored loans and write the dossier.

    \b
      validator run validation.toml
      validator run loans.csv --target default --pd pd_current --pd pd_new
      validator run models/*.toml -o inventory

    Exit codes: 0 done, whatever the ratings; 1 --fail-on reached; 2 bad input; 3 a check crashed; 4 the program
    itself failed.
    """
    if debug:
        logging.basicConfig(format="%(message)s")
        logging.getLogger("validator").setLevel(logging.DEBUG)
    columns = ColumnOptions(
        roles={"target": target, "sample": sample, "date": date, "id": loan_id, "borrower": borrower, "weight": weight},
        reading={"encoding": encoding, "decimal": decimal, "date_format": date_format, "sheet": sheet},
        bad=bad or [],
        segment=segment or [],
        pd=pd or [],
        score=score or [],
        higher_is=higher_is or [],
        champion=champion,
    )
    with columns.spec_for(sources[0]) as spec:
        from validator.api.output import plan_output
        from validator.cli.job import make_dossier, refuse_writing_into_data
        from validator.governance.own_checks import load_checks

        plan_for = partial(plan_output, formats=formats or None, language=language, brand=brand)
        plan, own_checks = plan_for(output), load_checks(checks or [])
        for source in (spec, *sources[1:]):
            refuse_writing_into_data(source, output)
        make = partial(make_dossier, jobs=jobs, scheduler=scheduler, only=only, checks=own_checks, fail_on=fail_on)
        if len(sources) > 1:
            from validator.cli.inventory import run_inventory

            code = run_inventory(sources, plan, lambda source, folder: make(source, plan_for(folder)))
        else:
            _, code = make(spec, plan)
    raise typer.Exit(code)
