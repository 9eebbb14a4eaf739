"""From a spec to written documents, a summary and an exit code."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from validator import render
from validator.api import check_output, validate
from validator.cli.exits import Exit
from validator.cli.summary import print_summary
from validator.cli.terminal import complain, progress_bars
from validator.errors import Problems
from validator.results import Results
from validator.spec import SpecSource


def usable_formats(output: Path, formats: Sequence[str] | None) -> list[str]:
    """The formats to write. An unknown one, or an unusable folder, is refused now and not after the long work."""
    problems = Problems()
    chosen = check_output(output, formats or ["html", "pdf"], problems)
    problems.raise_if_any()
    return chosen


def make_dossier(
    spec: SpecSource,
    output: Path,
    formats: Sequence[str],
    *,
    jobs: int | None,
    only: Sequence[str] | None = None,
    fail_on: str | None = None,
) -> Exit:
    with progress_bars() as report:
        report("Reading the loans")
        results = validate(spec, only=only, jobs=jobs, progress=report).results
        written = render.write(results, output, formats, progress=report)
    print_summary(results, written.paths)
    for message in written.skipped:
        complain("Warning", message, "yellow")

    crashed = [check for check in results.checks if check.state == "failed"]
    for check in crashed:
        complain("Crashed", f"{check.id}: {check.reason} `validator run --debug` shows the traceback.", "red")
    objections = list(_objections(results, fail_on)) if fail_on else []
    if objections:
        complain(f"--fail-on {fail_on}", "; ".join(objections) + ".", "red")
    return Exit.CHECK_CRASHED if crashed else Exit.GATE_REACHED if objections else Exit.DONE


def _objections(results: Results, fail_on: str) -> Iterator[str]:
    for rating in dict.fromkeys(["red", fail_on]):
        if found := sum(finding.rating == rating for finding in results.findings):
            yield f"{found} {rating} finding{'s' if found > 1 else ''}"
    for check in results.checks:
        if check.required and check.state != "ran":
            yield f"the required check {check.id} did not run"
