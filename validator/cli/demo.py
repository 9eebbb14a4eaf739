"""`validator demo`."""

from pathlib import Path

import typer

from validator.cli.options import Formats, Jobs, Output


def demo(output: Output = Path("demo"), formats: Formats = None, jobs: Jobs = None) -> None:
    """Write a full dossier on a built-in synthetic portfolio.

    The folder also receives the loans and a commented spec, to copy from or to run again.
    """
    from validator.cli.job import make_dossier, usable_formats
    from validator.cli.terminal import progress_bars

    chosen = usable_formats(output, formats)
    with progress_bars() as report:
        report("Making synthetic loans and fitting two models")
        from validator.demo import write_inputs

        spec = write_inputs(output)
    code = make_dossier(spec, output, chosen, jobs=jobs)
    typer.echo(f"\nThe spec is there to copy from. After a change to it: validator run {spec} -o {output}")
    raise typer.Exit(code)
