"""Running the checks: `validate`, and `reproduce` to run a dossier's again."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from validator import engine
from validator.api.dossier import Dossier
from validator.api.handover import with_review
from validator.api.output import PathLike, names, paths, usable_brand
from validator.checks import REGISTRY
from validator.declaration import Check
from validator.errors import InputError, Problems
from validator.governance import provenance, reproduction
from validator.governance.changes import compare
from validator.governance.stored import distrusting, read_results
from validator.loaders import load_portfolio, open_models, open_table
from validator.loaders.plan import request_of
from validator.policy import read_policy
from validator.results.brand import Brand
from validator.spec import Spec, SpecSource, read_spec
from validator.study import Workers


def validate(
    spec: SpecSource,
    data: Any = None,
    *,
    only: str | Iterable[str] | None = None,
    jobs: int | None = None,
    checks: Iterable[Check] = (),
    progress: Callable[[str, int, int], None] | None = None,
) -> Dossier:
    """Run the checks on scored loans.

    Args:
        spec: The path of a TOML spec, a mapping with the same keys, or a `Spec`.
        data: A pandas, Polars or Arrow table that stands in for `data.path`.
        only: The chapters or check ids to run; the rest are listed as not run.
        jobs: How many threads to use; by default, one for each core. It changes no figure.
        checks: Your own checks, to run after the built-in ones.
        progress: Called with a label, the steps done and the steps in all, from any thread.

    Raises:
        InputError: The spec, policy or data cannot be used. It lists every problem found.
    """
    problems = Problems()
    own_checks = list(checks)
    registry = [*REGISTRY, *own_checks]
    uses = Counter(check.id for check in registry)
    problems.add(*(f"Two checks have the id '{name}'. Give yours another." for name in uses if uses[name] > 1))
    if jobs is not None and jobs < 1:
        problems.add(f"jobs should be 1 or more, not {jobs}.")
    chosen = engine.select(registry, None if only is None else names(only), problems)
    problems.raise_if_any()  # A slip in the arguments should not wait for a large file to be read.
    with problems.gathering():
        written = read_spec(spec, problems)
        policy = read_policy(written.policy, problems)
        with problems.gathering():
            brand = usable_brand(written.brand) if written.brand else Brand()
        with problems.gathering():
            previous = with_review(written.previous) if written.previous else None
        typed = open_models(written, problems)
        table = None if data is None else open_table(request_of(typed, problems), data)
        portfolio = load_portfolio(typed, table, problems, jobs)
    problems.raise_if_any()
    spec_file = None if isinstance(spec, Mapping | Spec) else Path(spec)
    selection = None if only is None else chosen
    with ThreadPoolExecutor(1) as beside:
        hashing = beside.submit(provenance.record, written, spec_file, policy, table, own_checks, selection)
        results = engine.run(registry, chosen, typed, portfolio, policy, Workers(jobs, progress))
        results = results.model_copy(update={"provenance": hashing.result(), "brand": brand})
    if previous and written.previous:
        with distrusting(written.previous):
            results = results.model_copy(update={"changes": compare(previous, results)})
    return Dossier(results)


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
            with distrusting(folder):
                spec = reproduction.relocated_spec(origin, places or usual, bool(places), Path(scratch))
        again = validate(spec, data, only=origin.only, jobs=jobs, checks=own_checks, progress=progress).results
    with distrusting(folder):
        notes = list(reproduction.other_software(recorded, again))
        differences = list(reproduction.differences(recorded, again))
    if recorded.changes:
        notes.append("The comparison with the previous dossier was not recomputed. `validator diff` does that.")
    return Reproduction(len(recorded.metrics), differences, notes)
