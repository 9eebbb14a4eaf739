"""Running a dossier's checks again: `reproduce`."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from validator.api.output import PathLike, as_paths
from validator.api.validation import run_review
from validator.declaration import Check
from validator.errors import InputError
from validator.governance.relocation import refuse_missing_inputs, relocated_spec
from validator.governance.reproduction import Reproduction, compare_runs
from validator.governance.stored import read_results, report_as_damaged
from validator.spec import SpecSource
from validator.workers import Progress


def reproduce(
    directory: PathLike,
    inputs: PathLike | Iterable[PathLike] = (),
    *,
    data: Any = None,
    spec: SpecSource | None = None,
    checks: Iterable[Check] = (),
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Reproduction:
    """Run a dossier's checks again, by the spec and policy that it records, and name each figure that differs.

    Args:
        directory: The dossier's folder. Nothing is written to it.
        inputs: The data and model files, or folders that hold them at any depth. By default they are looked for in
            the dossier's folder, its parent and the current folder.
        data: The table, if the dossier was made from one in memory.
        spec: The original spec, in place of the recorded one. It is needed where that leaves out loan ids or objects.
        checks: The bank's own checks, if the dossier has any.
        jobs: How many threads to use.
        progress: As for `validate`.
    """
    folder, own_checks, places = Path(directory), list(checks), as_paths(inputs)
    recorded = read_results(folder)
    if (origin := recorded.provenance) is None:
        raise InputError(f"{folder} does not record its inputs, so it cannot be reproduced.")
    refuse_missing_inputs(origin, places, {check.id for check in own_checks}, data is not None, spec is not None)
    with TemporaryDirectory() as scratch:
        if spec is None:
            usual = [folder, folder.absolute().parent, Path()]
            with report_as_damaged(folder):
                spec = relocated_spec(origin, places or usual, bool(places), Path(scratch))
        with report_as_damaged(folder):
            fewest = None if origin.guards_people else 1  # What a dossier shows must be worked out again.
        again = run_review(spec, data, origin.only, jobs, None, own_checks, progress, fewest_people=fewest).results
    with report_as_damaged(folder):
        return compare_runs(recorded, again)
