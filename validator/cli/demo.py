"""`validator demo`."""

from pathlib import Path

import typer

from validator.cli.options import BrandFile, Formats, Jobs, LanguageCode, Output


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
    from validator.cli.terminal import command_line, progress_bars

    plan = plan_output(output, formats or None, language, brand)
    with progress_bars() as report:
        report("Making synthetic loans and fitting two models")
        spec = _write_inputs(output)
    _, code = make_dossier(spec, plan, jobs=jobs)
    again = command_line("run", spec, "-o", output)
    typer.echo(f"\nThe loans and a commented spec are there too. Change the spec and run:\n  {again}")
    raise typer.Exit(code)


def _write_inputs(directory: Path) -> Path:
    """Write the demo's loans, model and spec, and return the spec's path. A file that differs is never overwritten."""
    from validator.demo import SPEC_FILE, input_files
    from validator.folder import staged

    files = input_files()
    with staged(directory) as stage:
        for name, content in files.items():
            stage.create(name, content)
    return directory / SPEC_FILE.name
