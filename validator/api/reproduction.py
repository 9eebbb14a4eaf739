"""Running a dossier's checks again: `reproduce`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from validator.api.output import PathLike, paths
from validator.api.validation import validate
from validator.declaration import Check
from validator.errors import InputError
from validator.governance import reproduction
from validator.governance.stored import read_results, report_as_damaged
from validator.spec import SpecSource


@dataclass(frozen=True)
class Reproduction:
    """True if nothing differs."""

    figures: int
    """How many named figures were compared."""
    differences: list[str]
    notes: list[str]
    """What was not recomputed, and software whose version differs."""

    def __bool__(self) -> bool:
        return not self.differences


def reproduce(
    directory: PathLike,
    inputs: PathLike | Iterable[PathLike] = (),
    *,
    data: Any = None,
    spec: SpecSource | None = None,
    checks: Iterable[Check] = (),
    jobs: int | None = None,
    progress: Callable[[str, int, int], None] | None = None,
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
    folder, own_checks, places = Path(directory), list(checks), paths(inputs)
    recorded = read_results(folder)
    if (origin := recorded.provenance) is None:
        raise InputError(f"{folder} does not record its inputs, so it cannot be reproduced.")
    reproduction.refuse_lacking(origin, places, {one.id for one in own_checks}, data is not None, spec is not None)
    with TemporaryDirectory() as scratch:
        if spec is None:
            usual = [folder, folder.absolute().parent, Path()]
            with report_as_damaged(folder):
                spec = reproduction.relocated_spec(origin, places or usual, bool(places), Path(scratch))
        again = validate(spec, data, only=origin.only, jobs=jobs, checks=own_checks, progress=progress).results
    with report_as_damaged(folder):
        notes = list(reproduction.other_software(recorded, again))
        differences = list(reproduction.differences(recorded, again))
    if recorded.changes:
        notes.append("The comparison with the previous dossier was not recomputed. `validator diff` does that.")
    return Reproduction(len(recorded.metrics), differences, notes)
