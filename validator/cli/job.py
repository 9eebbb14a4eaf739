"""From a spec to written documents, a summary and an exit code."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from validator.api.output import Output, write
from validator.api.validation import validate
from validator.cli.exits import ExitCode
from validator.cli.summary import print_summary, print_written
from validator.cli.terminal import print_problem, progress_bars
from validator.declaration import Check
from validator.errors import InputError, Problems
from validator.folder import refuse_overwriting
from validator.governance.review import read_review
from validator.governance.stored import RESULTS
from validator.render import DOCUMENTS
from validator.results import Results
from validator.results.review import Review
from validator.settings import paths_in
from validator.spec import SpecSource, read_spec


def refuse_writing_into_data(spec: SpecSource, directory: Path) -> None:
    """Raise if the output lies in a folder that the spec reads as a table, or has an input under a document's name."""
    try:
        data = read_spec(spec, Problems()).data
    except InputError:  # The run reports it, with all else that is wrong.
        return
    refuse_overwriting(
        paths_in(data).values(), [directory, *(directory / name for name in (*DOCUMENTS.values(), RESULTS))]
    )


def make_dossier(
    spec: SpecSource,
    output: Output,
    *,
    jobs: int | None,
    scheduler: str | None = None,
    only: Sequence[str] | None = None,
    checks: Sequence[Check] = (),
    fail_on: str | None = None,
) -> tuple[Results, ExitCode]:
    """Validate a spec, write its documents and print the summary."""
    with progress_bars() as report:
        report("Reading the loans")
        results = validate(spec, only=only, jobs=jobs, scheduler=scheduler, checks=checks, progress=report).results
        written = write(results, output, report)
    print_summary(results)
    print_written(written)

    crashed = [check for check in results.checks if check.state == "failed"]
    for check in crashed:
        print_problem("Crashed", f"{check.id}: {check.reason} `validator run --debug` shows the traceback.", "red")
    reasons = list(_reasons_to_fail(results, read_review(output.directory), fail_on)) if fail_on else []
    if reasons:
        print_problem(f"--fail-on {fail_on}", "; ".join(reasons) + ".", "red")
    return results, ExitCode.CHECK_CRASHED if crashed else ExitCode.FAIL_ON_REACHED if reasons else ExitCode.DONE


def _reasons_to_fail(results: Results, review: Review | None, fail_on: str) -> Iterator[str]:
    """What trips `--fail-on`: unwaived findings that grave against a model, and required checks with no answer."""
    gravities = results.gravities()
    unwaived: list[str] = [
        finding.rating
        for finding in results.findings
        if finding.models and not (review and review.waives(finding.id, gravities[finding.id]))
    ]
    for rating in dict.fromkeys(["red", fail_on]):
        if number := unwaived.count(rating):
            yield f"{number} {rating} finding{'s' if number > 1 else ''}"
    for check in results.checks:
        if check.required and any(check.id in model.unsettled for model in results.models):
            yield f"the required check {check.id} {'is inconclusive' if check.state == 'ran' else 'did not run'}"
