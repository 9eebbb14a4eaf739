"""`validator demo`."""

import shlex
from pathlib import Path

import typer

from validator.cli.options import BrandFile, Formats, Jobs, LanguageCode, Output
from validator.errors import InputError


def demo(
    output: Output = Path("demo"),
    formats: Formats = None,
    language: LanguageCode = "en",
    brand: BrandFile = None,
    jobs: Jobs = None,
) -> None:
    """Write a full dossier on a built-in synthetic portfolio.

    The folder also receives the loans and a commented spec, to copy from or to run again.
    """
    from validator.api.output import plan_output
    from validator.cli.job import make_dossier
    from validator.cli.terminal import progress_bars

    plan = plan_output(output, formats or None, language, brand)
    with progress_bars() as report:
        report("Making synthetic loans and fitting two models")
        spec = _write_inputs(output)
    _, code = make_dossier(spec, plan, jobs=jobs)
    again = shlex.join(["validator", "run", str(spec), "-o", str(output)])
    typer.echo(f"\nThe loans and a commented spec are there too. Change the spec and run:\n  {again}")
    raise typer.Exit(code)


def _write_inputs(directory: Path) -> Path:
    """Write the demo's loans, model and spec, and return the spec's path. A file that differs is never overwritten."""
    from validator.demo import SPEC_FILE, input_files
    from validator.folder import staged

    with staged(directory) as stage:
        for name, content in input_files().items():
            if (directory / name).exists() and not stage.holds(name, content):
                raise InputError(
                    f"{directory / name} differs from the demo's own, so it is not overwritten. "
                    "Remove it, or choose another folder with -o."
                )
            stage.add(name, content)
    return directory / SPEC_FILE.name
