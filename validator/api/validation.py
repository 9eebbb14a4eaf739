"""Running the checks: `validate`."""

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from validator import engine
from validator.api.dossier import Dossier
from validator.api.handover import read_previous
from validator.api.output import read_usable_brand, split_names
from validator.checks import REGISTRY
from validator.cluster import connect_cluster, require_parquet
from validator.declaration import Check
from validator.errors import Problems
from validator.governance.changes import compare_dossiers
from validator.governance.provenance import record_provenance
from validator.governance.stored import report_as_damaged
from validator.loaders import load_portfolio, open_models, open_table
from validator.loaders.roles.plan import request_of
from validator.policy import read_policy
from validator.process import KEEPING_WARNING_FILTERS
from validator.results.brand import Brand
from validator.reviews.initial import INITIAL_VALIDATION
from validator.spec import Spec, SpecSource, read_spec
from validator.workers import Progress, Workers


def validate(
    spec: SpecSource,
    data: Any = None,
    *,
    only: str | Iterable[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    checks: Iterable[Check] = (),
    progress: Progress | None = None,
) -> Dossier:
    """Run the checks on scored loans.

    Args:
        spec: The path of a TOML spec, a mapping with the same keys, or a `Spec`.
        data: A file's path, or a pandas, Polars or Arrow table, that stands in for `data.path`.
        only: The chapters or check ids to run; the rest are listed as not run.
        jobs: How many threads to use; by default, one for each core. It changes no figure.
        scheduler: The address of a Dask scheduler, whose workers then read the features from shared Parquet.
        checks: Your own checks, to run after the built-in ones.
        progress: Called with a label, the steps done and the steps in all, from any thread.

    Raises:
        InputError: The spec, policy or data cannot be used. It lists every problem found.
    """
    return run_review(spec, data, only, jobs, scheduler, list(checks), progress)


def run_review(
    spec: SpecSource,
    data: Any,
    only: str | Iterable[str] | None,
    jobs: int | None,
    scheduler: str | None,
    own_checks: list[Check],
    progress: Progress | None,
    *,
    fewest_people: int | None = None,
) -> Dossier:
    """`validate`, with `fewest_people` in place of the policy's number for results that will not be written."""
    problems = Problems()
    review = INITIAL_VALIDATION.with_checks(own_checks)
    if jobs is not None and jobs < 1:
        problems.add(f"jobs should be 1 or more, not {jobs}.")
    chosen = engine.select(review.checks, None if only is None else split_names(only), problems)
    problems.raise_if_any()  # A slip in the arguments should not wait for a large file to be read.
    with KEEPING_WARNING_FILTERS, ExitStack() as open_while_running:
        with problems.gathering():
            as_written = read_spec(spec, problems)
            if isinstance(data, str | os.PathLike):
                as_written, data = as_written.with_data_path(Path(data)), None
            policy = read_policy(as_written.policy, problems)
            engine.note_misfits([*REGISTRY, *own_checks], policy, problems)
            with problems.gathering():
                brand = read_usable_brand(as_written.brand) if as_written.brand else Brand()
            with problems.gathering():
                previous = read_previous(as_written.previous) if as_written.previous else None
            workers = Workers(jobs, progress)
            if scheduler:
                require_parquet(as_written.data, in_memory=data is not None)
                workers = open_while_running.enter_context(connect_cluster(scheduler, workers))
            with_models = open_models(as_written, problems)
            table = None if data is None else open_table(request_of(with_models, problems), data)
            fewest = fewest_people or policy.evidence.min_people
            portfolio = load_portfolio(with_models, table, problems, jobs, review.outcome, fewest)
        problems.raise_if_any()
        spec_file = None if isinstance(spec, Mapping | Spec) else Path(spec)
        selection = None if only is None else chosen
        background = open_while_running.enter_context(ThreadPoolExecutor(1))
        printable = portfolio.withheld_sql
        hashing = background.submit(
            record_provenance, as_written, printable, spec_file, policy, table, own_checks, selection
        )
        results = engine.run(review, chosen, with_models.with_sql(printable), portfolio, policy, workers)
        results = results.model_copy(update={"provenance": hashing.result(), "brand": brand})
    if previous and as_written.previous:
        with report_as_damaged(as_written.previous):
            results = results.model_copy(update={"changes": compare_dossiers(previous, results)})
    return Dossier(results)
