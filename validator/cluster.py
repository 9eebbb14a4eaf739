"""The work on each feature, spread over a Dask cluster. Each worker reads the columns of its own tasks."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.metadata import version
from operator import call
from typing import Any, TypeVar

from validator.errors import InputError
from validator.loaders.sources import is_parquet
from validator.spec import Data
from validator.workers import Workers

T = TypeVar("T")
R = TypeVar("R")

_SECONDS_TO_CONNECT = 5
"""How long to wait for the scheduler to answer, and then for its first worker."""
_SECONDS_WITHOUT_WORKERS = 30
"""How long a run waits after the cluster has lost all its workers, before it gives up."""
_SHARED_PACKAGES = ("credit-validator", "numpy", "scipy", "pyarrow", "optbinning")
"""The packages whose versions have to be the same on every machine."""


class Cluster(Workers):
    """Workers that send the work on each feature to Dask.

    Resampling and all else that needs only the scores stays on this machine's threads.
    """

    def __init__(self, client: Any, local: Workers) -> None:
        super().__init__(local.jobs, local.report)
        self._client = client

    def spread(self, task: Callable[[T], R], items: Sequence[T], label: str) -> list[R]:
        """The task's result for each item, worked out on the cluster. `label` names it in progress reports."""
        import cloudpickle
        from distributed import KilledWorker, wait

        # Submitted, not scattered: the scheduler then holds a copy, and can hand it out again if a worker is lost.
        shipped = self._client.submit(cloudpickle.loads, cloudpickle.dumps(task), pure=False)
        futures = [self._client.submit(call, shipped, item, pure=False) for item in items]
        waiting, last_seen = set(futures), time.monotonic()
        try:
            while waiting:
                try:
                    with self._client.as_current():
                        waiting = wait(waiting, timeout=1, return_when="FIRST_COMPLETED").not_done
                except TimeoutError:
                    last_seen = time.monotonic() if self._client.nthreads() else last_seen
                    if time.monotonic() - last_seen > _SECONDS_WITHOUT_WORKERS:
                        raise InputError(
                            "--scheduler: the cluster has lost all its workers. Start some, and run again."
                        ) from None
                self.report(label, len(futures) - len(waiting), len(futures))
            results: list[R] = self._client.gather(futures)
        except (OSError, KilledWorker, CancelledError) as error:
            raise InputError(
                f"--scheduler: the cluster failed during the run ({type(error).__name__}). See its logs."
            ) from None
        return results


def _versions() -> dict[str, str]:
    """The version of each package that must be the same on every machine, as installed on this one."""
    return {name: version(name) for name in _SHARED_PACKAGES}


def require_parquet(data: Data, *, in_memory: bool) -> None:
    """Raise unless the data is Parquet, since any other source would have to be sent to every worker."""
    files = [path for path in (data.path, *data.sample_files.values(), data.score_file) if path]
    if in_memory or not all(map(is_parquet, files)):
        raise InputError("--scheduler needs the loans as Parquet, at a path that the workers can read too.")


@contextmanager
def connect_cluster(address: str, local: Workers) -> Iterator[Cluster]:
    """Connect to the Dask scheduler at this address for the length of a `with` block."""
    try:
        import dask
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask. Install this package with its extra: pip install '.[cluster]'"
        ) from None

    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        try:
            client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError, TypeError):
            raise InputError(
                f"--scheduler: no Dask scheduler answers at {address}. Check the address, like tcp://HOST:8786."
            ) from None
        with client:
            _check_workers(client, address)
            yield Cluster(client, local)


def _check_workers(client: Any, address: str) -> None:
    """Raise unless there are workers, and each has the same versions of the packages as this machine."""
    try:
        client.wait_for_workers(1, timeout=_SECONDS_TO_CONNECT)
        by_worker = client.run(_versions)
    except TimeoutError:
        raise InputError(f"--scheduler: the scheduler at {address} has no workers. Start some.") from None
    except (ImportError, RuntimeError):
        raise InputError(
            "--scheduler: the workers cannot import `validator`. Install it in their environment."
        ) from None
    local = _versions()
    for worker, theirs in by_worker.items():
        if differing := [
            f"{name} {theirs[name]} (here {local[name]})" for name in local if theirs[name] != local[name]
        ]:
            raise InputError(
                f"--scheduler: the worker {worker} has {', '.join(differing)}, so figures could differ. Align them."
            )
