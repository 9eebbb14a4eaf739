"""From a spec to written documents, a summary and an exit code."""

from collections.abc import Iterator, Sequence

from validator.api.output import Output, write
from validator.api.validation import validate
from validator.cli.exits import Exit
from validator.cli.summary import print_summary, print_written
from validator.cli.terminal import complain, progress_bars
from validator.declaration import Check
from validator.governance.review import read_review
from validator.results import Results
from validator.results.review import Review
from validator.spec import SpecSource


def make_dossier(
    spec: SpecSource,
    output: Output,
    *,
    jobs: int | None,
    scheduler: str | None = None,
    only: Sequence[str] | None = None,
    checks: Sequence[Check] = (),
    fail_on: str | None = None,
) -> tuple[Results, Exit]:
    with progress_bars() as report:
        report("Reading the loans")
        results = validate(spec, only=only, jobs=jobs, scheduler=scheduler, checks=checks, progress=report).results
        written = write(results, output, report)
    print_summary(results)
    print_written(written)

    crashed = [check for check in results.checks if check.state == "failed"]
    for check in crashed:
        complain("Crashed", f"{check.id}: {check.reason} `validator run --debug` shows the traceback.", "red")
    objections = list(_objections(results, read_review(output.directory), fail_on)) if fail_on else []
    if objections:
        complain(f"--fail-on {fail_on}", "; ".join(objections) + ".", "red")
    return results, Exit.CHECK_CRASHED if crashed else Exit.GATE_REACHED if objections else Exit.DONE


def _objections(results: Results, review: Review | None, fail_on: str) -> Iterator[str]:
    standing = [one for one in results.findings if not (review and review.waives(one.id, one.rating))]
    for rating in dict.fromkeys(["red", fail_on]):
        if found := sum(finding.rating == rating for finding in standing):
            yield f"{found} {rating} finding{'s' if found > 1 else ''}"
    for check in results.checks:
        if check.required and check.state != "ran":
            yield f"the required check {check.id} did not run"
